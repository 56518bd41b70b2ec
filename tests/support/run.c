#include "support/run.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#define FORMATTED(format)                                                                          \
	({                                                                                         \
		va_list arguments;                                                                 \
		va_start(arguments, format);                                                       \
		char *formatted = g_strdup_vprintf(format, arguments);                             \
		va_end(arguments);                                                                 \
		formatted;                                                                         \
	})

/* Takes the text, and keeps it reachable so that the leak checker stays quiet. */
static const char *keep(char *text)
{
	static GSList *kept;

	kept = g_slist_prepend(kept, text);
	return text;
}

static int shell_status(int wait_status)
{
	return WIFEXITED(wait_status) ? WEXITSTATUS(wait_status) : 128 + WTERMSIG(wait_status);
}

static void die_with_test(G_GNUC_UNUSED gpointer data)
{
	prctl(PR_SET_PDEATHSIG, SIGKILL);
}

struct run run(const char *format, ...)
{
	g_autofree char *command = FORMATTED(format);
	char *argv[] = { "/bin/sh", "-c", command, NULL };
	g_autoptr(GError) error = NULL;
	char *out, *err;
	int status;

	g_spawn_sync(NULL, argv, NULL, 0, die_with_test, NULL, &out, &err, &status, &error);
	ck_assert_msg(!error, "%s: %s", command, error ? error->message : "");
	return (struct run){ shell_status(status), keep(out), keep(err) };
}

struct run run_ok(const char *format, ...)
{
	g_autofree char *command = FORMATTED(format);
	struct run result = run("%s", command);

	ck_assert_msg(result.status == 0, "%s: status %d: %.4000s", command, result.status,
		      result.err);
	return result;
}

/* The command has the extra descriptor as its number 3, unless that is -1. */
static struct child spawn(const char *command, int extra)
{
	g_autofree char *script = g_strconcat("exec ", command, NULL);
	const char *argv[] = { "/bin/sh", "-c", script, NULL };
	g_autoptr(GError) error = NULL;
	int pid, in, out;

	g_spawn_async_with_pipes_and_fds(NULL, argv, NULL, G_SPAWN_DO_NOT_REAP_CHILD, die_with_test,
					 NULL, -1, -1, -1, &extra, &(int){ 3 }, extra >= 0, &pid,
					 &in, &out, NULL, &error);
	ck_assert_msg(!error, "%s: %s", command, error ? error->message : "");
	return (struct child){ pid, fdopen(in, "w"), fdopen(out, "r") };
}

struct child child_start(const char *format, ...)
{
	g_autofree char *command = FORMATTED(format);

	return spawn(command, -1);
}

struct child child_start_piped(const char *command, const char **said)
{
	g_autoptr(GString) text = g_string_new(NULL);
	int ends[2];
	char byte;

	ck_assert_int_eq(pipe2(ends, O_CLOEXEC), 0);

	struct child child = spawn(command, ends[1]);

	close(ends[1]);
	while (read(ends[0], &byte, 1) == 1)
		g_string_append_c(text, byte);
	close(ends[0]);
	*said = keep(g_strdup(text->str));
	return child;
}

const char *child_read_line(struct child *child)
{
	char *line = NULL;
	size_t size = 0;

	ck_assert_msg(getline(&line, &size, child->out) > 0, "process %d ended its output early",
		      child->pid);
	return keep(g_strchomp(line));
}

void child_step(struct child *child)
{
	fputs("\n", child->in);
	fflush(child->in);
	child_read_line(child);
}

int child_finish(struct child *child, int signal)
{
	int status;

	if (signal)
		kill(child->pid, signal);
	fclose(child->in);
	ck_assert_int_eq(waitpid(child->pid, &status, 0), child->pid);
	fclose(child->out);
	return shell_status(status);
}

const char *read_file(const char *path)
{
	char *text;

	ck_assert_msg(g_file_get_contents(path, &text, NULL, NULL), "cannot read %s", path);
	return keep(text);
}

void write_file(const char *path, const char *text)
{
	ck_assert_msg(g_file_set_contents(path, text, -1, NULL), "cannot write %s", path);
}

void assert_lines_within(const char *lines, const char *others, const char *complaint)
{
	g_auto(GStrv) each = g_strsplit(lines, "\n", 0);
	g_auto(GStrv) known = g_strsplit(others, "\n", 0);

	for (char **line = each; *line; line++)
		ck_assert_msg(g_strv_contains((const char **)known, *line),
			      "%s:\n%s\nin:\n%.30000s", complaint, *line, others);
}
