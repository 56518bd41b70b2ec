/* The table of Python's layouts and the readers of its line tables, against the real build. */
#include <fcntl.h>
#include <unistd.h>

#include "elf/elf_file.h"
#include "support/runtime/python.h"

START_TEST(the_table_has_the_row_that_the_headers_give)
{
	const char *row = run_ok("%s user/runtime/python/layout.py", TEST_PYTHON).out;

	assert_contains(row, ".thread_frame = ");
	assert_contains(read_file("user/runtime/python/offsets.inc"), row);
}
END_TEST

START_TEST(lines_equal_those_of_co_lines)
{
	struct child python = child_start("%s -B " PYTHON_PROGRAM("lines.py"), TEST_PYTHON);
	g_autoptr(GPtrArray) rows = g_ptr_array_new();

	for (const char *row; !g_str_equal(row = child_read_line(&python), "done");)
		g_ptr_array_add(rows, (char *)row);

	struct walk *w = walk_python(python.pid);

	ck_assert_uint_gt(rows->len, 5000);
	for (guint i = 0; i < rows->len; i++) {
		char *row = rows->pdata[i];

		python_begin_frames(w);
		ck_assert(python_read_code(w, strtoull(row, &row, 10)));
		python_state(w)->frame.offset = strtol(row, &row, 10);
		ck_assert_int_eq(python_frame_line(w), strtol(row, NULL, 10));
	}
}
END_TEST

/* A copy of Debian's 3.11 that says that it is another minor version. */
static const char *disguise_python(u8 minor)
{
	const char *path = scratch_path("python");

	run_ok("cp /usr/bin/python3.11 %s", path);

	int fd = open(path, O_RDWR | O_CLOEXEC);
	g_autoptr(ElfFile) file = elf_file_open(fd, NULL);
	u64 offset;

	ck_assert(segments_offset_of(elf_file_segments(file),
				     elf_file_symbol(file, "Py_Version")->address, &offset));
	ck_assert_int_eq(pwrite(fd, &minor, 1, (off_t)offset + 2), 1);
	close(fd);
	return path;
}

START_TEST(another_layout_is_native_code_with_one_warning)
{
	static const struct {
		u8 minor;
		const char *reason;
	} cases[] = {
		{ 99, "version 3.99.2 is not known" },
		{ 13, "its _PyRuntime does not begin with debug offsets" },
		{ 12, "it is not laid out as version 3.12.2 should be" },
	};
	struct recorded native = record("-F 499 -- %s " PYTHON_PROGRAM("busy.py") " 0.3",
					disguise_python(cases[_i].minor));
	const char *warning = strstr(native.run.err, "is profiled as native code: ");

	assert_contains(native.run.err, cases[_i].reason);
	ck_assert(warning && !strstr(warning + 1, "is profiled as native code"));
	assert_share(native.folded, ";_PyEval_EvalFrameDefault", 0.5);
	ck_assert_int_eq(recorded_stat(&native, "language_frames"), 0);
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_test(tests, the_table_has_the_row_that_the_headers_give);
	tcase_add_test(tests, lines_equal_those_of_co_lines);
	/* It is about Debian's build, whichever is under test. */
	if (!g_getenv("TEST_PYTHON"))
		tcase_add_loop_test(tests, another_layout_is_native_code_with_one_warning, 0, 3);
}
