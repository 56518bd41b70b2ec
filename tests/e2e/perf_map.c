/* Names of generated code, from perf map files. Each target has a /tmp and pids of its own. */
#include "support/runtime/node.h"

/* The program is opened first, as the checkout may itself be under /tmp. */
#define IN_OWN_TMP                                                                                 \
	"unshare --mount --pid --fork --kill-child sh -c "                                         \
	"'exec 9<\"$0\"; mount -t tmpfs none /tmp && exec /proc/self/fd/9 \"$@\"' "
#define TINY_JIT IN_OWN_TMP BUILT_PROGRAM("tiny_jit")

/* The samples in the generated code that this function called. */
static const char *called_by(const struct recorded *recorded, const char *caller)
{
	g_autofree char *pattern =
		g_strdup_printf(";%s;(?![^;]*(clock|\\+0x|_\\[k))[^;]*$", caller);

	return folded_select(recorded->folded, pattern);
}

static struct recorded record_orders(const char *orders)
{
	return record("-F 499 -- " TINY_JIT " %s", orders);
}

START_TEST(names_come_from_the_targets_own_tmp_and_pid)
{
	struct recorded jit = record_orders("'say=JS:*total shop.js:3:1' run=300");

	assert_share(called_by(&jit, "first_caller"), ";JS:\\*total shop.js:3:1$", 1);
	assert_whole(&jit, 0.95);
}
END_TEST

START_TEST(a_map_may_come_after_its_code)
{
	struct recorded jit = record_orders("run=300 say=late");

	assert_share(called_by(&jit, "first_caller"), ";late$", 1);
}
END_TEST

START_TEST(an_entry_that_was_replaced_before_the_recording_is_past)
{
	struct child jit = child_start(TINY_JIT " say=old say=new wait run=300");

	child_read_line(&jit);

	struct recorder recorder = recorder_start("-F 499 -p %d", jit.pid);

	fputs("\n", jit.in);
	ck_assert_int_eq(child_finish(&jit, 0), 0);

	struct recorded recorded = recorder_finish(&recorder, 0);

	assert_share(called_by(&recorded, "first_caller"), ";new$", 1);
}
END_TEST

START_TEST(a_replaced_entry_gives_no_wrong_name)
{
	const char *replacing = _i ? "anew say=new" : "say=new";
	g_autofree char *orders =
		g_strdup_printf("say=old run=200 'sh=sleep 0.6' %s other=1200", replacing);
	struct recorded jit = record_orders(orders);

	assert_share(called_by(&jit, "first_caller"), ";(old|\\[unknown\\])$", 1);
	assert_share(called_by(&jit, "other_caller"), ";(new|\\[unknown\\])$", 1);
	assert_contains(jit.folded, ";first_caller;old ");
	assert_contains(jit.folded, ";other_caller;new ");
}
END_TEST

START_TEST(a_file_that_is_not_the_processs_own_is_refused)
{
	static const char *const cases[][2] = {
		{ "mkfifo $MAP", "not a regular file" },
		{ "echo $ENTRY planted >/tmp/other && ln -s other $MAP", "a link" },
		{ "echo $ENTRY planted >/tmp/other && ln /tmp/other $MAP", "a link" },
		{ "echo $ENTRY planted >$MAP && chown nobody $MAP", "another user" },
		{ "echo $ENTRY planted >$MAP && touch -d yesterday $MAP",
		  "older than the process" },
	};
	g_autofree char *orders = g_strdup_printf("'sh=%s' run=300", cases[_i][0]);
	struct recorded jit = record_orders(orders);

	assert_share(called_by(&jit, "first_caller"), ";\\[unknown\\]$", 1);
	assert_contains(jit.run.err, "/tmp/perf-1.map");
	assert_contains(jit.run.err, cases[_i][1]);
}
END_TEST

START_TEST(a_huge_map_is_read_from_its_end)
{
	struct child jit = child_start(TINY_JIT " 'sh=truncate -s 100G $MAP && echo >>$MAP' "
						"'say=<b>;\033[2J\xff' wait run=300");

	child_read_line(&jit);

	struct recorder recorder = recorder_start("-F 499 -p %d", jit.pid);

	fputs("\n", jit.in);
	ck_assert_int_eq(child_finish(&jit, 0), 0);

	struct recorded recorded = recorder_finish(&recorder, 0);

	ck_assert(g_utf8_validate(recorded.folded, -1, NULL));
	assert_share(called_by(&recorded, "first_caller"), ";<b>[^;]*\\\\x1b\\[2J[^;]*$", 1);
	ck_assert_int_lt(recorded_stat(&recorded, "profiler_max_rss_bytes"), 200 << 20);
}
END_TEST

START_TEST(node_functions_have_names)
{
	const char *script = scratch_path("hot.js");

	write_file(script, "function inner(n) { return n < 2 ? n : inner(n - 1) + inner(n - 2); }\n"
			   "function outer() { return inner(27); }\n"
			   "while (process.cpuUsage().user < 1.5e6) outer();\n");

	/* A V8 that is not known is like any other JIT. It also leaves a log in its folder. */
	struct recorded node =
		record("-- unshare --mount sh -c 'exec <%s 3<%s; mount -t tmpfs none /tmp && "
		       "cd /tmp && exec %s --perf-basic-prof -'",
		       script, unknown_v8(), node_from_descriptor());

	assert_share(node.folded, ";[A-Za-z]+:[*^]inner [^;]*:1:15", 0.6);
}
END_TEST

static const char *const memories[] = { "shared anonymous", "private zero", "shared zero",
					"private memfd", "shared memfd" };

START_TEST(code_may_be_in_memory_that_has_a_file)
{
	g_setenv("CODE_IN", memories[_i], true);

	struct recorded jit = record_orders("say=made run=300");

	assert_share(called_by(&jit, "first_caller"), ";made$", 1);
	assert_share(jit.folded, ";main;.*first_caller;made$", 0.8);
}
END_TEST

START_TEST(code_with_no_name_is_not_whole_and_the_warning_says_why)
{
	struct recorded jit = record_orders("run=300");

	ck_assert_int_eq(recorded_stat(&jit, "unnamed"),
			 folded_sum(jit.folded, ";\\[unknown\\](;|$)"));
	ck_assert_double_lt(recorded_whole(&jit), 0.2);
	assert_contains(jit.run.err, "that no perf map names");
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_loop_test(tests, code_may_be_in_memory_that_has_a_file, 0,
			    G_N_ELEMENTS(memories));
	tcase_add_test(tests, code_with_no_name_is_not_whole_and_the_warning_says_why);
	tcase_add_test(tests, names_come_from_the_targets_own_tmp_and_pid);
	tcase_add_test(tests, a_map_may_come_after_its_code);
	tcase_add_test(tests, an_entry_that_was_replaced_before_the_recording_is_past);
	tcase_add_loop_test(tests, a_replaced_entry_gives_no_wrong_name, 0, 2);
	tcase_add_loop_test(tests, a_file_that_is_not_the_processs_own_is_refused, 0, 5);
	tcase_add_test(tests, a_huge_map_is_read_from_its_end);
	tcase_add_test(tests, node_functions_have_names);
}
