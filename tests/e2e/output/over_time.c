/* -f time, spans of a diff, and --since within a file. */
#include "profile/periods.h"
#include "support/recorded.h"
#include "support/spelled_profile.h"

#define CALLERS "ruby/1/1;ruby|serve|/gems/puma-6.0.0/server.rb;ruby|index|/app/shop.rb"

/* From 22:13:20.345 UTC, with this period and the next in a spike, and that one missing. */
static const char *agent_folder(int periods, int spike, int missing)
{
	run_ok("mkdir %s", scratch_path("agent"));
	g_setenv("TZ", "UTC", TRUE);
	for (int i = 0; i < periods; i++) {
		g_autofree char *stacks = g_strdup_printf(
			CALLERS ";ruby|render|/app/shop.rb %d\n" CALLERS
				";ruby|export|/app/report.rb;ruby|dump|/gems/json-2.0.0/json.rb %d",
			100 + i % 7, i == spike || i == spike + 1 ? 800 : 1);
		struct profile *profile = spelled_profile("cpu", stacks);
		g_autoptr(GDateTime) start =
			g_date_time_new_from_unix_utc(profile->start_ns / 1000000000 + 10L * i);
		g_autofree char *name = g_date_time_format(
			start, "agent/wholestack-%Y%m%dT%H%M%S.345Z-10000ms.pb.gz");

		profile->start_ns += i * profile->duration_ns + 345000000;
		made_file(profile, i == missing ? "missing.pb.gz" : name);
	}
	return scratch_path("agent");
}

START_TEST(a_spike_is_found_and_the_command_that_is_given_explains_it)
{
	const char *chart = run_ok(WHOLESTACK " report %s -f time", agent_folder(60, 37, -1)).out;
	const char *command = strstr(chart, "  wholestack diff");

	assert_contains(chart, "from 2023-11-14 22:13:20 in steps of 20 s");
	assert_matches(chart, "^22:19:20 +50\\.\\d%  (█){40}  peak 1$");
	assert_contains(
		chart,
		"\nPeak 1, from 22:19:30 to 22:19:50: 90.2%, where 10.3% is usual.\nexport grew most, from 0.1% to 80.0%.\n");
	ck_assert_ptr_nonnull(command);

	const char *table = run_ok(BUILD_DIR "/%s", command + 2).out;

	assert_contains(table, "18 s in 20 s after; changes are for each second");
	assert_matches(table, "FUNCTION\n.* 370 ms +16 s .* grew +export$");
}
END_TEST

START_TEST(a_gap_is_no_dip_and_an_even_load_has_no_peak)
{
	const char *chart = run_ok(WHOLESTACK " report %s -f time", agent_folder(10, -2, 4)).out;

	assert_matches(chart, "^22:14:00 +no data$");
	assert_contains(chart, "No step stands out");
}
END_TEST

START_TEST(a_long_folder_keeps_its_total_and_its_spike)
{
	const char *folder = agent_folder(2 * MAX_PERIODS + 100, 1500, -1);
	const char *chart = run_ok(WHOLESTACK " report %s -f time --own", folder).out;
	g_autofree char *total =
		g_strdup_printf("cpu: %" G_GINT64_FORMAT " samples",
				folded_sum(run_ok(WHOLESTACK " report %s", folder).out, ""));

	assert_contains(chart, total);
	assert_matches(chart, "^Peak 1, from 02:2[23]:\\d\\d to 02:2[34]:.*\nexport grew most");
}
END_TEST

/* It prints the time at which it goes from one function to the other. */
static const char two_phases[] =
	"def spin(s) = (stop = Time.now + s; nil while Time.now < stop)\n"
	"def first = spin(0.7)\ndef second = spin(0.7)\n"
	"first; sleep 0.2; puts Time.now.utc.strftime('%FT%T.%LZ'); sleep 0.2; second\n";

START_TEST(a_timeline_is_cut_at_since_and_until)
{
	write_file(scratch_path("phases.rb"), two_phases);

	struct recorded both = record("-e %s -F 499 --timeline -- /usr/bin/ruby %s",
				      _i ? "wall" : "cpu", scratch_path("phases.rb"));
	g_autofree char *moment = g_strchomp(g_strdup(both.run.out));
	struct run early = run_ok(WHOLESTACK " report %s --until %s", both.saved, moment);
	struct run late = run_ok(WHOLESTACK " report %s --since %s", both.saved, moment);

	ck_assert_str_eq(late.err, "");
	ck_assert_int_eq(folded_sum(early.out, "#second"), 0);
	ck_assert_int_eq(folded_sum(late.out, "#first"), 0);
	ck_assert_double_eq_tol((double)folded_sum(early.out, "#first") /
					(double)folded_sum(both.folded, "#first"),
				1, 0.05);
	ck_assert_double_eq_tol((double)folded_sum(late.out, "#second") /
					(double)folded_sum(both.folded, "#second"),
				1, 0.05);
	assert_matches(run_ok(WHOLESTACK " diff %s --before-span ..%s --after-span %s.. -f top",
			      both.saved, moment, moment)
			       .out,
		       "FUNCTION\n.* grew +Object#second$");
	assert_matches(run_ok(WHOLESTACK " report %s -f time --focus second", both.saved).out,
		       "^[\\d:.]+ +0\\.0%\n(?s).*█");
}
END_TEST

START_TEST(a_file_without_times_says_so)
{
	const char *path = made_file(spelled_profile("cpu", CALLERS " 5"), "a.pb.gz");
	struct run cut = run_ok(WHOLESTACK " report %s --since 2023-11-14T22:13:25Z", path);
	struct run chart = run(WHOLESTACK " report %s -f time", path);

	ck_assert_int_eq(folded_sum(cut.out, ""), 5);
	assert_matches(cut.err,
		       "warning: all 10 s of .*a.pb.gz are read, .* record with --timeline");
	ck_assert_str_eq(run_ok(WHOLESTACK " report %s --since 2023-11-14T22:13:00Z", path).err,
			 "");
	ck_assert_int_eq(chart.status, 1);
	assert_contains(chart.err, "the profile has no times");
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_test(tests, a_spike_is_found_and_the_command_that_is_given_explains_it);
	tcase_add_test(tests, a_gap_is_no_dip_and_an_even_load_has_no_peak);
	tcase_add_test(tests, a_long_folder_keeps_its_total_and_its_spike);
	tcase_add_loop_test(tests, a_timeline_is_cut_at_since_and_until, 0, 2);
	tcase_add_test(tests, a_file_without_times_says_so);
}
