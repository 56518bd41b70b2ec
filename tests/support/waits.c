#include "support/waits.h"

#include <signal.h>

#include "support/runtime/ruby.h"

#define WAITER BUILT_PROGRAM("waiter")

int64_t printed_sum(const char *out, const char *label)
{
	g_autofree char *pattern = g_strdup_printf("^%s$", label);

	ck_assert_msg(*folded_select(out, pattern), "no '%s' in: %s", label, out);
	return folded_sum(out, pattern);
}

/* The share of a wait that a program's clocks may have mistaken for one, at most. */
#define MOST_DOUBT 0.5

/* The microseconds under this label that may have been something else than the wait. */
static double doubt(const struct recorded *recorded, const char *label)
{
	g_autofree char *queued = g_strconcat(label, " queued", NULL);

	return (double)printed_sum(recorded->run.out, queued) + recorded->stolen;
}

static bool is_telling(const struct recorded *recorded, const char *label)
{
	return doubt(recorded, label) <= MOST_DOUBT * (double)printed_sum(recorded->run.out, label);
}

struct recorded record_gvl_waits(const char *arguments)
{
	enum {
		ATTEMPTS = 5
	};

	for (int attempt = 1;; attempt++) {
		struct recorded gvl = record("-e gvl %s", arguments);

		if (attempt == ATTEMPTS || (is_telling(&gvl, "busy") && is_telling(&gvl, "sleepy")))
			return gvl;
	}
}

void assert_waited(const struct recorded *recorded, const char *pattern, const char *label)
{
	double most = (double)printed_sum(recorded->run.out, label);
	double least = most - MIN(doubt(recorded, label), MOST_DOUBT * most);

	ck_assert_double_gt(most, 0);
	assert_between(folded_sum(recorded->folded, pattern), 0.9 * least, 1.1 * most,
		       recorded->run.out);
}

void assert_waited_for_lock(const struct recorded *recorded, const char *pattern, const char *label)
{
	assert_between(folded_sum(recorded->folded, pattern),
		       0.9 * (double)printed_sum(recorded->run.out, "held"),
		       1.01 * (double)printed_sum(recorded->run.out, label), recorded->folded);
}

struct child start_ready(const char *command)
{
	struct child child = child_start("%s", command);

	ck_assert_str_eq(child_read_line(&child), "ready");
	return child;
}

static const char *first_match(const char *dump, const char *pattern)
{
	g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_MULTILINE, 0, NULL);
	g_autoptr(GMatchInfo) match = NULL;

	ck_assert_msg(g_regex_match(regex, dump, 0, &match), "no %s in: %.3000s", pattern, dump);
	return g_intern_string(g_match_info_fetch(match, 0));
}

const char *dumped_thread(const char *dump, const char *name)
{
	g_autofree char *pattern =
		g_strdup_printf("^(parked thread|thread \\d+) \"%s\":(.+\n)+", name);

	return first_match(dump, pattern);
}

const char *dumped_with_frame(const char *dump, const char *frame)
{
	g_autofree char *pattern =
		g_strdup_printf("^\\S.*\n(    .*\n)*    %s.*\n(    .*\n)*", frame);

	return first_match(dump, pattern);
}

static void assert_task_places(const char *dump, const char *line)
{
	g_auto(GStrv) parts = g_strsplit(line, "\t", 2);
	g_auto(GStrv) places = g_strsplit(parts[1], " ", 0);
	g_autofree char *start = g_strdup_printf("^\\Q%s\\E:(.+\n)+", parts[0]);
	g_autoptr(GString) whole = g_string_new("\\A.*\n");

	for (char **place = places; *place; place++)
		g_string_append_printf(whole, "    .*[(/]\\Q%s\\E\\)\n", *place);
	g_string_append(whole, "\\z");
	assert_matches(first_match(dump, start), whole->str);
}

/* A paragraph names a few tasks, and counts the others that are like them. */
static int count_tasks(const char *dump, const char *noun)
{
	g_auto(GStrv) lines = g_strsplit(dump, "\n", 0);
	int count = 0;

	for (char **line = lines; *line; line++) {
		if (!g_str_has_prefix(*line, noun))
			continue;
		*strstr(*line, ": ") = '\0';
		for (const char *name = *line; name; name = strstr(name + 1, noun))
			count++;
		if (strstr(*line, " and "))
			count += (int)strtol(strstr(*line, " and ") + strlen(" and "), NULL, 10);
	}
	return count;
}

const char *assert_dumped_tasks(const char *command, const char *noun)
{
	struct child program = child_start("%s", command);
	g_autoptr(GPtrArray) own = g_ptr_array_new();
	const char *line;

	while (g_str_has_prefix(line = child_read_line(&program), noun))
		g_ptr_array_add(own, (gpointer)line);

	struct run dump = run_ok(WHOLESTACK " dump --frames lang -p %d", program.pid);

	child_finish(&program, SIGKILL);
	ck_assert_msg(!strstr(dump.err, "may be missing"), "%s", dump.err);
	ck_assert_uint_gt(own->len, 0);
	for (guint i = 0; i < own->len; i++)
		assert_task_places(dump.out, own->pdata[i]);
	ck_assert_int_eq(count_tasks(dump.out, noun), strtol(line, NULL, 10));
	return dump.out;
}

/* It has said that it is ready, but its threads may have yet to get to their waits. */
static struct child start_stuck(void)
{
	struct child waiter = start_ready(WAITER " stuck");

	while (run("test $(cat /proc/%d/task/*/stat | grep -cE '[(](sleeper|reader|locker|hoper)[)] S') = 4",
		   waiter.pid)
		       .status)
		g_usleep(10000);
	return waiter;
}

void assert_stuck_threads_add_up(void)
{
	static const char *const stacks[] = {
		"^waiter;sleeper;.*;in_sleep;.*;\\[sleep\\]$",
		"^waiter;reader;.*;in_read;.*;\\[io\\]$",
		"^waiter;locker;.*;in_mutex;.*;\\[lock wait\\]$",
		"^waiter;hoper;.*;in_condition;.*;\\[sleep\\]$",
		"^waiter;spinner;",
		"^waiter;napper;",
		"^waiter;waiter;.*;main;",
	};
	struct child waiter = start_stuck();
	struct recorded wall = record("-e wall --threads -d 2 -p %d", waiter.pid);
	int64_t elapsed = recorded_stat(&wall, "duration_us");

	child_finish(&waiter, SIGKILL);
	for (size_t i = 0; i < G_N_ELEMENTS(stacks); i++)
		assert_near(folded_sum(wall.folded, stacks[i]), elapsed, 0.03, stacks[i]);
	assert_share(folded_select(wall.folded, ";spinner;"), ";in_spin\\b", 0.9);
	assert_share(folded_select(wall.folded, ";napper;"), ";in_naps;", 0.9);
	ck_assert_int_eq(folded_sum(wall.folded, ";spinner;.*\\[(sleep|io|lock wait)\\]"), 0);
	ck_assert_int_eq(folded_sum(wall.folded, ";(bpf_|__bpf_|__traceiter).*\\]$"),
			 folded_sum(wall.folded, ";(bpf_|__bpf_|__traceiter).*_\\[k\\]$"));
	assert_whole(&wall, 0.99);
}

void assert_native_dump(void)
{
	struct child waiter = start_stuck();
	const char *dump = run_ok(WHOLESTACK " dump -p %d", waiter.pid).out;
	g_autofree char *held =
		g_strdup_printf(": waits for a lock, held by thread %d \"waiter\"$", waiter.pid);

	assert_matches(dump, "^process \\d+ \"waiter\": 7 threads$");
	assert_matches(dumped_thread(dump, "sleeper"), ": sleeping\n(.*\n)+    in_sleep\n");
	assert_matches(dumped_thread(dump, "reader"),
		       ": waits for I/O\n(.*\n)*    vfs_read_\\[k\\]\n(.*\n)+    in_read\n");
	assert_matches(dumped_thread(dump, "locker"), held);
	assert_matches(dumped_thread(dump, "hoper"), ": sleeping\n(.*\n)+    in_condition\n");
	assert_matches(dumped_thread(dump, "spinner"),
		       ": (running|waits for a CPU)\n(.*\n)*    in_spin\n");
	assert_matches(dumped_thread(dump, "napper"), "^    in_naps\n");
	ck_assert_int_eq(child_finish(&waiter, 0), 0);
}

void assert_mutex_waits(void)
{
	struct recorded lock = record("-e lock -- " WAITER " lock");

	assert_near(folded_sum(lock.folded, ";in_mutex;.*;\\[lock wait\\]$"),
		    printed_sum(lock.run.out, "in_mutex"), 0.1, lock.folded);
	assert_near(folded_sum(lock.folded, ";in_timed_mutex;.*;\\[lock wait\\]$"),
		    printed_sum(lock.run.out, "in_timed_mutex"), 0.1, lock.folded);
	ck_assert_str_eq(folded_select(lock.folded, ";(in_condition|usleep|pthread_join);"), "");
	assert_share(lock.folded, ";\\[lock wait\\]$", 1);
}

struct recorded assert_gvl_waits(const char *ruby, double seconds, const char *extension)
{
	g_autofree char *arguments =
		g_strdup_printf("--threads -- %s --disable-gems " RUBY_PROGRAM("gvl") " %g %s",
				ruby, seconds, extension);
	struct recorded gvl = record_gvl_waits(arguments);

	assert_waited(&gvl, ";Object#busy;", "busy");
	assert_waited(&gvl, ";Object#sleepy;", "sleepy");
	assert_share(gvl.folded, ";\\[gvl wait\\]$", 1);
	return gvl;
}
