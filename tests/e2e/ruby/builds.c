/* Recognising a Ruby, wherever it is, and refusing one whose layout is not known. */
#include "support/runtime/ruby.h"

#define EMBEDDER BUILT_PROGRAM("embedder")
#define WARNING "is profiled as native code"

enum {
	MOST_LOOKS = 1200,
	PAUSE_US = 50000
};

/* A copy of the library under another name, which gives this version unless that is NULL. */
static const char *copy_library(const char *version)
{
	const char *copy = scratch_path("engine.so");

	run_ok("%s -e 'File.binwrite(ARGV[1], File.binread(ARGV[0]).gsub(\"\\0#{RUBY_VERSION}\\0\") "
	       "{ |old| ARGV[2].empty? ? old : \"\\0#{ARGV[2]}\".ljust(old.size, \"\\0\") })' %s %s '%s'",
	       TEST_RUBY, ruby_library(), copy, version ?: "");
	return copy;
}

/*
 * Reading a library takes a while, and longer on a crowded CPU. So Ruby warms up until the shell
 * command succeeds, and only then does the work that is judged. It is the agent that records,
 * because that writes what it knows as it goes: to $PROFILES and $MESSAGES.
 */
static struct recorded record_embedded(const char *library, const char *until)
{
	g_autofree char *folder = g_path_get_dirname(ruby_library());
	const char *profiles = scratch_path("profiles"), *messages = scratch_path("messages");
	struct child agent = profiler_start(
		WHOLESTACK " agent --ready-fd 3 -F 499 --period 100ms --dir %s 2>%s -- "
			   "env LD_LIBRARY_PATH=%s " EMBEDDER " %s --disable-gems "
			   "-r./" RUBY_PROGRAM("warm_up") " " RUBY_PROGRAM("split") " 0.6",
		profiles, messages, folder, library);

	ck_assert_str_eq(child_read_line(&agent), "ready");
	for (int looks = 1; run("PROFILES=%s MESSAGES=%s; %s", profiles, messages, until).status;
	     looks++) {
		ck_assert_msg(looks < MOST_LOOKS, "never: %s\n%s", until, read_file(messages));
		g_usleep(PAUSE_US);
	}
	ck_assert_int_eq(child_finish(&agent, 0), 0);

	const char *folded = folded_select(run_ok(WHOLESTACK " report %s", profiles).out, "^warm;");

	/* 300, less four standard deviations. */
	ck_assert_int_ge(folded_sum(folded, ""), 230);
	return (struct recorded){ .run.err = read_file(messages),
				  .folded = folded,
				  .saved = profiles };
}

START_TEST(a_renamed_ruby_that_is_loaded_late_is_recognised)
{
	struct recorded embedded = record_embedded(copy_library(NULL), WHOLESTACK
						   " report $PROFILES | grep -q ';Object#spin'");

	assert_share(embedded.folded, "^warm;.*<main>.*;Object#timed;.*;Object#(report|invoice)",
		     0.9);
}
END_TEST

START_TEST(an_unknown_layout_gives_native_frames_and_one_warning)
{
	/* One version that does not exist, and one that does but is not this one. */
	const char *version = _i == 0 ? "7.1.0" : ruby_version() == 303 ? "3.1.0" : "3.3.0";
	struct recorded unknown =
		record_embedded(copy_library(version), "grep -q '" WARNING "' $MESSAGES");
	const char *warning = strstr(unknown.run.err, WARNING);

	ck_assert_ptr_null(strstr(warning + 1, WARNING));
	assert_contains(warning, version);
	assert_share(unknown.folded, "^warm;_start;.*;ruby_run_node;", 0.9);
	ck_assert_str_eq(
		run_ok(WHOLESTACK " report --frames lang %s | grep ';[^[]' || true", unknown.saved)
			.out,
		"");
}
END_TEST

START_TEST(record_warns_of_an_unknown_version_too)
{
	g_autofree char *folder = g_path_get_dirname(ruby_library());
	struct child ruby = child_start("env LD_LIBRARY_PATH=%s " EMBEDDER
					" %s --disable-gems -e 'puts 1; $>.flush; gets'",
					folder, copy_library("7.1.0"));

	child_read_line(&ruby);
	assert_matches(record("-d 100ms -p %d", ruby.pid).run.err, WARNING ": version 7\\.1\\.0 ");
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_test(tests, a_renamed_ruby_that_is_loaded_late_is_recognised);
	tcase_add_loop_test(tests, an_unknown_layout_gives_native_frames_and_one_warning, 0, 2);
	tcase_add_test(tests, record_warns_of_an_unknown_version_too);
}
