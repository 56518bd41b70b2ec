/* Thread-local variables and keys on x86-64, under glibc and musl. */
#include "support/native/thread_locals.h"

#include "support/run.h"

#define SOURCE "tests/programs/thread_locals.c"

START_TEST(variables_and_keys_are_where_the_c_library_finds_them)
{
	const char *compiler = _i ? "musl-gcc" : "gcc";
	const char *program = scratch_path("program"), *library = scratch_path("library.so");

	run_ok("%s -shared -fPIC " SOURCE " -o %s && %s " SOURCE " -o %s", compiler, library,
	       compiler, program);
	assert_thread_locals(program, library, TLS_MODULE_IN_GOT);
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_loop_test(tests, variables_and_keys_are_where_the_c_library_finds_them, 0, 2);
}
