/* wholestack report: its inputs, its view options, and what it does when something is wrong. */
#include "output/output_file.h"
#include "support/made_profile.h"
#include "support/run.h"

#define REPORT WHOLESTACK " report "
#define SHOP "tests/data/shop-format-1.pb.gz"

static const struct {
	const char *command, *out, *warning;
} folded_inputs[] = {
	{ "printf 'a;b 1\\na 2\\na;b 3\\n'", "a 2\na;b 4\n", "" },
	{ "printf '\\357\\273\\277# run 5\\r\\n\\r\\na;b\\t4 \\r\\n// note\\r\\n a  2'",
	  "a 2\na;b 4\n", "" },
	{ "printf 'a;b 4\\ra 2\\r'", "a 2\na;b 4\n", "" },
	{ "printf 'a;b 4.0\\na 2e0\\n' | gzip", "a 2\na;b 4\n", "" },
	{ "printf 'a 0.25\\nb 0.75\\na 1.5\\nc 1.5\\n'", "a 2\nb 1\nc 1\n",
	  "decimal counts were rounded" },
	{ "printf 'a 9007199254740993\\n'", "a 9007199254740993\n", "" },
	{ "printf '#<Class:A>;x y_[j];z_[i];k_[k] 1\\n'", "#<Class:A>;x y_[j];z_[i];k_[k] 1\n",
	  "" },
	{ "printf 'a;b;c 1\\na;bb;c 1\\na;b 1\\na;;b; 1\\n'", "a;b 2\na;b;c 1\na;bb;c 1\n", "" },
	{ "printf 'a 1\\noops\\nb -1\\nc 1,5\\n'", "a 1\n",
	  "skipped 3 lines with no count at the end; the first is line 2: oops" },
	{ "printf 'a 1 2\\n'", "a_1 2\n", "every line ends in two numbers" },
	{ "true", "", "it holds no stacks" },
};

START_TEST(folded_files_read_as_people_save_them)
{
	struct run result = run_ok("%s | " REPORT, folded_inputs[_i].command);

	ck_assert_str_eq(result.out, folded_inputs[_i].out);
	assert_contains(result.err, folded_inputs[_i].warning);
	ck_assert(!*result.err == !*folded_inputs[_i].warning);
}
END_TEST

static const struct {
	const char *options, *out;
} views[] = {
	{ "--focus '^page_fault$'", "shop;<main> (shop.rb);Cart#total;qsort;page_fault_[k] 5\n" },
	{ "--ignore Cart", "index;[truncated];Index.get_[j] 20\n" },
	{ "--focus total --ignore tax --ignore qsort", "shop;<main> (shop.rb);Cart#total 10\n" },
	{ "--focus worker --threads --pids --depth 1", "shop/7;worker/8;Cart#tax 35\n" },
	{ "--frames lang --depth 1",
	  "index;[truncated];Index.get_[j] 20\nshop;Cart#tax 35\nshop;Cart#total 45\n" },
	{ "--lines --focus swap --depth 2", "shop;qsort;swap (sort.c:4)_[i] 30\n" },
};

START_TEST(view_options_pick_stacks_and_frames)
{
	ck_assert_str_eq(run_ok(REPORT SHOP " %s", views[_i].options).out, views[_i].out);
}
END_TEST

START_TEST(a_value_is_picked_by_name)
{
	const char *path = made_file(made_shop_profile("alloc"), "alloc.pb.gz");

	ck_assert_str_eq(run_ok(REPORT "%s --focus Index --value live_bytes", path).out,
			 "index;[truncated];Index.get_[j];[new String] 8000\n");
}
END_TEST

START_TEST(files_of_one_event_merge_and_the_saved_form_ignores_the_view)
{
	const char *both = scratch_path("both.pb.gz");

	run_ok("zcat " SHOP " | " REPORT "--focus nothing -o %s -- " SHOP " -", both);
	ck_assert_str_eq(run_ok(REPORT "%s --focus Index", both).out,
			 "index;[truncated];Index.get_[j] 40\n");
}
END_TEST

START_TEST(samples_that_mean_different_things_do_not_merge)
{
	struct profile *faster = made_shop_profile("cpu");

	faster->period_ns /= 10;
	assert_contains(run(REPORT SHOP " %s", made_file(faster, "fast.pb.gz")).err,
			"a sample stands for 10 ms in one and 1 ms in the other");
	assert_contains(
		run(REPORT SHOP " %s", made_file(made_shop_profile("lock"), "lock.pb.gz")).err,
		"the events differ, cpu and lock");
}
END_TEST

static const struct {
	const char *command;
	int status;
	const char *message;
} mistakes[] = {
	{ REPORT "absent.pb.gz", 1, "cannot read absent.pb.gz: No such file" },
	{ REPORT "tests", 1, "the folder tests holds none of the agent's files" },
	{ REPORT "LICENSE", 1, "neither pprof nor lines of 'FRAME;FRAME COUNT': see line 1" },
	{ REPORT "/dev/zero", 1, "byte 0: no field starts that way" },
	{ "printf 'goroutine profile: total 6\\n6 @ 0x47d92e\\n' | " REPORT, 1,
	  "one of Go's text profiles" },
	{ "printf '\\r\\nmy.pool profile: total 1\\r\\n' | gzip | " REPORT, 1, "without ?debug=" },
	{ "printf 'goroutine 1 [running]:\\ncreated by f in goroutine 1\\n' | " REPORT, 1,
	  "Go's text" },
	{ "printf 'heap profile: 1: 8 [1: 8] @ heap/1048576\\n' | " REPORT, 1,
	  "text profile of Go" },
	{ "printf -- '--- mutex:\\ncycles/second=1\\n' | " REPORT, 1, "text profile of Go" },
	{ "perl -e 'print pack q(Q<*), 0, 3, 0, 10000, 0' | " REPORT, 1,
	  "legacy binary CPU profile" },
	{ "perl -e 'print pack q(N*), 0, 3, 0, 10000, 0' | " REPORT, 1,
	  "legacy binary CPU profile" },
	{ "printf '{\\n \"total\": 5\\n}' | " REPORT, 1, "it is JSON" },
	{ REPORT SHOP " -f callgrind | " REPORT, 1, "it is a callgrind file" },
	{ REPORT SHOP " -f hprof | " REPORT, 1, "it is an HPROF file" },
	{ "head -c 200 " SHOP " | " REPORT, 1, "damaged or cut short" },
	{ "yes a | tr -d '\\n' | " REPORT, 1,
	  "line 1: it holds a NUL byte, or is longer than the limit" },
	{ "(seq -s ';' 70000 | sed 's/$/ 1/') | " REPORT, 1,
	  "line 1: a stack is deeper than the limit" },
	{ "printf 'a 1\\nb 1e30\\n' | " REPORT, 1, "line 2: the values add up to more" },
	{ REPORT SHOP " -f folded -o /dev/full", 1, "No space left on device" },
	{ REPORT SHOP " --value bytes", 2, "the cpu event has only samples (count)" },
	{ REPORT SHOP " --focus '('", 2, "--focus: " },
	{ REPORT SHOP " --cutoff 5", 2, "--cutoff takes a fraction" },
	{ REPORT SHOP " -f flame", 2, "unknown format 'flame'" },
};

START_TEST(a_mistake_is_named_and_harms_no_earlier_file)
{
	const char *earlier = scratch_path("earlier.folded");

	write_file(earlier, "kept 1\n");

	struct run result = run("%s -o %s", mistakes[_i].command, earlier);

	ck_assert_int_eq(result.status, mistakes[_i].status);
	assert_contains(result.err, mistakes[_i].message);
	/* One output that fails does not cost the others. */
	if (strstr(mistakes[_i].command, "/dev/full"))
		assert_contains(read_file(earlier), "Index.get");
	else
		ck_assert_str_eq(read_file(earlier), "kept 1\n");
	ck_assert_str_eq(run_ok("ls -A %s", scratch_path("")).out, "earlier.folded\n");
}
END_TEST

START_TEST(a_closed_pipe_is_no_failure_and_costs_no_other_output)
{
	const char *large = made_file(made_large_profile(20000), "large.pb.gz");
	const char *copy = scratch_path("copy.folded");
	struct run result =
		run_ok("bash -o pipefail -c '" REPORT "%s -o - -o %s | head -1'", large, copy);

	ck_assert_str_eq(result.err, "");
	ck_assert_str_eq(run_ok("wc -l <%s", copy).out, "20000\n");
}
END_TEST

static const char *const format_names[] = { "folded",           "pprof",     "html",
					    "speedscope",       "stackprof", "nytprof",
					    "hprof --cutoff 0", "callgrind", "top --limit 9999",
					    "tree --cutoff 0" };

START_TEST(a_full_disk_is_named_and_harms_no_earlier_file)
{
	const char *large = made_file(made_large_profile(2000), "large.pb.gz");
	struct run result = run_ok(
		"disk=%s unshare --mount sh -c 'mkdir $disk && mount -t tmpfs -o size=8k none $disk "
		"&& echo kept >$disk/out; " REPORT
		"%s -o $disk/out -f %s; echo $?; ls -A $disk; cat $disk/out'",
		scratch_path("disk"), large, format_names[_i]);

	assert_contains(result.err, "/out: No space left on device");
	ck_assert_str_eq(result.out, "1\nout\nkept\n");
}
END_TEST

START_TEST(a_new_name_overwrites_nothing)
{
	g_autoptr(OutputFile) file = output_file_open_new(scratch_path("saved"), ".pb.gz", NULL);

	write_file(scratch_path("saved.pb.gz"), "earlier");
	fputs("later", output_file_stream(file));
	ck_assert(output_file_commit(file, NULL));
	ck_assert_str_eq(output_file_path(file), scratch_path("saved-2.pb.gz"));
	ck_assert_str_eq(read_file(scratch_path("saved.pb.gz")), "earlier");
	ck_assert_str_eq(read_file(scratch_path("saved-2.pb.gz")), "later");
}
END_TEST

START_TEST(each_output_that_fails_is_named_and_one_that_fits_is_written)
{
	const char *large = made_file(made_large_profile(2000), "large.pb.gz");
	struct run result = run_ok(
		"disk=%s unshare --mount sh -c 'mkdir $disk && mount -t tmpfs -o size=8k none $disk; " REPORT
		"%s --limit 3 -o $disk/a.html -o $disk/b.folded -o $disk/c.txt; echo $?; ls -A $disk'",
		scratch_path("disk"), large);

	assert_matches(result.err,
		       "\\A.*/a.html: No space left.*\n.*/b.folded: No space left.*\n\\z");
	ck_assert_str_eq(result.out, "1\nc.txt\n");
	assert_matches(run("ulimit -f 8; " REPORT "%s -o %s -o %s", large, scratch_path("a.html"),
			   scratch_path("b.folded"))
			       .err,
		       "a.html: File too large.*\n.*b.folded: File too large");
}
END_TEST

static const struct {
	const char *arguments, *warnings;
} repetitions[] = {
	{ "record -e cpu --event=gc -p x", "--event takes one value: 'gc' replaces 'cpu'\n" },
	{ "record -d 1 -F 9 -d 2 -F 9 -p x -p y", "-d takes one value: '2' replaces '1'\n" },
	{ "report " SHOP " --depth 1 --lines --depth 2 -f top -f tree",
	  "--depth takes one value: '2' replaces '1'\n-f takes one value: 'tree' replaces 'top'\n" },
	{ "agent --otlp a://b:secret@c --otlp d://e -p x",
	  "--otlp takes one URL: the last is used\n" },
	{ "report " SHOP " --focus a --focus b --ignore c --ignore d --lines --lines -o - -o -",
	  "" },
	{ "report " SHOP " --focus -f --ignore -f -f top", "" },
	{ "record -e cpu -p x -- perl -e 1 -e 2", "" },
};

START_TEST(a_value_that_a_later_one_replaces_is_named)
{
	ck_assert_str_eq(run(WHOLESTACK " %s 2>&1 | sed -n 's/^wholestack: warning: //p'",
			     repetitions[_i].arguments)
				 .out,
			 repetitions[_i].warnings);
}
END_TEST

START_TEST(the_last_value_wins)
{
	ck_assert_str_eq(run_ok(REPORT SHOP " -f top -f folded --focus Index").out,
			 "index;[truncated];Index.get_[j] 20\n");
}
END_TEST

/* Unicode's Bidi_Control property, and then a zero width space and a tag. */
static const gunichar unseen[] = { 0x061c, 0x200e, 0x200f, 0x202a, 0x202b, 0x202c, 0x202d,
				   0x202e, 0x2066, 0x2067, 0x2068, 0x2069, 0x200b, 0xe0041 };
static const char *const shown_formats[] = { "folded",  "top",   "tree",       "callers",
					     "source",  "html",  "speedscope", "stackprof",
					     "nytprof", "hprof", "callgrind",  "summary" };

START_TEST(no_output_holds_a_character_that_reorders_text)
{
	g_autofree char *controls = g_ucs4_to_utf8(unseen, G_N_ELEMENTS(unseen), NULL, NULL, NULL);
	g_autofree char *name = g_strconcat("שלום", controls, NULL);
	const char *path = scratch_path(name);
	struct profile *profile = profile_new(name, &(struct value_type){ name, name }, 1);
	uint32_t frame =
		profile_add_frame(profile, &(struct frame){ 0, 0, name, name, name, path, 1 });

	write_file(path, name);
	profile_add_sample(profile,
			   profile_add_thread(profile, &(struct thread){ 1, 1, name, name }),
			   profile_add_stack(profile, &frame, 1), &(int64_t){ 1 });

	const char *saved = made_file(profile, "named.pb.gz");
	const char *out = run_ok("(" REPORT "%s --lines --threads --function . -f %s; " REPORT
				 "%s --value none) 2>&1 | tr -d '\\0'",
				 saved, shown_formats[_i], saved)
				  .out;

	assert_contains(out, "wholestack: --value none: the שלום\\u061c");
	ck_assert_ptr_nonnull(g_strstr_len(out, strstr(out, "wholestack: --value") - out, "u202e"));
	for (const char *at = controls; *at; at = g_utf8_next_char(at))
		ck_assert_ptr_null(memmem(out, strlen(out), at, g_utf8_next_char(at) - at));
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_loop_test(tests, folded_files_read_as_people_save_them, 0,
			    G_N_ELEMENTS(folded_inputs));
	tcase_add_loop_test(tests, view_options_pick_stacks_and_frames, 0, G_N_ELEMENTS(views));
	tcase_add_test(tests, a_value_is_picked_by_name);
	tcase_add_test(tests, files_of_one_event_merge_and_the_saved_form_ignores_the_view);
	tcase_add_test(tests, samples_that_mean_different_things_do_not_merge);
	tcase_add_loop_test(tests, a_mistake_is_named_and_harms_no_earlier_file, 0,
			    G_N_ELEMENTS(mistakes));
	tcase_add_test(tests, a_closed_pipe_is_no_failure_and_costs_no_other_output);
	tcase_add_loop_test(tests, a_full_disk_is_named_and_harms_no_earlier_file, 0,
			    G_N_ELEMENTS(format_names));
	tcase_add_test(tests, a_new_name_overwrites_nothing);
	tcase_add_test(tests, each_output_that_fails_is_named_and_one_that_fits_is_written);
	tcase_add_loop_test(tests, a_value_that_a_later_one_replaces_is_named, 0,
			    G_N_ELEMENTS(repetitions));
	tcase_add_test(tests, the_last_value_wins);
	tcase_add_loop_test(tests, no_output_holds_a_character_that_reorders_text, 0,
			    G_N_ELEMENTS(shown_formats));
}
