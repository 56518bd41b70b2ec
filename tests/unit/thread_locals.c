/* The walkers' lookups of thread-local variables and keys, against each C library's own. */
#include "stack/host_walk.h"
#include "support/run.h"

#define SOURCE "tests/programs/thread_locals.c"

struct places {
	/* At link time: own_variable, and the argument that it gives __tls_get_addr. */
	u64 function;
	u64 tls_index;
};

static struct places read_places(const char *library)
{
	const char *function = run_ok("nm %s | grep ' own_variable$'", library).out;
	const char *index = run_ok("readelf -rW %s | grep 'DTPMOD.* variable'", library).out;

	return (struct places){ strtoull(function, NULL, 16), strtoull(index, NULL, 16) };
}

static void assert_thread(struct walk *w, struct places places, const char *line)
{
	char *rest;

	w->stack.registers.thread_pointer = strtoull(line, &rest, 16);
	w->runtime.bias = strtoull(rest, &rest, 16) - places.function;

	u64 variable = strtoull(rest, &rest, 16), key = strtoull(rest, &rest, 16);
	u64 value = strtoull(rest, NULL, 16);

	ck_assert_uint_eq(tls_address(w, TLS_MODULE_IN_GOT, (s64)places.tls_index), variable);
	ck_assert_uint_eq(thread_key_value(w, key), value);
	ck_assert_uint_eq(thread_key_value(w, key + 1), 0);
	ck_assert_uint_eq(thread_key_value(w, G_MAXINT32), 0);
	ck_assert(!w->fault);
}

/* A lone thread of musl looks most like one of glibc, whose keys past 32 are in another block. */
START_TEST(variables_and_keys_are_where_the_c_library_finds_them)
{
	const char *compiler = _i / 2 ? "musl-gcc" : "gcc";
	const char *program = scratch_path("program"), *library = scratch_path("library.so");
	int threads = _i % 2 ? 3 : 1, keys = _i % 2 ? 40 : 2;

	run_ok("%s -shared -fPIC " SOURCE " -o %s && %s " SOURCE " -o %s", compiler, library,
	       compiler, program);

	struct child child = child_start("%s %s %d %d", program, library, threads, keys);
	struct catalog *catalog = catalog_new(&(struct catalog_hooks){ 0 });
	struct host_walk *host = host_walk_new(catalog, (struct record_sink){ 0 });
	const char *line = child_read_line(&child);
	struct process *process = process_open(child.pid, NULL);

	ck_assert_ptr_nonnull(process);
	for (int i = 0; i < threads; i++)
		assert_thread(host_walk_begin(host, process), read_places(library),
			      i ? child_read_line(&child) : line);
	host_walk_free(host);
	process_release(process);
	catalog_free(catalog);
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_loop_test(tests, variables_and_keys_are_where_the_c_library_finds_them, 0, 4);
}
