/* wholestack probes */
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "base/files.h"
#include "base/printable.h"
#include "cli/command.h"
#include "cli/options.h"
#include "elf/usdt.h"
#include "process/process.h"

/* "1:u64 2:s32", numbered as --arg takes them. */
static char *describe_arguments(const struct usdt_note *note)
{
	g_auto(GStrv) texts = usdt_split_arguments(note);
	GString *list = g_string_new(NULL);

	for (guint i = 0; texts[i]; i++) {
		struct probe_argument argument;
		bool readable = usdt_parse_argument(texts[i], &argument);

		g_string_append_printf(list, " %u:%c%u%s", i + 1, argument.is_signed ? 's' : 'u',
				       8 * argument.bytes, readable ? "" : "(unreadable)");
	}
	return g_string_free(list, FALSE);
}

static gint by_name(gconstpointer first, gconstpointer second)
{
	const struct usdt_note *a = first, *b = second;

	return strcmp(a->provider, b->provider) ?: strcmp(a->name, b->name);
}

/* How many probes it printed. */
static guint print_probes(const struct elf_file *file, const char *path)
{
	g_autoptr(GArray) notes = usdt_notes(file);
	g_autofree char *heading = printable(path);
	guint probes = 0;

	if (notes->len)
		printf("%s\n  %-48s %5s  ARGUMENTS\n", heading, "EVENT", "SITES");
	g_array_sort(notes, by_name);
	for (guint i = 0, sites; i < notes->len; i += sites, probes++) {
		const struct usdt_note *note = &g_array_index(notes, struct usdt_note, i);
		g_autofree char *event =
			g_strconcat("usdt:", note->provider, ":", note->name, NULL);
		g_autofree char *shown = printable(event);
		g_autofree char *arguments = describe_arguments(note);

		for (sites = 1; i + sites < notes->len && !by_name(note, note + sites);)
			sites++;
		printf("  %-48s %5u%s%s\n", shown, sites, *arguments ? " " : "", arguments);
	}
	return probes;
}

static bool list_file(const char *path, GError **error)
{
	int fd = open_regular_file(AT_FDCWD, path);

	if (fd < 0)
		return failed(error, "cannot read %s: name a regular file that you may read", path);

	g_autoptr(ElfFile) file = elf_file_open(fd, error);

	if (!file)
		g_prefix_error(error, "cannot read %s: ", path);
	else if (!print_probes(file, path))
		say("%s has no USDT probes: -p PID searches a process's libraries too", path);
	close(fd);
	return file;
}

static bool list_process(const char *pid_text, GError **error)
{
	guint64 pid;

	if (!g_ascii_string_to_unsigned(pid_text, 10, 1, G_MAXINT32, &pid, NULL))
		return misused(error, "-p takes one pid, not '%s'", pid_text);

	g_autoptr(Process) process = process_open(pid, error);
	g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
	guint probes = 0;

	for (guint i = 0; process && i < process->mappings->len; i++) {
		const struct process_mapping *mapping =
			&g_array_index(process->mappings, struct process_mapping, i);

		if (!mapping->executable || !mapping->inode ||
		    !g_hash_table_add(seen, (gpointer)mapping->path))
			continue;

		int fd = process_open_mapped_file(process, mapping);
		g_autoptr(ElfFile) file = fd < 0 ? NULL : elf_file_open(fd, NULL);

		if (fd < 0)
			return failed(error, "cannot open %s, which %s has mapped: run with sudo",
				      mapping->path, pid_text);
		probes += file ? print_probes(file, mapping->path) : 0;
		close(fd);
	}
	if (process && !probes)
		say("process %s has no USDT probes: uprobe:FILE:SYMBOL works without them",
		    pid_text);
	return process;
}

int probes_command(int argc, char **argv, GError **error)
{
	g_autoptr(GOptionContext) context = g_option_context_new("-p PID | FILE");
	g_autofree char *pid = NULL;
	const GOptionEntry entries[] = {
		{ "pid", 'p', 0, G_OPTION_ARG_STRING, &pid,
		  "Every file that this process has loaded", "PID" },
		G_OPTION_ENTRY_NULL,
	};

	g_option_context_set_summary(
		context,
		"List USDT probes as -e takes them, with the arguments that --arg can show.");
	g_option_context_set_description(context, "Examples:\n"
						  "  sudo wholestack probes -p 4312\n"
						  "  wholestack probes /usr/bin/python3\n");
	add_options(context, entries);
	if (!parse_options(context, &argc, &argv, error))
		return ERROR_USAGE;
	if (argc != (pid ? 1 : 2))
		return misused(error,
			       "probes takes -p PID or one file: see 'wholestack probes --help'");
	return (pid ? list_process(pid, error) : list_file(argv[1], error)) ? 0 : ERROR_FAILED;
}
