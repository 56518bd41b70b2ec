#include <errno.h>
#include <fcntl.h>
#include <locale.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/version.h"
#include "cli/command.h"
#include "format/embed.h"

EMBED(own_licence, FILE_BYTES("LICENSE"));
EMBED(completion_script, FILE_BYTES("packaging/completion.bash"));
/* Only the static build has any: see packaging/static/. */
extern const char *const library_licences __attribute__((weak));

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
	{ "heap", "show what keeps a program's objects alive, and what grew", heap_command },
	{ "probes", "list the USDT probes of a process or a file", probes_command },
	{ "doctor", "check what works on this machine or for a process", doctor_command },
	{ "layout", "print the offsets of a runtime that has DWARF", layout_command },
};

static void print_version(void)
{
	puts("wholestack " WHOLESTACK_VERSION);
}

static void print_licences(void)
{
	printf("wholestack " WHOLESTACK_VERSION "\n\n%s\n%s", own_licence,
	       &library_licences
		       ? library_licences
		       : "This build loads the system's shared libraries, whose packages state "
			 "their licences.\nIt holds the demanglers of GNU libiberty, which are under "
			 "the LGPL, version 2 or later,\nor the GPL with an exception for linking.\n");
}

static void print_completion(void)
{
	fputs(completion_script, stdout);
}

static const struct fact {
	const char *option;
	const char *summary;
	void (*print)(void);
} facts[] = {
	{ "--version", "print the version", print_version },
	{ "--licenses", "print the licences of this program and its libraries", print_licences },
	{ "--completion", "print the script with which bash completes commands", print_completion },
};

static void print_usage(FILE *out)
{
	fputs("Usage: wholestack COMMAND [OPTION...]\n\n"
	      "One stack from the script's line through native code into the kernel.\n\n",
	      out);
	for (size_t i = 0; i < G_N_ELEMENTS(commands); i++)
		fprintf(out, "  %-8s %s\n", commands[i].name, commands[i].summary);
	fputc('\n', out);
	for (size_t i = 0; i < G_N_ELEMENTS(facts); i++)
		fprintf(out, "  %-13s %s\n", facts[i].option, facts[i].summary);
	fputs("\n'wholestack COMMAND --help' gives a command's options and examples.\n", out);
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

static int dispatch(int argc, char **argv)
{
	if (argc < 2) {
		print_usage(stderr);
		return ERROR_USAGE;
	}
	if (g_strv_contains((const char *[]){ "--help", "-h", "help", NULL }, argv[1])) {
		print_usage(stdout);
		return 0;
	}

	bool wants_version = g_strv_contains((const char *[]){ "-V", "version", NULL }, argv[1]);

	for (size_t i = 0; i < G_N_ELEMENTS(facts); i++)
		if (g_str_equal(wants_version ? "--version" : argv[1], facts[i].option)) {
			facts[i].print();
			return 0;
		}
	for (size_t i = 0; i < G_N_ELEMENTS(commands); i++)
		if (g_str_equal(argv[1], commands[i].name))
			return run(&commands[i], argc - 1, argv + 1);
	say("unknown command '%s': see 'wholestack --help'", argv[1]);
	return ERROR_USAGE;
}

/* Messages may be dropped. Data may not, so reading and writing it still fail. */
static void hold_standard_descriptors(void)
{
	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
		if (fcntl(fd, F_GETFD) < 0 &&
		    (fd != STDERR_FILENO || open("/dev/null", O_WRONLY | O_CLOEXEC) < 0))
			(void)open("/", O_PATH | O_CLOEXEC);
}

static void do_nothing(G_GNUC_UNUSED int signal)
{
}

/* Unlike SIG_IGN, a handler does not outlast exec. */
static void survive(int signal)
{
	struct sigaction action;

	if (sigaction(signal, NULL, &action) == 0 && action.sa_handler == SIG_DFL)
		sigaction(signal,
			  &(struct sigaction){ .sa_handler = do_nothing, .sa_flags = SA_RESTART },
			  NULL);
}

static void on_fatal_error(const char *domain, GLogLevelFlags level, const char *message,
			   gpointer data)
{
	if (strstr(message, "failed to allocate")) {
		fputs("wholestack: out of memory: raise ulimit -v, or give it less to hold\n",
		      stderr);
		_exit(ERROR_FAILED);
	}
	g_log_default_handler(domain, level, message, data);
}

/*
 * Afterwards no file can get the number of a closed standard descriptor, a write fails with an
 * error instead of a signal, and so does an allocation. A command that is run inherits none of it.
 */
static void prepare_process(void)
{
	hold_standard_descriptors();
	survive(SIGPIPE);
	survive(SIGXFSZ);
	g_log_set_handler("GLib", G_LOG_LEVEL_ERROR | G_LOG_FLAG_FATAL, on_fatal_error, NULL);
}

int main(int argc, char **argv)
{
	prepare_process();
	/* Text is UTF-8 whatever the user's locale, and numbers keep their decimal point. */
	setlocale(LC_CTYPE, "C.UTF-8");

	int status = dispatch(argc, argv);

	/* A reader that has seen enough, such as head, is no failure. */
	if (status || fflush(stdout) == 0 || errno == EPIPE)
		return status;
	say("cannot write to stdout: %s", g_strerror(errno));
	return ERROR_FAILED;
}
