/* The summary's figures, and that it says only what they show. */
#include "profile/quantity.h"
#include "support/spelled_profile.h"

#define SERVE "ruby|serve|/gems/puma-6.0.0/server.rb"
#define INDEX SERVE ";ruby|wrap|/app/wrap.rb|2;ruby|index|/app/shop.rb|"
#define QUERY "ruby|query|/gems/pg-1.5.0/pg.rb"

static const char *summary_of(const char *event, const char *stacks)
{
	g_autoptr(Profile) profile = spelled_profile(event, stacks);

	g_setenv("TZ", "UTC", TRUE);
	return squeezed(
		made_text(profile, "summary", (struct view_options){ .source = "a.pb.gz" }));
}

START_TEST(a_machine_is_divided_by_program_and_the_busiest_by_part)
{
	ck_assert_str_eq(
		summary_of("cpu",
			   "ruby/10/10;" INDEX "5;vm|vm_exec 100\n"
			   "ruby/11/11;" INDEX "6;ruby|total|/app/cart.rb|21;" QUERY " 200\n"
			   "ruby/11/11;" INDEX "6;ruby|total|/app/cart.rb|22;" QUERY
			   ";native|inflate|libz.so.1 40\n"
			   "ruby/11/11;" INDEX "7;ruby|tax|/app/cart.rb|30;[gc];vm|mark 100\n"
			   "ruby/11/11;" INDEX
			   "7;ruby|rate|/app/cart.rb|40;vm|rb_yjit_compile_iseq 160\n"
			   "ruby/11/11;" SERVE ";native|write|libc.so.6;kernel|tcp_send 200\n"
			   "ruby/11/11;" SERVE " 200\n"
			   "ruby/12/12;ruby|work|/app/job.rb 600\n"
			   "xz/20/20;native|main|xz 395\nxz/20/20;[truncated];native|main|xz 5"),
		"cpu: 2000 samples, 20 s, in a recording of 10 s from 2023-11-14 22:13:20; 99.7% whole\n\n"
		"SHARE PROCESS\n"
		"10 s 50.0% ruby, running puma (pids 10, 11)\n"
		"6.0 s 30.0% ruby, running job.rb (pid 12)\n"
		"4.0 s 20.0% xz (pid 20)\n\n"
		"ruby, running puma (pids 10, 11): 1000 samples, 10 s\n"
		"Parts: own code 10%, libraries 40%, GC 10%, JIT 16%, native 4%, kernel 20%\n"
		"Libraries: pg 20%, puma 20%, libz.so 4%\n\n"
		"TOTAL SELF OWN FUNCTION, AND ITS HOTTEST LINE\n"
		"6.0 s 60.0% 10.0% index shop.rb:7\n"
		"2.4 s 24.0% 24.0%* total cart.rb:21\n"
		"1.6 s 16.0% 16.0% rate cart.rb:40\n"
		"1.0 s 10.0% 10.0% tax cart.rb:30\n"
		"* costs the most by itself. Self includes the libraries that a function calls.\n\n"
		"Next:\nwholestack report a.pb.gz -f source --function '^total$'\n"
		"wholestack report a.pb.gz -o profile.html\n");
}
END_TEST

START_TEST(idle_threads_are_set_apart_and_a_wait_in_own_code_is_not)
{
	const char *text = summary_of("wall", "ruby/1/1;ruby|<main>|/app/main.rb;[sleep] 10000000\n"
					      "ruby/1/2;" SERVE ";[io] 6000000\n"
					      "ruby/1/2;" INDEX "5;" QUERY ";[io] 3000000\n"
					      "ruby/1/2;" INDEX "6 1000000\n"
					      "daemon/5/5;native|loop|daemon;[io] 10000000");

	assert_contains(
		text,
		"ruby, running puma (pid 1): 4.0 s, without 16 s of idling; 1 of its 2 threads did nothing else\n"
		"States: running 25%, I/O 75%\n");
	assert_contains(text, "ruby spends 75% of its time waiting for I/O");
}
END_TEST

#define SPREAD(count)                                                                              \
	"ruby/1/1;ruby|a|/app/a.rb " count "\nruby/1/1;ruby|b|/app/a.rb " count                    \
	"\nruby/1/1;ruby|c|/app/a.rb " count "\nruby/1/1;ruby|d|/app/a.rb " count                  \
	"\nruby/1/1;ruby|e|/app/a.rb " count "\n"

static const struct {
	const char *event, *stacks, *finding;
} findings[] = {
	{ "cpu", SPREAD("100") "ruby/1/1;[gc] 100", NULL },
	{ "cpu", SPREAD("100") "ruby/1/1;[gc] 500",
	  "ruby spends 50% of its time in the garbage collector" },
	{ "cpu", "java/1/1;java|Main.run 1\njava/1/2 GC Thread#0;vm|libjvm.so+0x10 199",
	  "java spends 100% of its time in the garbage collector" },
	{ "cpu", "java/1/1;java|Main.run 50\njava/1/2 C2 CompilerThre;vm|libjvm.so+0x10 200",
	  "java spends 80% of its time in the JIT compiler" },
	{ "cpu", SPREAD("100") "ruby/1/1;ruby|hot|/app/a.rb 500",
	  "One function, hot, accounts for 50% of ruby." },
	{ "cpu", SPREAD("4"),
	  "used only 2.0% of a CPU: if it is slow, it is waiting.\n\nNext:\nsudo wholestack record -e wall -d 10 -p 1\n" },
	{ "cpu", SPREAD("100") "ruby/1/1;[unwind failed: unreadable stack] 100",
	  "17% of the stacks are incomplete" },
	{ "wall", SPREAD("100") "ruby/1/1;" SERVE ";[gvl wait] 100", NULL },
	{ "wall", SPREAD("100") "ruby/1/1;" SERVE ";[gvl wait] 1500",
	  "ruby spends 75% of its time waiting for the GVL" },
	{ "wall", "ruby/1/1;" SERVE ";[lock wait] 1500", "\nNext:\nsudo wholestack dump -p 1\n" },
	/* Under this event, all of the time is such waits. */
	{ "gvl", "ruby/1/1;ruby|<main>|/app/a.rb;[gvl wait] 1\nruby/1/1;" SERVE ";[gvl wait] 1500",
	  NULL },
};

START_TEST(a_finding_is_made_only_when_the_numbers_show_it)
{
	const char *text = summary_of(findings[_i].event, findings[_i].stacks);

	assert_contains(text, findings[_i].finding ?: "a function calls.\n\nNext:");
}
END_TEST

START_TEST(an_empty_profile_has_only_a_heading)
{
	ck_assert_str_eq(summary_of("cpu", ""),
			 "cpu: 0 samples, in a recording of 10 s from 2023-11-14 22:13:20\n");
}
END_TEST

static const struct {
	const char *unit;
	double value;
	const char *text;
} quantities[] = {
	{ "microseconds", 850, "850 us" },    { "microseconds", 999600, "1.0 s" },
	{ "microseconds", 1234567, "1.2 s" }, { "nanoseconds", 9.96e6, "10 ms" },
	{ "nanoseconds", 7.2e12, "120 min" }, { "bytes", 999, "999 B" },
	{ "bytes", 34e6, "34 MB" },           { "count", 8361, "8361" },
};

START_TEST(values_are_in_units_that_people_read)
{
	g_autoptr(Profile) profile =
		profile_new("e", &(struct value_type){ "v", quantities[_i].unit }, 1);
	struct quantity quantity = quantity_of(profile, 0, quantities[_i].value);

	ck_assert_str_eq(quantity.text, quantities[_i].text);
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_test(tests, a_machine_is_divided_by_program_and_the_busiest_by_part);
	tcase_add_test(tests, idle_threads_are_set_apart_and_a_wait_in_own_code_is_not);
	tcase_add_loop_test(tests, a_finding_is_made_only_when_the_numbers_show_it, 0,
			    G_N_ELEMENTS(findings));
	tcase_add_test(tests, an_empty_profile_has_only_a_heading);
	tcase_add_loop_test(tests, values_are_in_units_that_people_read, 0,
			    G_N_ELEMENTS(quantities));
}
