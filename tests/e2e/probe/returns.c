/* -e uprobe:FILE:SYMBOL..return, against the clock of a program with every way out of a function.
 */
#include "support/events.h"

#define WAYS_OUT BUILT_PROGRAM("native/ways_out")

static struct recorded record_calls(const char *function)
{
	return record("-e uprobe:ways_out:%s..return --arg 1 -- " WAYS_OUT " %s", function,
		      function);
}

static int64_t total(const struct recorded *recorded, const char *options)
{
	return folded_sum(folded_view(recorded, options), "");
}

/* Two calls of each return. */
static const struct {
	const char *function;
	int calls;
} timed[] = {
	{ "only_jumps", 2 }, { "branches_out", 2 }, { "starts_over", 2 },
	{ "switches", 2 },   { "goes_cold", 2 },    { "recurses", 2 },
	{ "yields", 2 },     { "throws", 42 },      { "jumps_far", 42 },
};

START_TEST(a_call_is_timed_to_its_return)
{
	struct recorded calls = record_calls(timed[_i].function);

	assert_between(folded_sum(calls.folded, ""), printed_number(calls.run.out, 0) - 2,
		       printed_number(calls.run.out, 1) + 2, calls.folded);
	ck_assert_int_eq(total(&calls, "--value calls"), timed[_i].calls);
	ck_assert_int_eq(total(&calls, "--value returns"), 2);
	ck_assert_int_eq(!!strstr(calls.run.err, "40 of 42 calls have no time"),
			 timed[_i].calls > 2);
}
END_TEST

START_TEST(a_stripped_function_returns_from_its_cold_part)
{
	const char *copy = scratch_path("stripped");

	assert_contains(run_ok("nm " WAYS_OUT).out, " goes_cold.cold\n");
	run_ok("strip -K goes_cold " WAYS_OUT " -o %s", copy);

	struct recorded calls =
		record("-e uprobe:%s:goes_cold..return --arg 1 -- %s goes_cold", copy, copy);

	ck_assert_int_ge(folded_sum(calls.folded, ";goes_cold;\\[10000\\]$"), 20000);
}
END_TEST

static const char *const cut_short[] = { "leaves_the_file", "branches_out_of_the_file",
					 "jumps_by_table" };

START_TEST(a_tail_call_that_cannot_be_followed_is_warned_of)
{
	struct recorded calls = record_calls(cut_short[_i]);

	assert_contains(calls.run.err, "2 of 2 calls are timed only up to a tail call");
	ck_assert_int_eq(total(&calls, "--value calls"), 2);
}
END_TEST

static const char *const refusals[][2] = {
	{ "holds_data", "not timed: its code cannot be decoded from 0x" },
	{ "hides_its_return", "not timed: it jumps into the middle of an instruction" },
	{ "never_returns", "not timed: it never returns" },
	{ "", "names no function" },
};

START_TEST(a_function_that_cannot_be_followed_is_refused)
{
	g_autofree char *arguments =
		g_strdup_printf("-e uprobe:ways_out:%s..return -- " WAYS_OUT, refusals[_i][0]);

	assert_contains(refusal(*refusals[_i][0] ? 1 : 2, arguments), refusals[_i][1]);
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_loop_test(tests, a_call_is_timed_to_its_return, 0, G_N_ELEMENTS(timed));
	tcase_add_test(tests, a_stripped_function_returns_from_its_cold_part);
	tcase_add_loop_test(tests, a_tail_call_that_cannot_be_followed_is_warned_of, 0,
			    G_N_ELEMENTS(cut_short));
	tcase_add_loop_test(tests, a_function_that_cannot_be_followed_is_refused, 0,
			    G_N_ELEMENTS(refusals));
}
