/* Ruby at work: shares of time, depth, threads, fibers, collections, and code that comes and goes.
 */
#include "support/runtime/ruby.h"

START_TEST(split_matches_the_programs_own_clock)
{
	for (const char *const *mode = ruby_modes(); *mode; mode++) {
		struct recorded split =
			record("-F 2999 -- %s %s " RUBY_PROGRAM("split") " 1.6", TEST_RUBY, *mode);
		int64_t first = folded_sum(split.folded, ";Object#timed;.*;Object#report(;|$)");
		int64_t both =
			first + folded_sum(split.folded, ";Object#timed;.*;Object#invoice(;|$)");

		ck_assert_int_ge(both, 4000);
		ck_assert_double_eq_tol((double)first / (double)both,
					g_ascii_strtod(split.run.out, NULL), 0.04);
		assert_whole(&split, 0.99);
	}
}
END_TEST

static const char *pages_moved(void)
{
	return run_ok("grep '^pgmigrate' /proc/vmstat || true").out;
}

/* A page that the kernel is moving cannot be read, and such a stack has hundreds of pages. */
static struct recorded record_deep(const char *how, int levels)
{
	g_setenv("RUBY_THREAD_VM_STACK_SIZE", "10000000", TRUE);
	for (int tries = 1;; tries++) {
		const char *before = pages_moved();
		struct recorded deep =
			record("-F 499 --frames lang -- %s " RUBY_PROGRAM("deep") " %s %d",
			       TEST_RUBY, how, levels);

		if (tries == 5 || g_str_equal(pages_moved(), before))
			return deep;
	}
}

START_TEST(deep_stacks_are_whole)
{
	int levels = _i ? 1000 : 300;
	const char *spinning = folded_select(record_deep("blocks", levels).folded, ";Object#spin");
	const char *whole =
		"^ruby;<main> [^;]*(;Object#blocks;Array#each_index;block in Object#blocks)*+;Object#blocks;Object#spin";
	g_autofree char *line = g_strndup(spinning, strcspn(spinning, "\n"));
	g_auto(GStrv) pieces = g_strsplit(line, "Array#each_index", 0);

	assert_share(spinning, whole, 1);
	ck_assert_int_eq(g_strv_length(pieces), levels + 1);
}
END_TEST

START_TEST(stacks_past_the_limit_are_marked)
{
	struct recorded deep = record_deep("methods", 20000);
	const char *spinning = folded_select(deep.folded, ";Object#spin");

	assert_share(spinning, "^ruby;\\[truncated\\];Object#methods;", 1);
	ck_assert_int_ge(recorded_stat(&deep, "truncated"), folded_sum(spinning, ""));
	assert_contains(deep.run.err, "too deep");
}
END_TEST

static void assert_only_its_own(const char *folded, const char *job)
{
	g_autofree char *name = g_strdup_printf("^ruby;%s with a long name;", job);
	g_autofree char *own = g_strdup_printf("Object#%s(;|$)", job);
	const char *working =
		folded_select(folded_select(folded, name), "Object#(compress|compute|litter)");

	ck_assert_msg(folded_sum(working, "") >= 50, "%s in %.4000s", job, folded);
	assert_share(working, own, 1);
	assert_share(folded_select(folded, own), name, 1);
}

START_TEST(each_thread_has_its_own_stack)
{
	/* Before 3.3 the variable does nothing. */
	static const char *const ways[][2] = { { "0", "threads" },
					       { "1", "threads" },
					       { "0", "ractors" } };

	g_setenv("RUBY_MN_THREADS", ways[_i][0], TRUE);

	struct recorded threads = record("-F 999 --threads -- %s " RUBY_PROGRAM("threads") " %s",
					 TEST_RUBY, ways[_i][1]);

	assert_only_its_own(threads.folded, "compress");
	assert_only_its_own(threads.folded, "compute");
	assert_only_its_own(threads.folded, "litter");
	assert_whole(&threads, 0.99);
	/* Compressing goes on while another thread collects. */
	assert_share(folded_select(threads.folded, "Object#litter"), "\\[gc\\]", 0.05);
	ck_assert_int_gt(folded_sum(threads.folded, "Object#compress;.*;deflate"), 0);
	ck_assert_str_eq(
		folded_select(threads.folded,
			      "\\[gc\\].*;deflate|;deflate.*\\[gc\\]|Object#compute.*\\[gc\\]"),
		"");
}
END_TEST

START_TEST(fibers_have_whole_stacks_of_their_own)
{
	struct recorded fibers =
		record("-F 999 --frames lang -- %s " RUBY_PROGRAM("fibers"), TEST_RUBY);

	assert_whole(&fibers, 0.99);
	assert_share(folded_select(fibers.folded, "Object#produce"),
		     "^ruby;Enumerator#each;Enumerator::Generator#each;block in <main>", 1);
	assert_share(folded_select(fibers.folded, "Object#assist"),
		     "^ruby;block in <main>[^;]*;Kernel#loop;", 1);
	assert_share(folded_select(fibers.folded, "Object#consume"),
		     "^ruby;<main>[^;]*;Integer#times;", 1);
}
END_TEST

START_TEST(collections_are_charged_to_their_cause)
{
	struct recorded gc =
		record("-F 2999 --frames lang -- %s " RUBY_PROGRAM("collections"), TEST_RUBY);

	ck_assert_int_ge(folded_sum(gc.folded, ""), 4000);
	ck_assert_double_eq_tol(folded_share(gc.folded, ";\\[gc\\]"),
				g_ascii_strtod(gc.run.out, NULL), 0.04);
	assert_share(gc.folded, ";Object#litter;.*;\\[gc\\];\\[marking\\]$", 0.01);
	assert_share(gc.folded, ";Object#litter;.*;\\[gc\\];\\[sweeping\\]$", 0.01);
}
END_TEST

START_TEST(reused_addresses_never_get_old_names)
{
	for (const char *const *mode = ruby_modes(); *mode; mode++) {
		struct recorded churn =
			record("-F 2999 --frames lang --lines -- %s %s " RUBY_PROGRAM("churn"),
			       TEST_RUBY, *mode);
		const char *made = folded_select(churn.folded, "inner\\d");
		g_autoptr(GRegex) agreeing = g_regex_new(
			";Object#lane(\\d) [^;]*;Made(\\d+)#outer\\2 \\(made\\2.rb:2\\);[^;]*;block in Made\\2#outer\\2 "
			"\\(made\\2.rb:2\\);Made\\2#inner\\2 \\(made\\2.rb:3\\)",
			0, 0, NULL);
		g_auto(GStrv) lines = g_strsplit(made, "\n", 0);

		ck_assert_int_ge(folded_sum(made, ""), 300);
		for (char **line = lines; **line; line++) {
			g_auto(GStrv) parts = g_regex_split(agreeing, *line, 0);

			ck_assert_msg(strstr(*line, "[unnamed]") ||
					      (parts[1] &&
					       strtol(parts[2], NULL, 10) % 7 == *parts[1] - '0'),
				      "%s", *line);
		}
		assert_whole(&churn, 0.98);
	}
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_test(tests, split_matches_the_programs_own_clock);
	tcase_add_loop_test(tests, deep_stacks_are_whole, 0, 2);
	tcase_add_test(tests, stacks_past_the_limit_are_marked);
	tcase_add_loop_test(tests, each_thread_has_its_own_stack, 0, 3);
	tcase_add_test(tests, fibers_have_whole_stacks_of_their_own);
	tcase_add_test(tests, collections_are_charged_to_their_cause);
	tcase_add_test(tests, reused_addresses_never_get_old_names);
}
