/* Ruby's heap: planted objects under their holders, and targets that are busy or damaged. */
#include <signal.h>

#include "support/runtime/ruby.h"
#include "support/runtime/scribble.h"

#define HEAP_PROGRAM(name) "tests/programs/heap/ruby/" name ".rb"

struct planted {
	struct child ruby;
	/* "CLASS COUNT BYTES,..." as ObjectSpace has them. */
	const char *census;
};

struct holding {
	const char *holders, *class_name;
	int count;
};

static struct planted plant(void)
{
	struct planted planted = { child_start("%s " HEAP_PROGRAM("planted"), TEST_RUBY) };

	planted.census = child_read_line(&planted.ruby);
	ck_assert_str_eq(child_read_line(&planted.ruby), "ready");
	return planted;
}

/* Of a process at rest, so every reference must lead somewhere and nothing is warned of. */
static const char *snapshot(const struct child *ruby, const char *options)
{
	struct run heap = run_ok(WHOLESTACK " heap -p %d %s", ruby->pid, options);

	ck_assert_str_eq(heap.err, "");
	return heap.out;
}

static const char *of_class(const char *folded, const char *class_name)
{
	g_autofree char *pattern = g_strdup_printf(";\\[live %s\\]$", class_name);

	return folded_select(folded, pattern);
}

static void assert_held(const char *objects, const struct holding *holdings, size_t count)
{
	for (const struct holding *holding = holdings; holding < holdings + count; holding++) {
		g_autofree char *line = g_strdup_printf("\\A[^;]*;%s;\\[live \\w+\\] %d\n\\z",
							holding->holders, holding->count);

		assert_matches(of_class(objects, holding->class_name), line);
	}
}

START_TEST(planted_objects_are_under_their_holders)
{
	static const struct holding holdings[] = {
		{ "Shop::ITEMS;Array", "InConstant", 1001 },
		{ "Shop.@registry;Array", "InModuleVariable", 1002 },
		{ "Shop::Cart.@@all;Array", "InClassVariable", 1003 },
		{ "Shop::CART;Shop::Cart;@lines;Array", "InVariable", 1004 },
		{ "Shop::PAIR;Shop::Pair;right;Array", "InStruct", 1005 },
		{ "\\$kept;Array", "InGlobal", 1006 },
		{ "CALLBACK;Proc;captured;Array", "InClosure", 1007 },
		{ "RING;Ring;@load;Array", "InCycle", 1008 },
		{ "JOBS;Thread::Queue", "InQueue", 1009 },
		{ "Report;Class;rows;Proc;rows;Array", "InMethodBlock", 1010 },
		{ "Patched;Class;rows;Proc;rows;Array", "InPrepended", 1011 },
		{ "PAUSED;Fiber;Object#suspend;pending;Array", "InFiber", 1012 },
		{ "SHAPELESS;Shapeless;@late;Array", "InComplex", 1013 },
		{ "TAGGED;String;@tags;Array", "InGeneric", 1014 },
		{ "LONER;Object;@own;Array", "InSingleton", 1015 },
		{ "INDEX;Hash", "InKey", 1016 },
		{ "MEMBERS;Set(;@hash;Hash)?", "InSet", 1017 },
		{ "FALLBACK;Hash;Array", "InDefault", 1018 },
		{ "\\[finalizers\\];Proc;left;Array", "InFinalizer", 1019 },
		{ "\\[at_exit\\];Proc;left;Array", "InExitBlock", 1020 },
		{ "\\[thread worker\\];:cache;Array", "InFiberLocal", 1021 },
		{ "\\[thread worker\\];:pool;Array", "InThreadVariable", 1022 },
		{ "\\[thread worker\\];Object#work;batch;Array", "InFrame", 1023 },
		{ "\\[thread main\\];<main>;in_script;Array", "InScript", 1024 },
		{ "SHARED_ARRAYS;Array", "InShared", 100000 },
	};
	struct planted planted = plant();
	const char *objects =
		snapshot(&planted.ruby, _i ? "--value objects --pause" : "--value objects");

	assert_held(objects, holdings, G_N_ELEMENTS(holdings));
	ck_assert_str_eq(of_class(objects, "(Garbage|WeaklyHeld)"), "");
	ck_assert_int_eq(child_finish(&planted.ruby, 0), 0);
}
END_TEST

/* The census itself makes a few objects, so only classes with many are held to it. */
START_TEST(totals_agree_with_object_space)
{
	struct planted planted = plant();
	const char *objects = snapshot(&planted.ruby, "--value objects");
	const char *bytes = snapshot(&planted.ruby, "");
	g_auto(GStrv) rows = g_strsplit(planted.census, ",", 0);
	int compared = 0;

	for (char **row = rows; *row; row++) {
		g_auto(GStrv) fields = g_strsplit(*row, " ", 0);
		double count = g_ascii_strtod(fields[1], NULL),
		       size = g_ascii_strtod(fields[2], NULL);

		if (count < 300)
			continue;
		compared++;
		assert_between(folded_sum(of_class(objects, fields[0]), ""), 0.99 * count,
			       1.01 * count, *row);
		/* ObjectSpace charges a class with its caches of methods too. */
		if (!g_str_equal(fields[0], "Class"))
			assert_between(folded_sum(of_class(bytes, fields[0]), ""), 0.99 * size,
				       1.01 * size, *row);
	}
	ck_assert_int_ge(compared, 28);
	assert_between(folded_sum(bytes, ";SHARED_STRINGS;"), 2100000, 2110000, "50 of one buffer");
}
END_TEST

START_TEST(names_have_places_and_no_data)
{
	struct planted planted = plant();
	const char *saved = scratch_path("heap.pb.gz");

	run_ok(WHOLESTACK " heap -p %d -o %s", planted.ruby.pid, saved);

	const char *texts = run_ok("gunzip <%s | tr -cd '[:print:]'", saved).out;
	const char *line = run_ok("grep -n ' ITEMS =' " HEAP_PROGRAM("planted")).out;
	g_autofree char *place =
		g_strdup_printf(";Shop::ITEMS \\([^;]*planted.rb:%ld\\);", strtol(line, NULL, 10));

	assert_contains(texts, "Shop::PAYLOADS");
	ck_assert_ptr_null(strstr(texts, "planted-secret"));
	ck_assert_ptr_null(strstr(texts, ":0x"));
	assert_matches(of_class(run_ok(WHOLESTACK " report --lines %s", saved).out, "InConstant"),
		       place);
}
END_TEST

START_TEST(garbage_is_left_out_in_the_middle_of_a_sweep)
{
	struct child ruby = child_start("%s " HEAP_PROGRAM("half_swept"), TEST_RUBY);

	ck_assert_str_eq(child_read_line(&ruby), "sweeping");

	const char *objects = snapshot(&ruby, "--value objects");

	assert_held(objects, &(struct holding){ "KEPT;Array", "Kept", 50000 }, 1);
	ck_assert_str_eq(of_class(objects, "Garbage"), "");
}
END_TEST

/* Stale words in native memory can give a few of these a second holder. */
START_TEST(what_only_an_extension_holds_is_counted)
{
	static const struct holding holdings[] = {
		{ ";CHAIN;Chain;", "Linked", 1001 },
		{ ";\\[holder unknown\\];", "ByAddress", 1002 },
		{ ";\\[holder unknown\\];", "ForGood", 1003 },
	};
	struct child ruby =
		child_start("%s " HEAP_PROGRAM("extended") " %s", TEST_RUBY, scratch_path(""));

	ck_assert_str_eq(child_read_line(&ruby), "ready");

	const char *objects = snapshot(&ruby, "--value objects");

	for (size_t i = 0; i < G_N_ELEMENTS(holdings); i++) {
		const char *lines = of_class(objects, holdings[i].class_name);

		ck_assert_int_eq(folded_sum(lines, ""), holdings[i].count);
		assert_share(lines, holdings[i].holders, 0.98);
	}
}
END_TEST

/* Only a result that admits to doubt may be wrong. */
START_TEST(a_restless_target_gives_a_result_or_a_reason)
{
	static const char *const habits[] = { "collect", "compact", "fork", "prepend" };
	struct child ruby =
		child_start("%s " HEAP_PROGRAM("restless") " %s", TEST_RUBY, habits[_i]);

	ck_assert_str_eq(child_read_line(&ruby), "ready");

	struct run heap = run(WHOLESTACK " heap -p %d --value objects", ruby.pid);

	ck_assert_int_le(heap.status, 1);
	if (heap.status || strstr(heap.err, "collected garbage"))
		assert_matches(heap.err, "^wholestack: .*process [0-9]+");
	else
		ck_assert_int_ge(folded_sum(of_class(heap.out, "Kept"), ""), 20000);
	ck_assert_int_eq(child_finish(&ruby, SIGKILL), 128 + SIGKILL);
}
END_TEST

START_TEST(a_scribbled_heap_gives_a_result_or_a_reason)
{
	struct planted planted = plant();

	assert_heap_reads_when_scribbled(&planted.ruby, _i);
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_loop_test(tests, planted_objects_are_under_their_holders, 0, 2);
	tcase_add_test(tests, totals_agree_with_object_space);
	tcase_add_test(tests, names_have_places_and_no_data);
	tcase_add_test(tests, garbage_is_left_out_in_the_middle_of_a_sweep);
	tcase_add_test(tests, what_only_an_extension_holds_is_counted);
	tcase_add_loop_test(tests, a_restless_target_gives_a_result_or_a_reason, 0, 4);
	tcase_add_loop_test(tests, a_scribbled_heap_gives_a_result_or_a_reason, 0, 3);
}
