/* JavaScript frames, held against what V8 itself says of its stacks and what the clock says. */
#include <fcntl.h>

#include "runtime/runtime.h"
#include "support/runtime/node.h"
#include "support/runtime/ruby.h"

#define LINES "-F 1999 --frames lang --lines"

START_TEST(stacks_equal_v8s_own_traces)
{
	struct recorded places = record_node(LINES, node_flags(_i), "places.js 0.5");
	const char *here = folded_select(places.folded, ";here ");

	assert_node_places(&places);
	assert_contains(here, ";größe𝒳 (");
	assert_matches(here, ";Shelf.count \\(.*places.js:");
	assert_matches(here,
		       "^[^;]*;\\(anonymous\\) \\(node:internal/main/run_main_module:\\d+\\)");
	ck_assert_int_eq(folded_sum(here, ";descend [^;]*_\\[j\\]") > 0, _i != TIER_INTERPRETER);
	ck_assert_int_eq(folded_sum(here, "_\\[i\\]") > 0, _i >= TIER_TURBOFAN);
	if (_i < TIER_TURBOFAN)
		assert_matches(here, ";round [^;]*;map [^;]*;\\(anonymous\\) [^;]*;target ");
}
END_TEST

START_TEST(a_deoptimised_frame_keeps_its_functions_and_lines)
{
	struct recorded places =
		record_node(LINES, node_flags(TIER_TURBOFAN), "places.js 0.3 deoptimise");

	assert_node_places(&places);
	assert_matches(places.folded, ";doomed [^;]*_\\[j\\];passOn [^;]*_\\[i\\];condemn ");
}
END_TEST

START_TEST(shares_match_the_programs_clock)
{
	static const char *const parts[] = { ";large", ";medium", ";small" };
	struct recorded split =
		record_node("-F 4999 --frames lang", node_flags(_i), "split.js 0.8");
	const char *measured = folded_select(split.folded, ";(large|medium|small)");
	char *next = (char *)split.run.out;
	double spent[3], total = 0;

	for (int i = 0; i < 3; i++)
		total += spent[i] = g_ascii_strtod(next, &next);
	ck_assert_int_ge(folded_sum(measured, ""), 2000);
	for (int i = 0; i < 3; i++)
		ck_assert_double_eq_tol(folded_share(measured, parts[i]), spent[i] / total,
					0.02 + split.stolen / 1e6 / total);
}
END_TEST

START_TEST(no_frame_is_lost_or_made_up_between_frames)
{
	struct recorded stress = record_node_ladder("-F 4999", _i, 0.6);

	assert_whole(&stress, 0.995);
}
END_TEST

START_TEST(names_are_right_after_functions_and_code_are_moved_and_freed)
{
	g_autofree char *flags =
		g_strconcat(node_flags(_i), " --stress-compaction --stress-flush-code", NULL);
	struct recorded churn = record_node("-F 4999 --frames lang", flags, "churn.js 0.8");
	const char *working = without_tiers(
		folded_select(folded_reject(churn.folded, MARKED), ";(run|work)[ABC]"));

	ck_assert_int_ge(strtol(churn.run.out, NULL, 10), 10);
	ck_assert_int_ge(folded_sum(working, ""), 20);
	assert_share(working, ";via(.);exercise;run\\1(;work\\1)?(;(?!run|work)|$)", 1);
	assert_whole(&churn, 0.99);
}
END_TEST

START_TEST(names_are_right_in_every_kind_of_string)
{
	static const char *const frames[] = {
		";café \\(latin.js:1\\)",
		";価格𝒳 \\(価格.js:3\\)",
		";магазин.shelves.countEverything \\(inferred.js:1\\)",
		";inCons \\(the-first-part-of-it-ザ・セカンド・パート・オブ・イット-and-the-third.js:1\\)",
		";inSlice \\(cut-from-a-longer-string.js:1\\)",
		";a.b.+</script> 7 \\(odd.js:1\\)",
		";(long){256}… \\(long.js:1\\)",
		";far \\(bundle.js:100001\\)",
		";inModule \\(data:text",
	};
	struct recorded names = record_node(LINES, "", "names.js 0.3");

	for (size_t i = 0; i < G_N_ELEMENTS(frames); i++)
		assert_matches(names.folded, frames[i]);
	ck_assert_int_eq(folded_sum(names.folded, ";far \\(bundle.js(?!:100001\\))"), 0);
}
END_TEST

START_TEST(other_engines_and_native_code_are_in_call_order)
{
	struct recorded engines = record_node("-F 1999", "", "engines.js 0.15");

	assert_node_engines(&engines);
	assert_share(folded_select(engines.folded, ";inWorker"), ";start_thread;", 0.98);
}
END_TEST

START_TEST(a_deep_stack_is_whole_or_marked)
{
	struct recorded deep =
		record_node("-F 499 --frames lang", "--stack-size=4000", "deep.js 0.1");

	assert_share(folded_select(deep.folded, ";fits;work"),
		     "^[^;]*;[^[].*(?<!fits)(;fits){1000};work", 0.9);
	assert_share(folded_select(deep.folded, ";tooDeep[^;]*;work"),
		     "^[^;]*;\\[truncated\\];tooDeep", 0.9);
}
END_TEST

/* V8 maps its builtins again from the file's path. Without one, as in many containers, it copies.
 */
START_TEST(a_deleted_program_has_its_names)
{
	const char *copy = copied_v8();

	node_command("", "");

	g_autofree char *command = g_strdup_printf(
		"sh -c 'exec 3<%s; rm %s; exec %s --allow-natives-syntax %s tests/programs/node/places.js 0.3'",
		copy, copy, node_from_descriptor(), node_flags(TIER_BASELINE));
	struct recorded places = record_until_done(LINES, command);

	assert_node_places(&places);
	assert_whole(&places, 0.98);
}
END_TEST

START_TEST(an_unknown_v8_is_native_code_with_one_warning)
{
	struct recorded unknown = record(
		"-F 499 --frames all -- sh -c 'exec 3<%s; exec %s -e \"(function work() { while (process.cpuUsage().user < 3e5); })()\"'",
		unknown_v8(), node_from_descriptor());
	const char *warning =
		strstr(unknown.run.err, "is profiled as native code: its v8dbg_TaggedSize is 4");

	ck_assert_msg(warning && !strstr(warning + 1, "is profiled as native"), "%s",
		      unknown.run.err);
	ck_assert_int_eq(recorded_stat(&unknown, "language_frames"), 0);
	assert_share(unknown.folded, ";node::Start;", 0.5);
}
END_TEST

START_TEST(another_version_of_v8_is_refused)
{
	int fd = open(altered_v8("_ZN2v88internal7Version6major_E", 99), O_RDONLY);
	g_autoptr(ElfFile) elf = elf_file_open(fd, NULL);
	g_autoptr(GError) error = NULL;

	ck_assert_ptr_null(runtime_examine(runtime_recognise(elf), elf, NULL, &error));
	assert_matches(error->message, "^V8 99\\.\\d+ is not that of Node.js 18, ");
}
END_TEST

START_TEST(short_processes_have_their_names)
{
	const char *script = scratch_path("parent.js");

	write_file(script,
		   "const work = '(function work() { for (let i = 0; i < 3e7; i++); })()';\n"
		   "for (let i = 0; i < 4; i++)\n"
		   "  require('child_process').execFileSync(process.execPath, ['-e', work]);\n");

	struct recorded brief = record("-F 999 --frames lang -- %s %s", TEST_NODE, script);

	ck_assert_int_ge(folded_sum(brief.folded, ";work"), 20);
	assert_share(folded_select(brief.folded, ";work"),
		     "^[^;]*;\\(anonymous\\) \\(node:internal/main/eval_string", 0.8);
}
END_TEST

void add_tests(TCase *tests)
{
	int tiers = node_tiers();

	tcase_add_loop_test(tests, stacks_equal_v8s_own_traces, 0, tiers);
	tcase_add_test(tests, a_deoptimised_frame_keeps_its_functions_and_lines);
	tcase_add_loop_test(tests, shares_match_the_programs_clock, 0, tiers);
	tcase_add_loop_test(tests, no_frame_is_lost_or_made_up_between_frames, 0, tiers);
	tcase_add_loop_test(tests, names_are_right_after_functions_and_code_are_moved_and_freed, 0,
			    tiers);
	tcase_add_test(tests, names_are_right_in_every_kind_of_string);
	tcase_add_test(tests, other_engines_and_native_code_are_in_call_order);
	tcase_add_test(tests, a_deep_stack_is_whole_or_marked);
	tcase_add_test(tests, a_deleted_program_has_its_names);
	tcase_add_test(tests, an_unknown_v8_is_native_code_with_one_warning);
	tcase_add_test(tests, another_version_of_v8_is_refused);
	tcase_add_test(tests, short_processes_have_their_names);
}
