#include "support/recorded.h"

#include <json.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

static const char *keep(char *text)
{
	const char *kept = g_intern_string(text);

	g_free(text);
	return kept;
}

static double stolen_since_boot(void)
{
	double ticks;

	ck_assert_int_eq(
		sscanf(read_file("/proc/stat"), "cpu %*f %*f %*f %*f %*f %*f %*f %lf", &ticks), 1);
	return ticks * G_USEC_PER_SEC / (double)sysconf(_SC_CLK_TCK);
}

static struct recorded conclude(struct recorder *recorder)
{
	recorder->result.folded = read_file(recorder->folded_path);
	recorder->result.stolen = stolen_since_boot() - recorder->stolen_before;
	return recorder->result;
}

static const char *recording_program = WHOLESTACK;

void record_with(const char *program)
{
	recording_program = program;
}

/* The start of a command line whose outputs go to paths of this recorder's own. */
static const char *prepare(struct recorder *recorder)
{
	static unsigned count;
	const char *base = scratch_path(keep(g_strdup_printf("recording-%u", count++)));

	recorder->stolen_before = stolen_since_boot();
	recorder->folded_path = keep(g_strconcat(base, ".folded", NULL));
	recorder->messages_path = keep(g_strconcat(base, ".log", NULL));
	recorder->result.saved = keep(g_strconcat(base, ".pb.gz", NULL));
	recorder->result.stats = keep(g_strconcat(base, ".json", NULL));
	return keep(g_strdup_printf("%s record -o %s -o %s --stats %s", recording_program,
				    recorder->folded_path, recorder->result.saved,
				    recorder->result.stats));
}

struct recorded record(const char *format, ...)
{
	struct recorder recorder = { 0 };
	va_list list;

	va_start(list, format);

	g_autofree char *arguments = g_strdup_vprintf(format, list);

	va_end(list);
	recorder.result.run = run_ok("%s %s", prepare(&recorder), arguments);
	return conclude(&recorder);
}

struct recorded record_everything(const char *arguments, const char *script)
{
	struct recorder recorder = { 0 };
	g_autofree char *inside = g_strdup_printf(
		"read -r line < <(exec %s --ready-fd 3 3>&1 >&2 %s) || exit; profiler=$!\n"
		"(%s\n); status=$?; kill -TERM $profiler; wait $profiler && exit $status",
		prepare(&recorder), arguments, script);

	recorder.result.run = run_ok("unshare --pid --fork --mount-proc --kill-child bash -c %s",
				     keep(g_shell_quote(inside)));
	return conclude(&recorder);
}

struct child profiler_start(const char *format, ...)
{
	const char *said;
	va_list list;

	va_start(list, format);

	g_autofree char *command = g_strdup_vprintf(format, list);

	va_end(list);

	struct child profiler = child_start_piped(command, &said);

	ck_assert_msg(*said, "it ended before it recorded: %s", command);
	return profiler;
}

struct recorder recorder_start(const char *format, ...)
{
	struct recorder recorder = { 0 };
	const char *start = prepare(&recorder);
	const char *said;
	va_list list;

	va_start(list, format);

	g_autofree char *arguments = g_strdup_vprintf(format, list);

	va_end(list);

	g_autofree char *command = g_strdup_printf("%s --ready-fd 3 2>%s %s", start,
						   recorder.messages_path, arguments);

	recorder.child = child_start_piped(command, &said);
	ck_assert_msg(*said, "%s", read_file(recorder.messages_path));
	return recorder;
}

struct recorded recorder_finish(struct recorder *recorder, int signal)
{
	int status = child_finish(&recorder->child, signal);

	recorder->result.run = (struct run){ status, "", read_file(recorder->messages_path) };
	ck_assert_msg(status == 0, "status %d: %s", status, recorder->result.run.err);
	return conclude(recorder);
}

struct recorded record_while_stopped(const char *arguments, const char *script)
{
	struct child shell = child_start("sh -c 'echo; read go; %s; echo; read end'", script);

	child_read_line(&shell);

	struct recorder recorder = recorder_start("%s -p %d", arguments, shell.pid);

	kill(recorder.child.pid, SIGSTOP);
	ck_assert_int_eq(waitpid(recorder.child.pid, NULL, WUNTRACED), recorder.child.pid);
	child_step(&shell);
	kill(recorder.child.pid, SIGCONT);
	child_finish(&shell, 0);
	return recorder_finish(&recorder, 0);
}

int64_t recorded_stat(const struct recorded *recorded, const char *name)
{
	json_object *stats = json_object_from_file(recorded->stats), *field;

	ck_assert_msg(json_object_object_get_ex(stats, name, &field), "no statistic '%s'", name);

	int64_t value = json_object_get_int64(field);

	json_object_put(stats);
	return value;
}

int64_t recorded_losses(const struct recorded *recorded)
{
	return recorded_stat(recorded, "dropped") - recorded_stat(recorded, "dropped_missed_ticks");
}

double recorded_whole(const struct recorded *recorded)
{
	int64_t all = recorded_stat(recorded, "samples") + recorded_stat(recorded, "dropped");

	return all ? (double)recorded_stat(recorded, "whole") / (double)all : 0;
}

/* Adds the lines that match, or that do not, to selected, unless that is NULL. Gives their sum. */
static int64_t scan(const char *folded, const char *pattern, bool matching, GString *selected)
{
	g_autoptr(GRegex) regex = g_regex_new(pattern, 0, 0, NULL);
	int64_t sum = 0;

	ck_assert_msg(regex, "bad pattern: %s", pattern);
	for (const char *line = folded, *end; (end = strchr(line, '\n')); line = end + 1) {
		const char *value = memrchr(line, ' ', end - line);

		if (!value ||
		    g_regex_match_full(regex, line, value - line, 0, 0, NULL, NULL) != matching)
			continue;
		sum += strtoll(value, NULL, 10);
		if (selected)
			g_string_append_len(selected, line, end + 1 - line);
	}
	return sum;
}

const char *folded_select(const char *folded, const char *pattern)
{
	GString *selected = g_string_new(NULL);

	scan(folded, pattern, true, selected);
	return keep(g_string_free(selected, FALSE));
}

const char *folded_reject(const char *folded, const char *pattern)
{
	GString *rejected = g_string_new(NULL);

	scan(folded, pattern, false, rejected);
	return keep(g_string_free(rejected, FALSE));
}

int64_t folded_sum(const char *folded, const char *pattern)
{
	return scan(folded, pattern, true, NULL);
}

double folded_share(const char *folded, const char *pattern)
{
	int64_t total = folded_sum(folded, "");

	return total ? (double)folded_sum(folded, pattern) / (double)total : 0;
}

void wait_for_message(const struct recorder *recorder, const char *text)
{
	while (!strstr(read_file(recorder->messages_path), text))
		g_usleep(20000);
}

struct recorded record_until_done(const char *options, const char *command)
{
	struct child child = child_start("%s 2>%s", command, scratch_path("program.err"));
	GString *printed = g_string_new(NULL);

	ck_assert_str_eq(child_read_line(&child), "ready");

	struct recorder recorder = recorder_start("%s -p %d", options, child.pid);

	fputc('\n', child.in);
	fflush(child.in);
	for (const char *line; !g_str_equal(line = child_read_line(&child), "done");)
		g_string_append_printf(printed, "%s\n", line);

	struct recorded recorded = recorder_finish(&recorder, SIGINT);

	ck_assert_int_eq(child_finish(&child, 0), 0);
	recorded.run.out = g_string_free(printed, FALSE);
	return recorded;
}
