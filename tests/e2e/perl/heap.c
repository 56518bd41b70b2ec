/* `wholestack heap` on a Perl whose objects are known. */
#include <signal.h>

#include "support/runtime/perl.h"

#define PLANTED(class) ";\\[live Planted::" class "\\]$"

struct planted {
	const char *class_name;
	int count;
	/* What the stack has between the process and the leaf. */
	const char *holders;
};

static struct child start(const char *library, const char *job)
{
	struct child child =
		child_start("%s" PERL_PROGRAM("heap") " %s %s", TEST_PERL, library, job);

	assert_contains(child_read_line(&child), "ready");
	return child;
}

static const char *snapshot(const struct child *child, const char *options)
{
	return run_ok(WHOLESTACK " heap -p %d %s", child->pid, options).out;
}

static void assert_planted(const char *folded, const struct planted *planted, size_t count)
{
	for (const struct planted *at = planted; at < planted + count; at++) {
		g_autofree char *anywhere = g_strdup_printf(PLANTED("%s"), at->class_name);
		g_autofree char *held = g_strdup_printf("^[^;]*;%s%s", at->holders, anywhere);

		ck_assert_msg(folded_sum(folded, held) == at->count &&
				      folded_sum(folded, anywhere) == at->count,
			      "not %d of /%s/ in: %.2000s", at->count, held,
			      folded_select(folded, anywhere));
	}
}

START_TEST(planted_objects_are_counted_under_their_holders)
{
	static const struct planted planted[] = {
		{ "InPackage", 100, "%Shop::SESSIONS;HASH" },
		{ "InLexical", 200, "%cache \\(programs/perl/heap.pl\\);HASH" },
		{ "InField", 300, "\\$Shop::OWNER;Shop::Owner;\\{cart\\};ARRAY" },
		{ "InClosure", 400, "\\$Shop::CALLBACK;CODE;Shop::__ANON__@34;@captured;ARRAY" },
		{ "InState", 450, "&Shop::remember;CODE;@seen;ARRAY" },
		{ "InRing", 500, "\\$Shop::RING(;Planted::InRing;\\{next\\})?" },
		{ "InTie", 110, "%Shop::TIED;HASH;\\[tied\\];Tie::StdHash" },
		{ "InMagic", 120, "\\$Shop::MAGICAL;HASH;\\[magic\\];ARRAY" },
		{ "InSaved", 130, "\\[thread main\\];\\[saved by local\\];ARRAY" },
		{ "InLocal", 1100, "\\[thread main\\];Shop::serve;@pending;ARRAY" },
		{ "UnderData", 900, "\\$Shop::ACCOUNTS;Shop::Accounts;ARRAY" },
		{ "AlsoWeak", 710, "@Shop::STRONG;ARRAY" },
		{ "Weakened", 0, "" },
		{ "Leaked", 600, "\\[unreachable cycle\\].*" },
		{ "WeaklySeen", 610, "\\[unreachable cycle\\].*" },
		{ "InLeakedClosure", 620, "\\[unreachable cycle\\].*;@captured;ARRAY" },
		{ "InC", 800, "\\[holder unknown\\];ARRAY" },
		{ "RingInC", 810, "\\[holder unknown\\].*" },
	};
	static const struct planted fields[] = {
		{ "InOwnField", 140, "\\$Shop::BASKET;Shop::Basket;\\$gifts;ARRAY" },
		{ "InParentField", 150, "\\$Shop::BASKET;Shop::Basket;@items;ARRAY" },
	};
	struct child child = start(perl_native_library(), "list");
	const char *folded = snapshot(&child, "--value objects");

	assert_planted(folded, planted, G_N_ELEMENTS(planted));
	if (strcmp(perl_config("PERL_VERSION"), "38") >= 0)
		assert_planted(folded, fields, G_N_ELEMENTS(fields));
	assert_matches(snapshot(&child, "--lines"), ";%Shop::SESSIONS \\([^;]*heap.pl:16\\);");
	ck_assert_int_eq(child_finish(&child, 0), 0);
}
END_TEST

START_TEST(each_thread_has_its_own_values)
{
	static const struct planted planted[] = {
		{ "InThread", 1000, "\\[thread 1\\];Shop::work;@batch;ARRAY" },
		{ "InLocal", 1100, "\\[thread main\\];Shop::serve;@pending;ARRAY" },
	};

	if (!*perl_config("useithreads")) {
		fputs("Not run, as this Perl has no threads: the test of their heaps\n", stderr);
		return;
	}

	struct child child = start(perl_native_library(), "threads");
	const char *folded = snapshot(&child, "--value objects");

	assert_planted(folded, planted, G_N_ELEMENTS(planted));
	ck_assert_int_eq(folded_sum(folded, "^[^;]*;%Shop::SESSIONS;HASH" PLANTED("InPackage")),
			 100);
	ck_assert_int_eq(folded_sum(folded, "^[^;]*;\\[thread 1\\];%Shop::SESSIONS;HASH" PLANTED(
						    "InPackage")),
			 100);
	folded = snapshot(&child, "");
	assert_between(folded_sum(folded, "^[^;]*;\\$Shop::LIST;"), 1e6, 1.1e6,
		       folded_select(folded, "LIST|shared by"));
}
END_TEST

START_TEST(totals_agree_with_a_walk_inside_perl)
{
	const char *list = scratch_path("values");
	g_autofree char *job = g_strconcat("list ", list, NULL);
	struct child child = start(perl_native_library(), job);
	const char *folded = snapshot(&child, "--value objects");
	g_auto(GStrv) rows = g_strsplit(run_ok("sort %s | uniq -c", list).out, "\n", 0);
	int64_t total = 0;

	for (char **row = rows; *row && **row; row++) {
		char *class_name;
		int64_t count = g_ascii_strtoll(*row, &class_name, 10);
		g_autofree char *leaf = g_strdup_printf(";\\[live %s\\]$", class_name + 1);

		assert_between(folded_sum(folded, leaf), count, count, leaf);
		total += count;
	}
	ck_assert_int_gt(total, 20000);
	ck_assert_int_eq(folded_sum(folded, "(?<!\\[live compiled code\\])$"), total);
}
END_TEST

START_TEST(buffers_are_counted_once_and_never_shown)
{
	struct child child = start(perl_native_library(), "list");
	const char *folded = snapshot(&child, ""), *saved = scratch_path("heap.pb.gz");

	assert_between(folded_sum(folded, "^[^;]*;@Shop::TEXTS;"), 1e7, 1.3e7, "");
	assert_between(folded_sum(folded, "^[^;]*;@Shop::COPIES;"), 1e6, 1.3e6, "");
	run_ok(WHOLESTACK " heap -p %d -o %s", child.pid, saved);
	assert_contains(run_ok("gzip -dc %s | strings", saved).out, "Shop::Accounts");
	ck_assert_str_eq(run("gzip -dc %s | grep -aE 'confidential|(user|page)[0-9]'", saved).out,
			 "");
	ck_assert_ptr_null(strstr(folded, "confidential"));
}
END_TEST

/* Constants, patterns, method caches and the like are neither leaked nor held by C. */
START_TEST(a_real_program_s_values_have_holders)
{
	run_ok("ln -sfn /usr/share/perl5/Perl %s", scratch_path("Perl"));

	struct child child = child_start(
		"%s -I$(dirname %s) -MPerl::Tidy -e '$| = 1; Perl::Tidy::perltidy(argv => q{-npro}, "
		"source => q{tests/programs/perl/heap.pl}, destination => \\my $out, "
		"postfilter => sub { print qq{ready\\n}; <STDIN>; shift })'",
		TEST_PERL, scratch_path("Perl"));

	assert_contains(child_read_line(&child), "ready");

	const char *folded = snapshot(&child, "");
	const char *unheld = "^[^;]*;\\[(holder unknown|unreachable cycle)\\]";

	ck_assert_msg(folded_share(folded, unheld) < 0.01, "%.3000s",
		      folded_select(folded, unheld));
	assert_share(folded, "^[^;]*;([$@%&*]|\\[thread main\\];[A-Za-z])", 0.8);
	child_finish(&child, SIGKILL);
}
END_TEST

START_TEST(a_scribbled_heap_gives_a_profile_or_an_error)
{
	const char *library = perl_native_library();
	int profiles = 0;

	for (int seed = 0, count = 10; seed < 6; seed++, count *= 4) {
		g_autofree char *job = g_strdup_printf("scribble %d %d", seed, count);
		struct child child = start(library, job);
		struct run result = run(WHOLESTACK " heap -p %d", child.pid);

		if (result.status)
			assert_contains(result.err, "cannot read the heap of process");
		else
			assert_contains(result.out, "[live SCALAR]");
		ck_assert_int_le(result.status, 1);
		ck_assert(g_utf8_validate(result.out, -1, NULL));
		profiles += !result.status;
		ck_assert_int_eq(child_finish(&child, 0), 0);
	}
	ck_assert_int_gt(profiles, 0);
}
END_TEST

START_TEST(the_table_agrees_with_the_headers)
{
	const char *row =
		run_ok("user/runtime/perl/layout.sh %s/CORE heap", perl_config("archlibexp")).out;

	assert_contains(row, ".op_freed = ");
	assert_contains(read_file("user/runtime/perl/heap/offsets.inc"), row);
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_test(tests, planted_objects_are_counted_under_their_holders);
	tcase_add_test(tests, each_thread_has_its_own_values);
	tcase_add_test(tests, totals_agree_with_a_walk_inside_perl);
	tcase_add_test(tests, buffers_are_counted_once_and_never_shown);
	tcase_add_test(tests, a_real_program_s_values_have_holders);
	tcase_add_test(tests, a_scribbled_heap_gives_a_profile_or_an_error);
	tcase_add_test(tests, the_table_agrees_with_the_headers);
}
