/* Python's frames, recorded through BPF, against what Python itself says. */
#include <math.h>

#include "support/runtime/python.h"

/* Before 3.11 a name has no class. */
#define CLASS(name) "(" name "\\.)?"

static void assert_near(double share, double measured)
{
	ck_assert_msg(fabs(share - measured) <= 0.04, "recorded %.3f, but Python measured %.3f",
		      share, measured);
}

static void build_extension(void)
{
	const char *path = scratch_path("extension.so");

	run_ok("cc -O2 -fno-optimize-sibling-calls -fno-inline -shared -fPIC %s -o %s",
	       PYTHON_PROGRAM("extension.c"), path);
	g_setenv("TEST_EXTENSION", path, TRUE);
}

static const char *ask_python(const char *expression)
{
	return run_ok("%s -c 'import sys, sysconfig; print(%s, end=\"\")'", TEST_PYTHON, expression)
		.out;
}

START_TEST(stacks_equal_tracebacks)
{
	assert_python_places(TEST_PYTHON, 997);
}
END_TEST

START_TEST(stacks_equal_tracebacks_in_libpython)
{
	const char *home = ask_python("sys.base_prefix");
	g_autofree char *interpreter =
		g_strdup_printf("env PYTHONHOME=%s %s", home, scratch_path("embedder"));

	run_ok("cc -no-pie -fno-pie %s -L%s/lib -Wl,-rpath,%s/lib -lpython%s -o %s",
	       PYTHON_PROGRAM("embedder.c"), home, home,
	       ask_python("sysconfig.get_config_var(\"LDVERSION\")"), scratch_path("embedder"));
	assert_contains(run_ok("readelf -rW %s | grep COPY", scratch_path("embedder")).out,
			"PyCode_Type");
	assert_python_places(interpreter, 997);
}
END_TEST

START_TEST(each_thread_gets_its_own_time)
{
	static const char *const functions[] = { ";short", ";long", ";without_gil" };
	struct recorded split =
		record_python("-F 1999 --frames lang", TEST_PYTHON, PYTHON_PROGRAM("split.py"));
	const char *workers = folded_select(split.folded, ";measure;(short|long|without_gil)");
	char *measured = (char *)split.run.out;

	assert_whole(&split, 0.99);
	for (size_t i = 0; i < G_N_ELEMENTS(functions); i++)
		assert_near(folded_share(workers, functions[i]), strtod(measured, &measured));

	/* Only the thread that let go of the GIL is in that library. */
	const char *mixed = run_ok(WHOLESTACK " report %s -f folded -o -", split.saved).out;

	assert_share(folded_select(mixed, ";(EVP_DigestUpdate|SHA256_Update)"), ";without_gil;", 1);
}
END_TEST

START_TEST(only_the_collecting_thread_is_in_gc)
{
	struct recorded gc =
		record_python("-F 1999 --frames lang", TEST_PYTHON, PYTHON_PROGRAM("garbage.py"));

	assert_near(folded_share(folded_select(gc.folded, ";churn"), "\\[gc\\]"),
		    strtod(gc.run.out, NULL));
	assert_share(folded_select(gc.folded, "__del__;spin"),
		     ";finalize;\\[gc\\];" CLASS("Slow") "__del__;spin$", 1);
	assert_share(folded_select(gc.folded, ";bystander;spin"), "^[^[]*$", 1);
}
END_TEST

START_TEST(native_frames_are_in_call_order)
{
	build_extension();

	struct recorded mixed = record_python("-F 997", TEST_PYTHON, PYTHON_PROGRAM("calls_c.py"));
	const char *burning = folded_select(mixed.folded, ";extension_burn");

	assert_whole(&mixed, 0.99);
	assert_share(burning,
		     ";<module> [^;]*;outer;.*;ffi_call;.*;extension_call;middle;.*;ffi_call;.*"
		     ";extension_call;inner;.*;ffi_call;.*;extension_burn",
		     1);
	ck_assert_int_eq(folded_sum(burning, "_PyEval_EvalFrameDefault"), 0);
	assert_share(folded_select(mixed.folded, ";guest"),
		     ";host;.*;extension_run_in_subinterpreter;<module> \\(<string>\\);guest", 1);

	/* With nothing hidden, a function comes right after the call of the loop that runs it. */
	const char *all =
		run_ok(WHOLESTACK " report %s --frames all -f folded -o -", mixed.saved).out;

	assert_share(folded_select(all, ";extension_burn"),
		     ";extension_call;.*(_PyEval_EvalFrameDefault[^;]*|\\+0x[0-9a-f]+);inner;", 1);
}
END_TEST

START_TEST(reused_code_never_has_a_former_name)
{
	static const char *const kinds[] = { ";name_%d ", "_name_%d ", "\\(file_%d.py",
					     ";line \\(<made>:1%d\\)" };
	struct recorded reuse = record_python("-F 1999 --frames lang --lines", TEST_PYTHON,
					      PYTHON_PROGRAM("reuse.py"));

	ck_assert_int_gt(strtol(reuse.run.out, NULL, 10), 0);
	for (size_t kind = 0; kind < G_N_ELEMENTS(kinds); kind++) {
		for (int n = 1; n <= 3; n++) {
			/* The line of mark_1's call is 12. */
			g_autofree char *made = g_strdup_printf(kinds[kind], n + (kind == 3));
			g_autofree char *own = g_strdup_printf(";mark_%d ", n);

			assert_share(folded_select(folded_select(reuse.folded, ";mark_"), made),
				     own, 1);
		}
	}
}
END_TEST

START_TEST(frames_that_come_and_go_make_only_possible_stacks)
{
	struct recorded restless =
		record_python("-F 4999 --frames lang", TEST_PYTHON, PYTHON_PROGRAM("restless.py"));

	/* 3.12 unlinks a generator that yields before it leaves it: up to 1% here. */
	assert_whole(&restless, 0.97);
	assert_share(folded_select(restless.folded, "^[^[]*;([ab]_|(B\\.)?__init__)[^[]*$"),
		     "^[^;]*;<module> [^;]*;main;(a_root(;a_generator(;a_leaf)?)?|"
		     "b_root(;b_raise(;" CLASS("B") "__init__)?)?)$",
		     1);
}
END_TEST

START_TEST(a_deep_stack_is_whole_or_marked)
{
	struct recorded deep =
		record_python("-F 199 --frames lang", TEST_PYTHON, PYTHON_PROGRAM("deep.py"));

	assert_share(folded_select(deep.folded, ";fits;spin"),
		     ";" CLASS("Thread") "run(;fits){1000};spin$", 1);
	ck_assert_int_eq(folded_sum(deep.folded, "\\[truncated.*;fits"), 0);
	assert_share(folded_select(deep.folded, ";too_deep;spin"),
		     "^[^;]*;\\[(truncated|unwind failed[^;]*)\\];too_deep;", 1);
}
END_TEST

START_TEST(scribbled_memory_is_marked_and_forgotten)
{
	build_extension();

	struct recorded spoiled =
		record_python("-F 997 --frames lang", TEST_PYTHON, PYTHON_PROGRAM("scribbles.py"));

	/* A frame that is its own caller, a wild frame, a wild name and a wild thread. */
	assert_contains(spoiled.folded, "[truncated];victim;victim;");
	assert_contains(spoiled.folded, "[unwind failed: unreadable language frame]");
	assert_contains(spoiled.folded, "[unnamed]");
	assert_contains(spoiled.folded, "[unwind failed: language frames not read]");
	assert_share(folded_select(spoiled.folded, ";after"), "^[^;]*;<module> [^;]*;after", 1);
}
END_TEST

START_TEST(lib2to3_is_whole_and_named)
{
	struct recorded real = record_lib2to3("-F 499");

	assert_whole(&real, 0.99);
	ck_assert_int_le(1000 * recorded_stat(&real, "unnamed_frames"),
			 recorded_stat(&real, "language_frames"));
	assert_share(real.folded, ";<module> \\([^;]*lib2to3/__main__.py\\);main;.*refactor_file;",
		     0.5);
}
END_TEST

/* Debian's must have it. conda-forge has none for some versions. */
static bool has_libpython(void)
{
	g_autofree char *folder = g_path_get_dirname(TEST_PYTHON);
	g_autofree char *path = g_strconcat(folder, "/../lib/libpython3.so", NULL);

	return !g_getenv("TEST_PYTHON") || g_file_test(path, G_FILE_TEST_EXISTS);
}

void add_tests(TCase *tests)
{
	tcase_add_test(tests, stacks_equal_tracebacks);
	if (has_libpython())
		tcase_add_test(tests, stacks_equal_tracebacks_in_libpython);
	else
		printf("NOT TESTED: libpython, which %s comes without\n", TEST_PYTHON);
	tcase_add_test(tests, each_thread_gets_its_own_time);
	tcase_add_test(tests, only_the_collecting_thread_is_in_gc);
	tcase_add_test(tests, native_frames_are_in_call_order);
	tcase_add_test(tests, reused_code_never_has_a_former_name);
	tcase_add_test(tests, frames_that_come_and_go_make_only_possible_stacks);
	tcase_add_test(tests, a_deep_stack_is_whole_or_marked);
	tcase_add_test(tests, scribbled_memory_is_marked_and_forgotten);
	tcase_add_test(tests, lib2to3_is_whole_and_named);
}
