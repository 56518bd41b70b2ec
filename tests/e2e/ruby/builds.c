/* Recognising a Ruby, wherever it is, and refusing one whose layout is not known. */
#include "support/runtime/ruby.h"

#define EMBEDDER BUILT_PROGRAM("embedder")

/* A copy of the library under another name, which gives this version unless that is NULL. */
static const char *copy_library(const char *version)
{
	const char *copy = scratch_path("engine.so");

	run_ok("%s -e 'File.binwrite(ARGV[1], File.binread(ARGV[0]).gsub(\"\\0#{RUBY_VERSION}\\0\") "
	       "{ |old| ARGV[2].empty? ? old : \"\\0#{ARGV[2]}\".ljust(old.size, \"\\0\") })' %s %s '%s'",
	       TEST_RUBY, ruby_library(), copy, version ?: "");
	return copy;
}

static struct recorded record_embedded(const char *library)
{
	g_autofree char *folder = g_path_get_dirname(ruby_library());

	return record("-F 499 -- env LD_LIBRARY_PATH=%s " EMBEDDER
		      " %s --disable-gems " RUBY_PROGRAM("split") " 1",
		      folder, library);
}

START_TEST(a_renamed_ruby_that_is_loaded_late_is_recognised)
{
	struct recorded embedded = record_embedded(copy_library(NULL));

	assert_share(embedded.folded,
		     "^embedder;.*<main>.*;Object#timed;.*;Object#(report|invoice)", 0.7);
}
END_TEST

START_TEST(an_unknown_layout_gives_native_frames_and_one_warning)
{
	/* One version that does not exist, and one that does but is not this one. */
	const char *version = _i == 0 ? "7.1.0" : ruby_version() == 303 ? "3.1.0" : "3.3.0";
	struct recorded unknown = record_embedded(copy_library(version));
	const char *warning = strstr(unknown.run.err, "is profiled as native code");

	ck_assert_msg(warning, "%s", unknown.run.err);
	ck_assert_ptr_null(strstr(warning + 1, "is profiled as native code"));
	assert_contains(warning, version);
	assert_share(unknown.folded, "^embedder;_start;.*;ruby_run_node;", 0.7);
	ck_assert_str_eq(
		run_ok(WHOLESTACK " report --frames lang %s | grep ';[^[]' || true", unknown.saved)
			.out,
		"");
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_test(tests, a_renamed_ruby_that_is_loaded_late_is_recognised);
	tcase_add_loop_test(tests, an_unknown_layout_gives_native_frames_and_one_warning, 0, 2);
}
