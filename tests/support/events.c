#include "support/events.h"

const char *folded_view(const struct recorded *recorded, const char *options)
{
	return run_ok(WHOLESTACK " report %s %s", recorded->saved, options).out;
}

int64_t printed_number(const char *text, unsigned n)
{
	char *end;
	int64_t number = strtoll(text, &end, 10);

	ck_assert_msg(end != text, "too few numbers before: %s", text);
	return n ? printed_number(end, n - 1) : number;
}

const char *refusal(int status, const char *arguments)
{
	struct run refused = run(WHOLESTACK " record %s", arguments);

	ck_assert_msg(refused.status == status, "status %d: %s", refused.status, refused.err);
	return refused.err;
}

struct recorded record_released(const char *options, struct child *child)
{
	ck_assert(g_str_has_prefix(child_read_line(child), "ready"));

	struct recorder recorder = recorder_start("%s -p %d", options, child->pid);

	fputs("\n", child->in);
	fflush(child->in);

	const char *line = child_read_line(child);

	ck_assert_int_eq(child_finish(child, 0), 0);

	struct recorded recorded = recorder_finish(&recorder, 0);

	recorded.run.out = line;
	return recorded;
}

static int64_t sum_under(const char *folded, const char *prefix, const char *pattern)
{
	g_autofree char *whole = g_strconcat(";", prefix, pattern, NULL);

	return folded_sum(folded, whole);
}

void assert_fib_calls(const struct recorded *calls, const char *prefix)
{
	const char *time = folded_view(calls, "--value time");
	int64_t slept = printed_number(calls->run.out, 0);

	ck_assert_int_eq(sum_under(calls->folded, prefix, "fib$"), FIB_18_CALLS);
	ck_assert_int_eq(sum_under(calls->folded, prefix, "thrower$"), 6);
	ck_assert_int_eq(sum_under(calls->folded, prefix, "catcher$"), 1);
	/* No recursion counts twice, so all the time fits in the recording. */
	ck_assert_int_gt(sum_under(time, prefix, "fib"), 0);
	ck_assert_int_le(folded_sum(time, "fib|catcher"), recorded_stat(calls, "duration_us"));
	/* The target's clock runs during the walks too, and a walk can be preempted. */
	ck_assert_int_ge(sum_under(time, prefix, "catcher(?!.*thrower)"), 200000);
	ck_assert_int_lt(sum_under(time, prefix, "thrower"), slept);
}

void assert_leaks(const struct recorded *live)
{
	const char *blocks = folded_view(live, "--value live_objects");

	ck_assert_int_eq(folded_sum(live->folded, ";leak;malloc$"), 777000);
	ck_assert_int_eq(folded_sum(blocks, ";leak;malloc$"), 1000);
	ck_assert_int_eq(folded_sum(live->folded, ";leak_each_way;"), 7654417);
	ck_assert_int_eq(folded_sum(blocks, ";leak_each_way;"), 7);
	ck_assert_int_eq(folded_sum(live->folded, ";resize;"), 100000);
	ck_assert_int_eq(folded_sum(live->folded, ";(churn|hand_over);"), 0);
}

void assert_grower_ways(const struct recorded *growth, double tolerance)
{
	static const char *const functions[] = {
		";unmap$",    ";discard$",        ";map_over$",  ";lower_break$",   ";remap$",
		";populate;", ";use_huge_pages$", ";read_into;", ";fill_in_thread$"
	};
	const char *all = folded_view(growth, "--value bytes");

	for (size_t i = 0; i < G_N_ELEMENTS(functions); i++) {
		/* The kernel adds up to 64 pages at once. Each of four threads can end with
		 * another's. */
		double most = tolerance + (strstr(functions[i], "thread") ? 3 * 64 * 4096 : 0);

		assert_between(folded_sum(growth->folded, functions[i]), (4 << 20) - most,
			       (4 << 20) + most, functions[i]);
		assert_between(folded_sum(all, functions[i]), (16 << 20) - most, (16 << 20) + most,
			       functions[i]);
	}
}
