/* The GVL, told apart from everything else that a Ruby thread or fiber waits for. */
#include <signal.h>
#include <unistd.h>

#include "format/read.h"
#include "profile/timeline.h"
#include "support/runtime/ruby.h"
#include "support/waits.h"

enum {
	FIRST_WITH_HOOKS = 302,
	FIRST_WITH_M_N = 303,
	THREADS = 4,
};

static const char *build_hooks(void)
{
	const char *extension = scratch_path("gvl_hooks.so");

	run_ok("gcc -w -shared -fPIC -o %s tests/programs/ruby/gvl_hooks.c $(%s -rrbconfig -e "
	       "'print RbConfig::CONFIG.values_at(*%%w[rubyhdrdir rubyarchhdrdir]).map { \"-I#{_1} \" }.join')",
	       extension, TEST_RUBY);
	return extension;
}

/* Over all threads but the main one. */
static int64_t count_events(const struct recorded *recorded, enum gvl_event event)
{
	g_autoptr(GPtrArray) warnings = g_ptr_array_new_with_free_func(g_free);
	g_autoptr(Profile) profile = profile_read(recorded->saved, warnings, NULL);
	int64_t sum = 0;

	for (guint i = 0; i < profile->gvl_counts->len; i++) {
		const struct gvl_counts *counts =
			&g_array_index(profile->gvl_counts, struct gvl_counts, i);

		sum += counts->tid == counts->pid ? 0 : counts->events[event];
	}
	return sum;
}

static void assert_as_hooks_say(const struct recorded *gvl)
{
	const char *out = gvl->run.out;
	/* Each thread also opens and reads a file, which lets go of the GVL with no need to sleep.
	 */
	int64_t unseen = 8 * THREADS;
	double hooks = (double)printed_sum(out, "hooks waited");
	double queued = (double)printed_sum(out, "\\w+ queued");

	/* The hooks cannot see a thread lose the CPU on its way into the queue, or out of it. */
	assert_between(folded_sum(gvl->folded, "") -
			       folded_sum(gvl->folded, ";Thread#(value|initialize);"),
		       0.9 * (hooks - queued), 1.1 * hooks, out);
	assert_between(count_events(gvl, GVL_BECAME_READY),
		       printed_sum(out, "hooks ready") - unseen,
		       printed_sum(out, "hooks ready") + THREADS, out);
	assert_between(count_events(gvl, GVL_RESUMED), printed_sum(out, "hooks resumed") - unseen,
		       printed_sum(out, "hooks resumed") + THREADS, out);
}

START_TEST(gvl_is_what_the_threads_and_the_hooks_measure)
{
	bool has_hooks = ruby_version() >= FIRST_WITH_HOOKS;
	struct recorded gvl = assert_gvl_waits(TEST_RUBY, 1.5, has_hooks ? build_hooks() : "");

	ck_assert_int_eq(count_events(&gvl, GVL_STARTED), THREADS);
	ck_assert_int_eq(count_events(&gvl, GVL_EXITED), THREADS);
	ck_assert_int_eq(count_events(&gvl, GVL_SUSPENDED), count_events(&gvl, GVL_RESUMED));
	ck_assert_int_gt(count_events(&gvl, GVL_RESUMED), THREADS);
	if (has_hooks)
		assert_as_hooks_say(&gvl);
}
END_TEST

START_TEST(losing_the_cpu_is_no_gvl_event)
{
	run_ok("taskset -pc 0 %d", getpid());

	struct child rival = child_start("ruby " RUBY_PROGRAM("busy"));
	/* One call without the GVL, which takes dozens of time slices. */
	struct recorded wall = record("-e wall -- %s --disable-gems -rzlib -e "
				      "'text = Random.bytes(1 << 14).tr(\"^a\", \"b\") * 200; "
				      "Thread.new { Zlib.deflate(text, 9) }.join'",
				      TEST_RUBY);

	child_finish(&rival, SIGKILL);
	ck_assert_int_eq(count_events(&wall, GVL_STARTED), 1);
	ck_assert_int_le(count_events(&wall, GVL_RESUMED), 8);
}
END_TEST

/* Before 3.3 a woken thread needs a CPU before it can queue for the GVL. */
static void assert_handed_over(const struct recorded *wall, const char *method, const char *mark)
{
	g_autofree char *own = g_strdup_printf(";Object#%s;", method);
	g_autofree char *before = g_strconcat(method, " before", NULL);
	g_autofree char *after = g_strconcat(method, " after", NULL);
	const char *stacks = folded_select(wall->folded, own);
	double runnable = (double)folded_sum(stacks, "\\[runnable\\]$");
	double asleep = (double)printed_sum(wall->run.out, before);
	double ready = (double)printed_sum(wall->run.out, after);

	assert_between(folded_sum(stacks, mark), 0.9 * asleep - runnable, 1.1 * asleep, stacks);
	assert_between(folded_sum(stacks, "\\[gvl wait\\]$"), 0.9 * ready - runnable, 1.1 * ready,
		       stacks);
}

START_TEST(a_sleep_ends_where_its_wait_for_the_gvl_begins)
{
	struct recorded wall = record(
		"-e wall -F 499 --frames lang -- %s --disable-gems " RUBY_PROGRAM("handovers"),
		TEST_RUBY);

	assert_handed_over(&wall, "from_queue", "\\[sleep\\]$");
	assert_handed_over(&wall, "from_mutex", "\\[lock wait\\]$");
}
END_TEST

static struct child start_stuck(const char *environment)
{
	g_autofree char *command = g_strdup_printf(
		"env %s %s --disable-gems " RUBY_PROGRAM("stuck"), environment, TEST_RUBY);

	return start_ready(command);
}

START_TEST(threads_that_never_wake_have_the_right_kind_of_wait)
{
	static const char *const stacks[] = {
		";sleeper;.*;Object#in_sleep;Kernel#sleep;\\[sleep\\]$",
		";popper;.*;Object#in_queue;.*\\[sleep\\]$",
		";reader;.*;Object#in_read;IO#read;\\[io\\]$",
		";locker;.*;Object#in_mutex;.*\\[lock wait\\]$",
		";enterer;.*;Object#in_monitor;.*\\[lock wait\\]$",
		";spinner0;",
		";spinner1;",
	};
	struct child ruby = start_stuck("");
	struct recorded wall = record("-e wall --threads --frames lang -d 1 -p %d", ruby.pid);

	child_finish(&ruby, SIGKILL);
	for (size_t i = 0; i < G_N_ELEMENTS(stacks); i++)
		assert_near(folded_sum(wall.folded, stacks[i]), recorded_stat(&wall, "duration_us"),
			    0.03, wall.folded);
	/* At any time, at least one of the two is waiting: for the other, or for a CPU to do so. */
	assert_share(folded_select(wall.folded, ";spinner"), "\\[(gvl wait|runnable)\\]$", 0.49);
	ck_assert_int_gt(folded_sum(wall.folded, ";spinner.*\\[gvl wait\\]$"), 0);
}
END_TEST

static const char *dump_stuck(const char *environment)
{
	struct child ruby = start_stuck(environment);
	const char *dump;

	/* A look can fall between one holder of the GVL and the next. */
	do
		dump = run_ok(WHOLESTACK " dump --frames lang -p %d", ruby.pid).out;
	while (!strstr(dump, "waits for the GVL, held by"));
	child_finish(&ruby, SIGKILL);
	assert_matches(dump, "\"spinner[01]\": waits for the GVL, held by .*\"spinner[01]\"$");
	assert_matches(
		dumped_thread(dump, "locker"),
		": waits for a lock, held by thread \\d+ \"ruby\"\n(.*\n)+    Object#in_mutex ");
	assert_matches(dumped_thread(dump, "enterer"), ": waits for a lock, held by ");
	assert_matches(
		dumped_thread(dump, "sleeper"),
		": sleeping.*\n    Kernel#sleep .*\n    Object#in_sleep \\(.*stuck.rb:4\\)$");
	assert_matches(dumped_thread(dump, "spinner0"), "^    Object#spin ");
	assert_matches(dumped_thread(dump, "spinner1"), "^    Object#spin ");
	return dump;
}

/* Older versions ignore the variable. */
START_TEST(dump_shows_holders_and_parked_threads)
{
	assert_matches(dumped_thread(dump_stuck(""), "reader"), "^thread .*: waits for I/O$");
	assert_matches(dumped_thread(dump_stuck("RUBY_MN_THREADS=1"), "popper"),
		       ruby_version() >= FIRST_WITH_M_N ? "^parked thread " : "^thread ");
}
END_TEST

START_TEST(dump_lists_suspended_fibers_and_idle_threads_want_no_lock)
{
	static const char *const states[][2] = {
		{ "in_yield", ": awaits a switch back to it$" },
		{ "in_sleep", ": sleeping$" },
		{ "in_queue", ": awaits Thread::Queue$" },
		{ "in_read", ": waits for I/O$" },
		{ "in_monitor ", ": waits for a lock, held by thread \\d+ \"ruby\"$" },
		{ "in_condition", "^thread .*: sleeping$" },
		{ "in_monitors_condition", "^thread .*: sleeping$" },
		{ "in_join", "^thread .*: sleeping$" },
	};
	g_autofree char *command = g_strdup_printf(
		"%s --disable-gems -W0 " RUBY_PROGRAM("waits/suspended"), TEST_RUBY);
	const char *dump = assert_dumped_tasks(command, "fiber");
	const char *holder = dumped_with_frame(dump, "Object#in_holding");
	g_autofree char *held = g_strdup_printf(": waits for a lock, held by %.*s$",
						(int)strcspn(holder, ":"), holder);

	for (size_t i = 0; i < G_N_ELEMENTS(states); i++) {
		g_autofree char *frame = g_strconcat("Object#", states[i][0], NULL);

		assert_matches(dumped_with_frame(dump, frame), states[i][1]);
	}
	assert_matches(dumped_with_frame(dump, "Object#in_mutex"), held);
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_test(tests, dump_lists_suspended_fibers_and_idle_threads_want_no_lock);
	tcase_add_test(tests, gvl_is_what_the_threads_and_the_hooks_measure);
	tcase_add_test(tests, losing_the_cpu_is_no_gvl_event);
	tcase_add_test(tests, a_sleep_ends_where_its_wait_for_the_gvl_begins);
	tcase_add_test(tests, threads_that_never_wake_have_the_right_kind_of_wait);
	tcase_add_test(tests, dump_shows_holders_and_parked_threads);
}
