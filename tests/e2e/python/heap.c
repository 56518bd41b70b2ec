/* `wholestack heap` on Python: planted objects, Python's own counts, and heaps that misbehave. */
#include <signal.h>

#include "support/runtime/python.h"
#include "support/runtime/scribble.h"

struct planted {
	struct child python;
	/* What it printed before it was ready. */
	const char *said;
};

static struct planted plant(const char *interpreter, const char *program)
{
	struct child python =
		child_start("%s -B -W ignore " PYTHON_PROGRAM("heap/%s"), interpreter, program);
	g_autoptr(GString) said = g_string_new(NULL);

	for (const char *line; !g_str_equal(line = child_read_line(&python), "ready");)
		g_string_append_printf(said, "%s\n", line);
	return (struct planted){ python, g_intern_string(said->str) };
}

static struct run snapshot(const struct planted *planted, const char *options)
{
	return run_ok(WHOLESTACK " heap -p %d %s", planted->python.pid, options);
}

/* All objects of the class are under holders that match, and there are so many. */
static void assert_held(const char *folded, const char *holders, const char *class, int64_t count)
{
	g_autofree char *leaf = g_strdup_printf(";\\[live %s\\]$", class);
	g_autofree char *start = g_strdup_printf("^[^;]*;%s;", holders);
	const char *lines = folded_select(folded, leaf);

	ck_assert_msg(folded_sum(lines, "") == count && folded_sum(lines, start) == count,
		      "not %d of %s under %s: %s", (int)count, class, holders, lines);
}

static const struct {
	const char *holders, *class;
	int count;
} places[] = {
	{ "shop.SESSIONS;dict", "Session", 3000 },
	{ "shop.SESSIONS;dict;shop.Session;cart;list", "Item", 6000 },
	{ "shop.Cart.cache;list", "InClass", 101 },
	{ "shop.COUNTER;[^;]*<lambda>;captured;list", "InClosure", 102 },
	{ "shop.remember;remember;memo;list", "InDefault", 103 },
	{ "shop.remember;extra;list", "InKeyword", 104 },
	{ "shop.cached;functools._lru_cache_wrapper", "InCache", 105 },
	{ "shop.PRODUCER;generator;produce;pending;list", "InGenerator", 106 },
	{ "shop.PRODUCER;generator", "InLoop", 107 },
	{ "shop.HANDLER;coroutine;handle;body;list", "InCoroutine", 108 },
	{ "shop.ERROR;ValueError;__traceback__;traceback;.*fail;culprit;list", "InTraceback", 109 },
	{ "shop.VIEWED;shop.Node;following;list", "InDict", 110 },
	{ "shop.VIEWED;shop.Node;list", "UnderData", 222 },
	{ "shop.SLOTTED;shop.Slotted;first;list", "InSlot", 112 },
	{ "shop.BAG;shop.Bag;label;list", "InBag", 113 },
	{ "shop.QUEUE;_queue.SimpleQueue", "InQueue", 114 },
	{ "shop.CONTEXT;[^;]*Context;request;list", "InContext", 115 },
	{ "shop.PARTIAL;functools.partial;args;tuple;list", "InPartial", 116 },
	{ "shop.RECENT;collections.deque", "InDeque", 217 },
	{ "shop.UNIQUE;set", "InSet", 118 },
	{ "shop.ORDERED;collections.OrderedDict", "InOrdered", 119 },
	{ "shop.LOCAL;_thread._local;basket;list", "InLocal", 120 },
	{ "\\[thread worker\\];work;batch;list", "InFrame", 121 },
	{ "\\[unreachable cycle\\]", "InCycle", 122 },
	{ "\\[holder unknown\\];list", "InC", 123 },
	{ "", "Freed", 0 },
	{ "shop.RING;shop.Node;following;(.*;)?list", "InRing", 125 },
};

START_TEST(planted_objects_are_counted_under_their_holders)
{
	static const char *const ways[][2] = { { "planted.py", "--value objects" },
					       { "planted.py freeze", "--value objects --pause" } };
	struct planted planted = plant(TEST_PYTHON, ways[_i][0]);
	struct run heap = snapshot(&planted, ways[_i][1]);

	for (size_t i = 0; i < G_N_ELEMENTS(places); i++) {
		g_autofree char *class = g_strconcat("shop.", places[i].class, NULL);

		assert_held(heap.out, places[i].holders, class, places[i].count);
	}
	ck_assert_int_eq(folded_sum(heap.out, ";shop.CHAIN;(.*;)?\\[live shop.Node\\]"), 5000);
	ck_assert_msg(!strstr(heap.err, "could not be followed"), "%s", heap.err);
}
END_TEST

/* Goes through the lines "WHAT NAME VALUE" that the program printed. */
static bool next_fact(const char **said, const char *what, char name[64], int64_t *value)
{
	*said = strstr(*said, what);
	if (!*said)
		return false;
	*said += strlen(what);
	ck_assert_int_eq(sscanf(*said, "%63s", name), 1);
	*value = g_ascii_strtoll(*said + strlen(name), NULL, 10);
	return true;
}

START_TEST(totals_by_class_are_those_of_the_collector)
{
	struct planted planted = plant(TEST_PYTHON, "planted.py count");
	const char *folded = snapshot(&planted, "--value objects").out;
	int classes = 0;
	char name[64];

	for (int64_t count; next_fact(&planted.said, "count ", name, &count); classes++) {
		g_autofree char *leaf = g_strdup_printf(";\\[live %s\\]$", name);

		assert_between(folded_sum(folded, leaf), count * 0.99, count * 1.01, name);
	}
	ck_assert_int_ge(classes, 10);
}
END_TEST

START_TEST(sizes_are_those_of_getsizeof)
{
	struct planted planted = plant(TEST_PYTHON, "planted.py");
	const char *folded = snapshot(&planted, "").out;
	int sizes = 0;
	char name[64];

	/* From 3.15 a bytearray's buffer is an object, with a header. */
	for (int64_t size; next_fact(&planted.said, "size ", name, &size); sizes++) {
		g_autofree char *stack = g_strdup_printf("^[^;]*;shop.%s;\\[live [^;]*$", name);

		assert_between(folded_sum(folded, stack), size, size + 64, name);
	}
	ck_assert_int_ge(sizes, 10);
	assert_between(folded_sum(folded, ";shop.STREAM;"), 100000, 130000, "BytesIO");
	assert_between(folded_sum(folded, ";shop.TEXT_STREAM;"), 100000, 130000, "StringIO");
	assert_share(folded, "^[^;]*;(?!\\[holder unknown|\\[several holders)", 0.95);
}
END_TEST

START_TEST(variables_have_their_files_and_no_data_is_shown)
{
	struct planted planted = plant(TEST_PYTHON, "planted.py");
	const char *saved = scratch_path("heap.pb.gz");
	g_autofree char *options = g_strdup_printf("-o %s", saved);

	snapshot(&planted, options);
	assert_matches(run_ok(WHOLESTACK " report --lines -f folded %s", saved).out,
		       ";shop.SESSIONS \\([^;]*shop.py");
	ck_assert_str_eq(run("gzip -dc %s | grep -ac -e shop.SESSIONS", saved).out, "1\n");
	ck_assert_str_eq(run("gzip -dc %s | grep -ac -e secret_ -e aaaaaaaa", saved).out, "0\n");
}
END_TEST

START_TEST(an_array_of_numpy_has_the_data_that_it_owns)
{
	struct planted planted = plant(TEST_PYTHON, "arrays.py");
	const char *folded = snapshot(&planted, "").out;

	assert_between(folded_sum(folded, ";__main__.MATRIX;"), 4000000, 4000500, "MATRIX");
	assert_between(folded_sum(folded, ";__main__.COLUMNS;"), 600000, 600500, "COLUMNS");
	assert_between(folded_sum(folded, ";__main__.VIEW;"), 1600000, 1600500, "VIEW");
	assert_held(snapshot(&planted, "--value objects").out, "__main__.OBJECTS;numpy.ndarray",
		    "__main__.Cell", 77);
}
END_TEST

/* A child that lives long enough is read too, and has a copy of the same objects. */
START_TEST(a_program_that_collects_and_forks_keeps_what_was_planted)
{
	struct planted planted = plant(TEST_PYTHON, "churns.py");
	const char *folded = snapshot(&planted, "--value objects").out;
	int64_t sessions = folded_sum(folded, ";shop.SESSIONS;dict;\\[live shop.Session\\]");

	ck_assert_msg(sessions && sessions % 3000 == 0, "%s",
		      folded_select(folded, "live shop.Session"));
	ck_assert_int_eq(folded_sum(folded, ";cart;list;\\[live shop.Item\\]"), 2 * sessions);
	child_finish(&planted.python, SIGKILL);
}
END_TEST

START_TEST(a_scribbled_heap_gives_a_result_or_an_error)
{
	struct planted planted = plant(TEST_PYTHON, "planted.py");

	assert_heap_reads_when_scribbled(&planted.python, _i);
}
END_TEST

START_TEST(the_table_has_the_row_that_the_headers_give)
{
	const char *row = run_ok("%s user/runtime/python/heap/offsets.py", TEST_PYTHON).out;

	assert_contains(row, ".dict_keys = ");
	assert_contains(read_file("user/runtime/python/heap/offsets.inc"), row);
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_loop_test(tests, planted_objects_are_counted_under_their_holders, 0, 2);
	tcase_add_test(tests, totals_by_class_are_those_of_the_collector);
	tcase_add_test(tests, sizes_are_those_of_getsizeof);
	tcase_add_test(tests, variables_have_their_files_and_no_data_is_shown);
	tcase_add_test(tests, a_program_that_collects_and_forks_keeps_what_was_planted);
	tcase_add_loop_test(tests, a_scribbled_heap_gives_a_result_or_an_error, 0, 3);
	tcase_add_test(tests, the_table_has_the_row_that_the_headers_give);
	/* Only Debian's build has numpy. */
	if (!g_getenv("TEST_PYTHON"))
		tcase_add_test(tests, an_array_of_numpy_has_the_data_that_it_owns);
}
