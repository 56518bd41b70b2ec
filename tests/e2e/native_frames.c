/* Native code with no frame pointers: unwinding it, and naming it. */
#include "elf/symbols.h"
#include "support/recorded.h"

#define SORTER BUILT_PROGRAM("sorter")

START_TEST(a_callback_reaches_main)
{
	struct child sorter = child_start(SORTER " 100");

	child_read_line(&sorter);

	struct recorded sorting = record("-F 1999 -d 1 -p %d", sorter.pid);

	child_finish(&sorter, SIGKILL);
	assert_share(sorting.folded, "^sorter;_start;.*;main(;|$)", 0.99);
	assert_share(sorting.folded, ";main;sort_once;.*qsort.*;compare", 0.5);
	assert_whole(&sorting, 0.99);
}
END_TEST

START_TEST(a_stripped_function_is_one_frame)
{
	const char *stripped = scratch_path("stripped");

	run_ok("strip -o %s " SORTER, stripped);

	const char *address =
		run_ok("nm " SORTER " | sed -n 's/^0*\\(.*\\) t compare$/\\1/p' | tr -d '\\n'").out;
	g_autofree char *leaf = g_strdup_printf(";stripped\\+0x%s(;|$)", address);

	assert_share(record("-F 999 -- %s 0.3", stripped).folded, leaf, 0.5);
}
END_TEST

START_TEST(a_debug_file_gives_names_only_to_its_own_build)
{
	const char *program = scratch_path("program");

	run_ok("objcopy --only-keep-debug " SORTER " %s.debug", program);
	run_ok("objcopy --strip-all --add-gnu-debuglink=%s.debug " SORTER " %s", program, program);
	assert_share(record("-F 999 --lines -- %s 0.3", program).folded,
		     ";compare \\(.*sorter.c:1\\d\\)", 0.5);

	run_ok("objcopy --only-keep-debug " BUILT_PROGRAM("embedder") " %s.debug", program);
	ck_assert_str_eq(folded_select(record("-F 999 -- %s 0.3", program).folded, ";main"), "");
}
END_TEST

START_TEST(names_are_demangled_and_inlined_functions_shown)
{
	const char *shapes = scratch_path("shapes");

	run_ok("g++ -O2 -g -o %s tests/programs/shapes.cc", shapes);

	struct recorded plain = record("-F 999 -- %s", shapes);

	assert_share(plain.folded, ";main;shop::Cart<int>::total", 0.9);
	assert_share(
		record("-F 999 --lines -- %s", shapes).folded,
		";shop::Cart<int>::total \\([^;]*shapes.cc:16\\);(shop::)?weigh \\([^;]*shapes.cc:8\\)_\\[i\\]",
		0.9);
}
END_TEST

static const char *const rust_names[][2] = {
	{ "_ZN4demo13gr$uf6$$udf$e17h8f1c2b7a9d04e563E", "demo::größe" },
	{ "_ZN4demo13gr$uf6$$udf$e17h8f1c2b7a9d04e563E.llvm.1234", "demo::größe" },
	{ "_ZN4demo15_$u6f22$$u5b57$17h8f1c2b7a9d04e563E", "demo::漢字" },
	{ "_ZN39_$LT$$u6f22$..A$u20$as$u20$$RF$b..C$GT$1f17h8f1c2b7a9d04e563E",
	  "<漢::A as &b::C>::f" },
	{ "_RNvCs123_4demou9gre_6ka8i", "demo::größe" },
	/* Neither a control character nor a name in C++ is decoded. */
	{ "_ZN4demo6a$u85$17h8f1c2b7a9d04e563E", "demo::a$u85$" },
	{ "_ZN4demo6a$uf6$Ev", "demo::a$uf6$" },
};

START_TEST(rust_names_keep_their_letters)
{
	g_autofree char *name = demangle(rust_names[_i][0]);

	ck_assert_str_eq(name, rust_names[_i][1]);
}
END_TEST

START_TEST(each_view_of_frames_keeps_its_own)
{
	const char *saved =
		record("-F 999 -- ruby --disable-gems -e "
		       "'def draw = File.read(\"/dev/urandom\", 1 << 20); 100.times { draw }'")
			.saved;
	static const char *const views[][2] = {
		{ "mixed",
		  ";Integer#times;block in <main> \\(-e\\);Object#draw;IO.read;.*;read;.*vfs_read_\\[k\\]" },
		{ "all",
		  ";ruby_run_node;.*;Integer#times;.*;rb_vm_exec;.*;Object#draw;.*;IO.read;.*vfs_read_\\[k\\]" },
		{ "lang",
		  "^ruby;<main> \\(-e\\);Integer#times;block in <main> \\(-e\\);Object#draw;IO.read$" },
		{ "native", "^[^#<]*;ruby_run_node;[^#<]*;read;.*vfs_read_\\[k\\]" },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(views); i++)
		assert_share(run_ok(WHOLESTACK " report --frames %s %s", views[i][0], saved).out,
			     views[i][1], 0.5);
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_test(tests, a_callback_reaches_main);
	tcase_add_test(tests, a_stripped_function_is_one_frame);
	tcase_add_test(tests, a_debug_file_gives_names_only_to_its_own_build);
	tcase_add_test(tests, names_are_demangled_and_inlined_functions_shown);
	tcase_add_loop_test(tests, rust_names_keep_their_letters, 0, G_N_ELEMENTS(rust_names));
	tcase_add_test(tests, each_view_of_frames_keeps_its_own);
}
