/* --request-function, against the programs' own clocks. */
#include "support/requests/client.h"
#include "support/waits.h"

#define JOBS BUILT_PROGRAM("servers/jobs")

static const char *table_of(const struct recorded *recorded, const char *options)
{
	return run_ok(WHOLESTACK " report -f requests %s %s", options, recorded->saved).out;
}

/* In microseconds, of the requests whose labels hold the text. */
static int64_t total_duration(const struct recorded *recorded, const char *text)
{
	g_autoptr(Profile) profile = read_saved(recorded);
	int64_t sum = 0;

	for (guint i = 0; i < request_entries(profile); i++)
		if (strstr(profile_thread(profile, profile_request(profile, i)->thread)->labels,
			   text))
			sum += profile_request(profile, i)->duration_ns;
	return sum / 1000;
}

START_TEST(a_native_functions_outermost_calls_are_exact)
{
	static const char *const events[] = { "-F 999", "-e wall -F 999", "-e malloc -i 1" };
	struct recorded jobs = record("%s --request-function 'job_.*' -- " JOBS, events[_i]);
	const char *table = table_of(&jobs, "");

	assert_matches(table, "^ +100 +0 .*  job_image$");
	assert_matches(table, "^ +100 +0 .*  job_mail$");
	assert_contains(table, "2 requests whose end was not seen");
	assert_near(total_duration(&jobs, "job_image"), printed_sum(jobs.run.out, "image"), 0.1,
		    table);
	assert_share(folded_select(jobs.folded, ";resize"), "^jobs;\\[job_image\\];", 0.98);
	ck_assert_str_eq(folded_select(jobs.folded, "\\[job_.*;tidy"), "");
}
END_TEST

START_TEST(a_languages_function_is_estimated_while_recording_or_afterwards)
{
	const char *option = "--request-function 'Job#perform$'";
	struct recorded jobs = record("-e wall -F 999 %s -- ruby tests/programs/servers/jobs.rb",
				      _i ? "--timeline" : option);

	assert_matches(table_of(&jobs, _i ? option : ""),
		       "^ +20 +0 .*  ReportJob#perform \\(estimate\\)$");
	if (_i)
		return;
	assert_near(total_duration(&jobs, "perform"), printed_sum(jobs.run.out, "job"), 0.1,
		    jobs.run.out);
	assert_share(folded_select(jobs.folded, ";ReportJob#perform"),
		     "^ruby;\\[ReportJob#perform\\];", 1);
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_loop_test(tests, a_native_functions_outermost_calls_are_exact, 0, 3);
	tcase_add_loop_test(tests, a_languages_function_is_estimated_while_recording_or_afterwards,
			    0, 2);
}
