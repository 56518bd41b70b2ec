/* --timeline and the trace format, on real recordings. */
#include <json.h>
#include <math.h>

#include "support/runtime/ruby.h"
#include "support/waits.h"

/* A line for each box: its thread's name, its own, and its microseconds. Boxes must nest. */
static const char *read_trace(const char *path)
{
	json_object *root = json_object_from_file(path);
	json_object *events = json_object_object_get(root, "traceEvents");
	g_autoptr(GArray) ends = g_array_new(FALSE, FALSE, sizeof(int64_t));
	GString *lines = g_string_new(NULL);
	const char *thread = NULL;

	ck_assert_msg(events, "%s", json_util_get_last_err());
	for (size_t i = 0; i < json_object_array_length(events); i++) {
		json_object *event = json_object_array_get_idx(events, i), *name;

		if (json_pointer_get(event, "/args/name", &name) == 0) {
			thread = json_object_get_string(name);
			g_array_set_size(ends, 0);
			continue;
		}

		int64_t start =
			llround(1000 * json_object_get_double(json_object_object_get(event, "ts")));
		int64_t end = start + llround(1000 * json_object_get_double(
							     json_object_object_get(event, "dur")));

		while (ends->len && g_array_index(ends, int64_t, ends->len - 1) <= start)
			g_array_set_size(ends, ends->len - 1);
		ck_assert(!ends->len || end <= g_array_index(ends, int64_t, ends->len - 1));
		g_string_append_printf(
			lines, "%s;%s;%s %ld\n", thread,
			g_str_has_suffix(thread, ": state") ? "state" : "frame",
			json_object_get_string(json_object_object_get(event, "name")),
			(end - start + 500) / 1000);
		g_array_append_val(ends, end);
	}
	json_object_put(root);
	return g_string_free(lines, FALSE);
}

START_TEST(the_tracks_agree_with_the_totals_and_are_saved)
{
	const char *trace = scratch_path("a.trace.json"), *threads = scratch_path("a.threads.txt");
	struct recorded wall =
		record("-e wall -F 997 --threads -o %s -o %s -- %s --disable-gems " RUBY_PROGRAM(
			       "gvl") " 1",
		       trace, threads, TEST_RUBY);
	const char *boxes = read_trace(trace);

	assert_near(folded_sum(boxes, "^busy \\d+: state;state;gvl wait$"),
		    folded_sum(wall.folded, "^ruby;busy;.*\\[gvl wait\\]$"), 0.1, boxes);
	assert_near(folded_sum(boxes, "^sleepy \\d+: state;state;sleep$"),
		    folded_sum(wall.folded, "^ruby;sleepy;.*\\[sleep\\]$"), 0.01, boxes);
	assert_near(folded_sum(boxes, ";state;"), folded_sum(wall.folded, ""), 0.01, boxes);
	assert_near(folded_sum(boxes, ";frame;Object#busy$"),
		    folded_sum(wall.folded, ";Object#busy\\b"), 0.1, boxes);
	run_ok(WHOLESTACK " report %s -f trace | cmp - %s", wall.saved, trace);
	run_ok(WHOLESTACK " report %s -f threads | cmp - %s", wall.saved, threads);
	assert_matches(read_file(threads),
		       "( +[0-9.]+){7} +1( +[0-9]+){3} +1  sleepy/\\d+ of ruby/\\d+$");
}
END_TEST

START_TEST(cpu_keeps_its_samples_and_shows_collections_and_waits)
{
	const char *trace = scratch_path("a.trace.json");
	struct recorded cpu = record(
		"-F 999 -o %s -- %s --disable-gems -r./" RUBY_PROGRAM(
			"clock") " -e "
				 "'sleep 0.3; stop = cpu_time + 0.4; GC.start while cpu_time < stop'",
		trace, TEST_RUBY);
	const char *boxes = read_trace(trace);

	ck_assert_int_eq(folded_sum(cpu.folded, ""), recorded_stat(&cpu, "samples"));
	assert_near(folded_sum(cpu.folded, ";GC\\.start;"), 0.4 * 999, 0.25, cpu.folded);
	ck_assert_str_eq(folded_select(cpu.folded, "\\[(sleep|runnable|not sampled)\\]"), "");
	assert_near(folded_sum(boxes, ";state;gc$"), 400000, 0.25, cpu.folded);
	assert_near(folded_sum(boxes, ";state;sleep$"), 300000, 0.1, boxes);
}
END_TEST

START_TEST(a_call_is_one_box_through_its_waits)
{
	const char *trace = scratch_path("a.trace.json");

	record("-e %s -F 999 -o %s -- %s --disable-gems -e "
	       "'def job = 100.times { 20000.times {}; sleep 0.0005 }; job'",
	       _i ? "cpu" : "wall", trace, TEST_RUBY);

	const char *boxes = read_trace(trace);
	g_auto(GStrv) calls =
		g_strsplit(folded_select(boxes, ";frame;Object#job$"), "Object#job", 0);

	/* It has 100 waits. A stall of the machine, or a walk that failed, may still cut it. */
	assert_between(g_strv_length(calls) - 1, 1, 4, boxes);
	ck_assert_int_ge(folded_sum(boxes, ";frame;Object#job$"), 50 * 500);
}
END_TEST

START_TEST(what_has_no_timeline_says_so)
{
	struct run saved = run(WHOLESTACK " report tests/data/shop-format-1.pb.gz -f trace");
	struct run probe = run(WHOLESTACK " record -e usdt:ruby:raise --timeline -- true");

	ck_assert_int_eq(saved.status, 1);
	assert_contains(saved.err, "record it with --timeline");
	ck_assert_int_eq(probe.status, 2);
	assert_contains(probe.err, "cannot keep a timeline");
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_test(tests, the_tracks_agree_with_the_totals_and_are_saved);
	tcase_add_test(tests, cpu_keeps_its_samples_and_shows_collections_and_waits);
	tcase_add_loop_test(tests, a_call_is_one_box_through_its_waits, 0, 2);
	tcase_add_test(tests, what_has_no_timeline_says_so);
}
