#include "support/untidy.h"

#include <math.h>
#include <signal.h>
#include <time.h>
#include <unistd.h>

#define MARKED "\\[(unwind failed|truncated|unnamed)"

enum {
	LOOK_EVERY_US = 2000
};

struct recorded record_when_ready(const char *options, struct child *ready)
{
	struct recorder recorder = recorder_start("%s -p %d", options, ready->pid);

	fputs("go\n", ready->in);
	fflush(ready->in);

	struct recorded recorded = recorder_finish(&recorder, 0);

	ck_assert_int_eq(child_finish(ready, 0), 0);
	return recorded;
}

/* A line of the shell's times: user and system, as 0m1.250s. */
static double seconds_in(const char *line)
{
	double user_minutes, user, system_minutes, system;

	ck_assert_int_eq(
		sscanf(line, "%lfm%lfs %lfm%lfs", &user_minutes, &user, &system_minutes, &system),
		4);
	return 60 * (user_minutes + system_minutes) + user + system;
}

static struct outcome judge(struct recorded recorded, const char *folded, int hertz, double seconds)
{
	double counted = (double)folded_sum(folded, "");
	double samples = counted + (double)recorded_stat(&recorded, "dropped");

	return (struct outcome){ recorded, samples, hertz * seconds,
				 hertz * recorded.stolen / G_USEC_PER_SEC,
				 (counted - (double)folded_sum(folded, MARKED)) / samples };
}

struct outcome record_short_scripts(int hertz, int rounds)
{
	struct recorded recorded =
		record("-F %d -- " UNTIDY("short.sh") " %d %s", hertz, rounds, scratch_path(""));
	double seconds =
		seconds_in(recorded.run.out) + seconds_in(strchr(recorded.run.out, '\n') + 1);

	return judge(recorded, folded_select(recorded.folded, "^(?!first-|ln;)"), hertz, seconds);
}

struct outcome work_of_scripts(const struct outcome *scripts, int hertz, const char *name,
			       const char *function)
{
	g_autofree char *own_line = g_strdup_printf("^%s$", name);
	g_autofree char *own_stack = g_strdup_printf("^%s;.*;%s(;|$)", name, function);
	double used = (double)folded_sum(read_file(scratch_path("work")), own_line);

	ck_assert_double_gt(used, 0);
	return judge(scripts->recorded, folded_select(scripts->recorded.folded, own_stack), hertz,
		     used / G_USEC_PER_SEC);
}

struct outcome record_branching(int hertz, int processes, double seconds)
{
	struct recorded recorded = record("-F %d -- sh -c 'for i in $(seq %d); do " BUILT_PROGRAM(
						  "branching") " %f & done; wait'",
					  hertz, processes, seconds);
	double used = 0;

	for (char *rest = (char *)recorded.run.out; processes--;)
		used += g_ascii_strtod(rest, &rest);
	return judge(recorded, folded_select(recorded.folded, "^branching;"), hertz, used);
}

/* The number after the label in a file of /proc; 0 if the file is gone or lacks it. */
static int64_t number_after(const char *path, const char *label)
{
	g_autofree char *text = NULL;
	const char *at = g_file_get_contents(path, &text, NULL, NULL) ? strstr(text, label) : NULL;

	return at ? strtoll(at + strlen(label), NULL, 10) : 0;
}

static void raise_to_present(struct footprint *most, int pid)
{
	g_autofree char *status = g_strdup_printf("/proc/%d/status", pid);
	g_autofree char *folder = g_strdup_printf("/proc/%d/fdinfo", pid);
	g_autoptr(GDir) descriptors = g_dir_open(folder, 0, NULL);
	struct footprint now = { .resident_bytes = 1024 * number_after(status, "VmRSS:") };

	for (const char *name; (name = g_dir_read_name(descriptors)); now.descriptors++) {
		g_autofree char *path = g_build_filename(folder, name, NULL);

		now.map_bytes += number_after(path, "memlock:");
	}
	*most = (struct footprint){ MAX(most->descriptors, now.descriptors),
				    MAX(most->resident_bytes, now.resident_bytes),
				    MAX(most->map_bytes, now.map_bytes) };
}

/* The shell is about to print its times. */
static struct outcome conclude_churn(struct child *shell, struct recorder *recorder, int hertz)
{
	double used = seconds_in(child_read_line(shell));

	used += seconds_in(child_read_line(shell));
	child_finish(shell, 0);

	struct recorded recorded = recorder_finish(recorder, 0);

	return judge(recorded, recorded.folded, hertz, used);
}

struct outcome record_churn(int hertz, int binaries, int runs, double seconds,
			    struct footprint footprints[CHURN_PARTS])
{
	enum {
		BINARIES_PER_LOOK = 10
	};
	struct child shell =
		child_start("sh -c 'read go; " UNTIDY("churn.sh") " %d %d %s " BUILT_PROGRAM(
				    "four_parts") " %f; read end'",
			    binaries, runs, scratch_path(""), seconds);
	struct recorder recorder = recorder_start("-F %d -p %d", hertz, shell.pid);

	fputs("go\n", shell.in);
	fflush(shell.in);
	for (int i = 0; i < binaries; i++) {
		child_read_line(&shell);
		if (i % BINARIES_PER_LOOK == 0)
			raise_to_present(&footprints[i * CHURN_PARTS / binaries],
					 recorder.child.pid);
	}
	return conclude_churn(&shell, &recorder, hertz);
}

static void await_cpu_time(int pid, double seconds)
{
	struct timespec used = { 0 };
	clockid_t clock;

	ck_assert_int_eq(clock_getcpuclockid(pid, &clock), 0);
	while ((double)used.tv_sec + (double)used.tv_nsec / 1e9 < seconds) {
		g_usleep(LOOK_EVERY_US);
		ck_assert_int_eq(clock_gettime(clock, &used), 0);
	}
}

/* The number of its descriptors, once one of them is this file. */
static int await_open(int pid, const char *file)
{
	g_autofree char *folder = g_strdup_printf("/proc/%d/fd", pid);

	for (;; g_usleep(LOOK_EVERY_US)) {
		g_autoptr(GDir) descriptors = g_dir_open(folder, 0, NULL);
		bool found = false;
		int count = 0;

		for (const char *name; (name = g_dir_read_name(descriptors)); count++) {
			g_autofree char *path = g_build_filename(folder, name, NULL);
			g_autofree char *target = found ? NULL : g_file_read_link(path, NULL);

			found = found || g_strcmp0(target, file) == 0;
		}
		ck_assert_msg(count, "process %d has ended", pid);
		if (found)
			return count;
	}
}

struct outcome record_watched_churn(int hertz, int binaries, double seconds, int *most_open)
{
	struct child shell =
		child_start(UNTIDY("copies.sh") " " BUILT_PROGRAM("four_parts") " 30 100");
	struct recorder recorder = recorder_start("-F %d -p %d", hertz, shell.pid);

	*most_open = 0;
	for (int i = 0; i < binaries; i++) {
		g_autofree char *copy = g_strdup_printf("%s/copy%d", scratch_path(""), i);
		g_autofree char *path = g_canonicalize_filename(copy, NULL);

		fprintf(shell.in, "%s\n", path);
		fflush(shell.in);

		int pid = (int)strtol(child_read_line(&shell), NULL, 10);

		await_cpu_time(pid, seconds);

		int open = await_open(recorder.child.pid, path);

		*most_open = MAX(*most_open, open);
		/* The one signal of which a shell says nothing. */
		kill(pid, SIGPIPE);
	}
	fputs("\n", shell.in);
	fflush(shell.in);
	return conclude_churn(&shell, &recorder, hertz);
}

void assert_adds_up(const struct outcome *outcome, double fraction)
{
	/* On a crowded CPU, each tick is a draw among the processes that share it. */
	double allowed = MAX(fraction * outcome->expected, 4 * sqrt(outcome->expected));

	assert_between(outcome->samples, outcome->expected - allowed,
		       outcome->expected + outcome->stolen + allowed, outcome->recorded.run.err);
}
