#include <locale.h>
#include <stdio.h>

#include "base/version.h"
#include "cli/command.h"

static const struct command {
	const char *name;
	const char *summary;
	int (*run)(int argc, char **argv, GError **error);
} commands[] = {
	{ "record", "take stacks from running programs", record_command },
	{ "report", "convert, merge and query saved profiles", report_command },
	{ "diff", "show what changed between two profiles", diff_command },
	{ "top", "show a live table of processes and functions", top_command },
	{ "agent", "record without end, to files or a server", agent_command },
	{ "dump", "print every thread's state and stack, now", dump_command },
	{ "probes", "list the USDT probes of a process or a file", probes_command },
	{ "doctor", "check what works on this machine or for a process", doctor_command },
	{ "layout", "print the offsets of a runtime that has DWARF", layout_command },
};

static void print_usage(FILE *out)
{
	fputs("Usage: wholestack COMMAND [OPTION...]\n\n"
	      "One stack from the script's line through native code into the kernel.\n\n",
	      out);
	for (size_t i = 0; i < G_N_ELEMENTS(commands); i++)
		fprintf(out, "  %-8s %s\n", commands[i].name, commands[i].summary);
	fputs("\n'wholestack COMMAND --help' gives a command's options and examples, and\n"
	      "'wholestack --version' the version.\n",
	      out);
}

static int run(const struct command *command, int argc, char **argv)
{
	g_autoptr(GError) error = NULL;
	g_autofree char *name = g_strconcat("wholestack ", command->name, NULL);

	g_set_prgname(name);

	int status = command->run(argc, argv, &error);

	if (!error)
		return status;
	say("%s", error->message);
	return error->domain == WHOLESTACK_ERROR ? error->code : ERROR_FAILED;
}

int main(int argc, char **argv)
{
	/* Text is UTF-8 whatever the user's locale, and numbers keep their decimal point. */
	setlocale(LC_CTYPE, "C.UTF-8");
	if (argc < 2) {
		print_usage(stderr);
		return ERROR_USAGE;
	}
	if (g_strv_contains((const char *[]){ "--help", "-h", "help", NULL }, argv[1])) {
		print_usage(stdout);
		return 0;
	}
	if (g_strv_contains((const char *[]){ "--version", "-V", "version", NULL }, argv[1])) {
		puts("wholestack " WHOLESTACK_VERSION);
		return 0;
	}
	for (size_t i = 0; i < G_N_ELEMENTS(commands); i++)
		if (g_str_equal(argv[1], commands[i].name))
			return run(&commands[i], argc - 1, argv + 1);
	say("unknown command '%s': see 'wholestack --help'", argv[1]);
	return ERROR_USAGE;
}
