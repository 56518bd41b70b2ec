/* Perl as it is found in the wild: embedded, of an unknown version, and with its memory damaged. */
#include <fcntl.h>
#include <unistd.h>

#include "elf/elf_file.h"
#include "support/runtime/perl.h"

static const char *runtime_file(void)
{
	return run_ok("%s -e 'open F, \"/proc/self/maps\"; print((map m{(/.*/libperl[^/\\n]*)$}, <F>)[0] "
		      "// $^X)'",
		      TEST_PERL)
		.out;
}

START_TEST(the_table_agrees_with_the_headers)
{
	const char *row =
		run_ok("user/runtime/perl/layout.sh %s/CORE", perl_config("archlibexp")).out;

	assert_contains(row, ".op_goto = ");
	assert_contains(read_file("user/runtime/perl/offsets.inc"), row);
}
END_TEST

/* Not position-independent, so that the program has its own copy of Perl's variables. */
START_TEST(an_embedded_perl_is_recognised)
{
	const char *program = scratch_path("embedder");

	write_file(scratch_path("xlocale.h"), "");
	write_file(scratch_path("embedder.c"),
		   "#include <EXTERN.h>\n#include <perl.h>\n"
		   "int main(int argc, char **argv, char **env) {\n"
		   "  PERL_SYS_INIT3(&argc, &argv, &env);\n"
		   "  PerlInterpreter *my_perl = perl_alloc();\n"
		   "  perl_construct(my_perl);\n"
		   "  perl_parse(my_perl, NULL, argc, argv, NULL);\n"
		   "  call_argv(\"handler\", G_DISCARD, (char *[]){ NULL });\n"
		   "  return !PL_curinterp || !PL_curstackinfo;\n}\n");
	run_ok("cd $(dirname %s) && core=%s/CORE && library=$(ls $core/libperl.* 2>/dev/null || echo -lperl) && "
	       "gcc -w -O -no-pie -fno-pie -D_GNU_SOURCE -I$core -idirafter . embedder.c -o embedder -s "
	       "-Wl,-E,-rpath,$core,--allow-shlib-undefined $library -lm -l:libcrypt.so.1",
	       program, perl_config("archlibexp"));

	struct recorded embedded =
		record("-F 499 --frames lang -- %s -e 'sub handler { work() until times > 0.4 } "
		       "sub work { $n++ for 1 .. 1e5 }'",
		       program);

	assert_share(embedded.folded, "^embedder;<main>[^;]*;main::handler;main::work$", 0.8);
}
END_TEST

/* A command that runs a copy of the Perl that claims to be 5.minor. */
static char *relabel(u8 minor)
{
	const char *original = runtime_file(), *copy = scratch_path("copy");

	run_ok("cp %s %s", original, copy);

	int fd = open(copy, O_RDWR);
	struct elf_file *file = elf_file_open(fd, NULL);
	u64 offset;

	ck_assert(segments_offset_of(elf_file_segments(file),
				     elf_file_symbol(file, "PL_version")->address, &offset));
	ck_assert_int_eq(pwrite(fd, &minor, 1, (off_t)offset), 1);
	elf_file_free(file);
	close(fd);
	return strstr(original, "libperl")
		       ? g_strdup_printf("env LD_PRELOAD=%s %s", copy, TEST_PERL)
		       : g_strdup(copy);
}

START_TEST(a_layout_that_is_unknown_or_wrong_gives_native_frames_and_a_warning)
{
	bool is_oldest = g_str_equal(perl_config("PERL_VERSION"), "32");
	g_autofree char *perl = relabel(_i ? 99 : is_oldest ? 44 : 32);
	struct recorded native =
		record("-- %s -e 'sub work { $n++ for 1 .. 1e5 } work() until times > 0.5'", perl);

	assert_contains(native.run.err, "is profiled as native code");
	assert_contains(native.run.err, _i ? "version 5.99" : "version 5.");
	assert_share(native.folded, ";perl_run;Perl_runops_standard", 0.7);
	ck_assert_int_eq(recorded_stat(&native, "language_frames"), 0);
}
END_TEST

START_TEST(damaged_memory_is_marked)
{
	static const char *const cases[][2] = {
		{ "stack cycle", "^[^;]*;\\[truncated\\];" },
		{ "context count", "^[^;]*;\\[unwind failed: unreadable language frame\\];" },
		{ "wild sub", "^[^;]*;\\[unwind failed: unreadable language frame\\];" },
		{ "wrong type", "^[^;]*;\\[unwind failed: unreadable language frame\\];" },
		{ "name length", ";<main> [^;]*;\\[unnamed\\];Native::damage_and_spin;" },
		{ "op cycle", ";<main> [^;]*;main::damaged;Native::damage_and_spin;" },
	};
	const char *library = perl_native_library();

	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		struct recorded damaged = record("-F 199 -- %s" PERL_PROGRAM("native") " %s '%s'",
						 TEST_PERL, library, cases[i][0]);

		assert_share(folded_select(damaged.folded, "Native::damage_and_spin;.*native_spin"),
			     cases[i][1], 1);
	}

	struct recorded scribbled =
		record("-F 1999 -- %s" PERL_PROGRAM("native") " %s scribble", TEST_PERL, library);

	ck_assert(g_utf8_validate(scribbled.folded, -1, NULL));
	ck_assert_int_gt(recorded_stat(&scribbled, "unwind_failed"), 0);
	ck_assert_int_eq(recorded_losses(&scribbled), 0);
	assert_share(folded_select(scribbled.folded, "native_spin$"),
		     "<main> [^;]*;(main::damaged;)?Native::", 0.8);
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_test(tests, the_table_agrees_with_the_headers);
	tcase_add_test(tests, an_embedded_perl_is_recognised);
	tcase_add_loop_test(
		tests, a_layout_that_is_unknown_or_wrong_gives_native_frames_and_a_warning, 0, 2);
	tcase_add_test(tests, damaged_memory_is_marked);
}
