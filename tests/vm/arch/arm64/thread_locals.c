/* Thread-local variables and keys on arm64, under glibc and musl, for each model of a library. */
#include "support/native/thread_locals.h"

#include "support/run.h"

#define BUILT(name) BUILD_DIR "/tests/programs/thread_locals" name

static const struct {
	const char *program, *library;
	enum tls_model model;
} builds[] = {
	/* glibc gives a library that comes late a fixed offset, for as long as it has room. */
	{ BUILT(""), BUILT("-desc.so"), TLS_DESCRIPTOR },
	{ "env GLIBC_TUNABLES=glibc.rtld.optional_static_tls=0 " BUILT(""), BUILT("-desc.so"),
	  TLS_DESCRIPTOR },
	{ BUILT(""), BUILT("-trad.so"), TLS_MODULE_IN_GOT },
	{ BUILT(""), BUILT("-initial.so"), TLS_OFFSET_IN_GOT },
	{ BUILT("-musl"), BUILT("-desc.so"), TLS_DESCRIPTOR },
	{ BUILT("-musl"), BUILT("-trad.so"), TLS_MODULE_IN_GOT },
};

START_TEST(variables_and_keys_are_where_the_c_library_finds_them)
{
	assert_thread_locals(builds[_i].program, builds[_i].library, builds[_i].model);
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_loop_test(tests, variables_and_keys_are_where_the_c_library_finds_them, 0,
			    G_N_ELEMENTS(builds));
}
