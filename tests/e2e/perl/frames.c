/* Perl frames, held against caller, against the program's own clock and against known names. */
#include <math.h>

#include "support/runtime/perl.h"

static const char *language_frames(const struct recorded *recorded)
{
	return run_ok(WHOLESTACK " report --frames lang %s", recorded->saved).out;
}

START_TEST(stacks_equal_callers)
{
	struct recorded places =
		record("-F 999 --frames lang --lines -- %s" PERL_PROGRAM("places"), TEST_PERL);
	const char *plain = language_frames(&places);

	assert_perl_places(&places);
	assert_whole(&places, 0.98);
	/* caller has no name for a format, and none of its own for the rest. */
	assert_contains(plain, ";main::REPORT;Here::spin");
	assert_contains(plain, ";<main> (programs/perl/places.pl);main::evals;(eval);Here::here;");
	assert_contains(plain, ";main::evals;(eval) (programs/perl/Loaded.pm);Here::here;");
	assert_contains(plain,
			";main::blocks;List::Util::any;main::__ANON__@68 (programs/perl/places.pl);"
			"(eval);List::Util::reduce;main::__ANON__@69 (programs/perl/places.pl);");
}
END_TEST

START_TEST(nested_begin_blocks_keep_their_own_files)
{
	write_file(scratch_path("Outer.pm"), "package Outer;\n\nuse Inner;\n1;\n");
	write_file(scratch_path("Inner.pm"),
		   "package Inner;\nuse Here;\n\n\nBEGIN { Here::spin(0.2) }\n1;\n");

	struct recorded begun = record("-F 999 --frames lang --lines -- %s -Itests/programs/perl "
				       "-I$(dirname %s) -e 'use Outer'",
				       TEST_PERL, scratch_path("Outer.pm"));

	assert_share(
		folded_select(begun.folded, "Inner::BEGIN.*Here::spin"),
		"^[^;]*;<main> \\(-e:1\\);\\(eval\\) \\(-e:1\\);main::BEGIN \\(-e:1\\);"
		"(\\(eval\\) [^;]*Outer.pm:3\\);){2}Outer::BEGIN [^;]*Outer.pm:3\\);"
		"(\\(eval\\) [^;]*Inner.pm:5\\);){2}Inner::BEGIN [^;]*Inner.pm:5\\);Here::spin",
		1);
}
END_TEST

START_TEST(shares_match_the_programs_own_clock)
{
	/* With 4,000 samples, 4 points are 5 standard deviations. */
	struct recorded split =
		record("-F 1999 --frames lang -- %s" PERL_PROGRAM("split") " 2", TEST_PERL);
	const char *parts = folded_select(split.folded, ";main::(calls|patterns|digests)(;|$)");
	g_auto(GStrv) words = g_strsplit_set(split.run.out, " \n", 0);

	ck_assert_int_eq(g_strv_length(words), 7);
	for (char **word = words; word[1]; word += 2) {
		g_autofree char *pattern = g_strdup_printf(";main::%s(;|$)", word[0]);

		ck_assert_msg(fabs(folded_share(parts, pattern) - g_ascii_strtod(word[1], NULL)) <
				      0.04,
			      "%s: %f, but its clock says %s", word[0],
			      folded_share(parts, pattern), word[1]);
	}
	assert_share(folded_select(parts, ";main::digests"), ";Digest::MD5::md5$", 0.95);
}
END_TEST

START_TEST(anonymous_subs_are_told_apart_by_their_lines)
{
	/* With 2,200 samples, 5 points are 5 standard deviations. */
	struct recorded anonymous =
		record("-F 3999 --frames lang -- %s" PERL_PROGRAM("anonymous"), TEST_PERL);
	const char *subs = folded_select(anonymous.folded, ";main::__ANON__.*;Here::spin");
	g_auto(GStrv) words = g_strsplit_set(anonymous.run.out, " \n", 0);

	ck_assert_int_eq(g_strv_length(words), 11);
	for (char **word = words; word[1]; word += 2) {
		g_autofree char *pattern = g_strdup_printf(";main::__ANON__@%s \\(", word[0]);

		ck_assert_msg(fabs(folded_share(subs, pattern) - g_ascii_strtod(word[1], NULL)) <
				      0.05,
			      "line %s has %s by its clock, in: %s", word[0], word[1], subs);
	}
}
END_TEST

/* Many of these samples stop Perl half way into or out of a call. */
START_TEST(lines_belong_to_their_subs)
{
	write_file(scratch_path("calls.pl"), "sub leaf {\n1 }\n"
					     "sub middle {\nleaf(); leaf() }\n"
					     "until (times > 0.7) { middle() for 1 .. 10000 }\n");

	struct recorded calls = record("-F 4999 --frames lang --lines -- %s %s", TEST_PERL,
				       scratch_path("calls.pl"));

	assert_share(folded_select(calls.folded, "main::"),
		     "^[^;]*;<main> [^;]*:5\\);main::middle [^;]*:4\\)(;main::leaf [^;]*:2\\))?$",
		     0.99);
	assert_whole(&calls, 0.99);
}
END_TEST

/* A sample seldom falls on that instant, so this program stays in it. */
START_TEST(a_sub_whose_context_is_half_filled_in_has_its_own_line)
{
	struct recorded half =
		record("-F 999 --frames lang --lines -- %s" PERL_PROGRAM("half_call") " %s",
		       TEST_PERL, perl_native_library());
	const char *entering = folded_select(half.folded, ";main::callee ");
	char *rest;
	long callee = strtol(half.run.out, &rest, 10), caller = strtol(rest, NULL, 10);
	g_autofree char *lines = g_strdup_printf(
		";main::calling [^;]*:%ld\\);main::callee [^;]*:%ld\\)", caller, callee);

	/* 100, less four standard deviations. */
	ck_assert_int_ge(folded_sum(entering, ""), 60);
	assert_share(entering, lines, 1);
}
END_TEST

START_TEST(xs_subs_are_named_and_in_call_order)
{
	static const char *const expected[] = {
		";main::direct;Native::spin;XS_Native_spin;native_spin",
		";main::aliased;Native::alias;XS_Native_spin;native_spin",
		";main::as_method;Native::alias;XS_Native_spin;native_spin",
		";main::by_reference;Native::alias;XS_Native_spin;native_spin",
		";main::by_goto;Native::spin;XS_Native_spin;native_spin",
		";main::destroying;(eval);Native::DESTROY;XS_Native_spin;native_spin",
		";main::calling_back;Native::call;XS_Native_call;native_call;main::middle;"
		"Native::call_in_eval;XS_Native_call;native_call;(eval);main::inner;(eval);"
		"Native::alias;XS_Native_spin;native_spin",
		";main::evaluating;Native::call;XS_Native_call;native_call;(eval);main::middle;"
		"Native::call_in_eval;XS_Native_call;native_call;(eval);main::inner;(eval);"
		"Native::alias;XS_Native_spin;native_spin",
	};
	struct recorded native = record("-F 999 -- %s" PERL_PROGRAM("native") " %s", TEST_PERL,
					perl_native_library());
	const char *plain = language_frames(&native);

	for (size_t i = 0; i < G_N_ELEMENTS(expected); i++)
		ck_assert_msg(strstr(native.folded, expected[i]), "no %s in %s", expected[i],
			      folded_select(native.folded, "native_spin$"));
	assert_contains(plain, ";main::sorting;main::compare;List::Util::first;"
			       "main::__ANON__@25 (programs/perl/native.pl);main::comparing;"
			       "Native::call;main::direct;Native::spin ");
	assert_share(folded_select(plain, "main::least;List"), "List::Util::min$", 1);
	assert_share(folded_select(plain, "main::greatest;List"), "List::Util::max$", 1);
	ck_assert_int_eq(recorded_stat(&native, "unnamed"), 0);
}
END_TEST

START_TEST(each_thread_shows_its_own_interpreter)
{
	if (!*perl_config("useithreads")) {
		fputs("Not run, as this Perl has no threads: the test of threads\n", stderr);
		return;
	}

	struct recorded threads =
		record("-F 999 --frames lang --threads -- %s" PERL_PROGRAM("threads"), TEST_PERL);

	assert_whole(&threads, 0.98);
	assert_share(threads.folded, "<main> [^;]*;main::in_main;Here::spin", 0.2);
	assert_share(threads.folded, "<main> [^;]*;\\(eval\\);main::in_plain;Here::spin", 0.2);
	assert_share(threads.folded, "<main> [^;]*;\\(eval\\);main::in_sharing", 0.25);
}
END_TEST

START_TEST(reused_code_never_has_another_name)
{
	struct recorded churn =
		record("-F 4999 --frames lang --lines -- %s" PERL_PROGRAM("churn") " 1", TEST_PERL);

	assert_whole(&churn, 0.99);
	assert_share(folded_select(churn.folded, ";main::(red|blue) "),
		     ";(Pr::sub_r \\(r.pl:1\\)|Cr::closure_r [^;]*);main::red |"
		     ";(Pb::sub_b \\(b.pl:1\\)|Cb::closure_b [^;]*);main::blue ",
		     1);
	assert_share(churn.folded, ";main::(red|blue) ", 0.2);
}
END_TEST

START_TEST(deep_stacks_are_whole_up_to_the_limit)
{
	struct recorded whole =
		record("--frames lang -- %s" PERL_PROGRAM("deep") " 4000", TEST_PERL);
	struct recorded cut =
		record("--frames lang -- %s" PERL_PROGRAM("deep") " 20000", TEST_PERL);

	assert_share(folded_select(whole.folded, "Here::spin"),
		     "^[^;]*;<main> [^;]*(;main::descend)+;Here::spin", 0.9);
	ck_assert_int_eq(recorded_stat(&whole, "truncated"), 0);
	assert_share(folded_select(cut.folded, "Here::spin"),
		     "^[^;]*;\\[truncated\\];main::descend;", 0.9);
}
END_TEST

START_TEST(perltidy_is_whole_and_named)
{
	struct recorded real = record_perltidy("-F 999");

	assert_whole(&real, 0.99);
	ck_assert_int_le(recorded_stat(&real, "unnamed_frames") * 1000,
			 recorded_stat(&real, "language_frames"));
	assert_share(real.folded, ";<main> [^;]*;Perl::Tidy::perltidy;", 0.7);
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_test(tests, stacks_equal_callers);
	tcase_add_test(tests, nested_begin_blocks_keep_their_own_files);
	tcase_add_test(tests, shares_match_the_programs_own_clock);
	tcase_add_test(tests, anonymous_subs_are_told_apart_by_their_lines);
	tcase_add_test(tests, lines_belong_to_their_subs);
	tcase_add_test(tests, a_sub_whose_context_is_half_filled_in_has_its_own_line);
	tcase_add_test(tests, xs_subs_are_named_and_in_call_order);
	tcase_add_test(tests, each_thread_shows_its_own_interpreter);
	tcase_add_test(tests, reused_code_never_has_another_name);
	tcase_add_test(tests, deep_stacks_are_whole_up_to_the_limit);
	tcase_add_test(tests, perltidy_is_whole_and_named);
}
