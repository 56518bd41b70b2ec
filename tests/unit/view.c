/* Views and the folded and top formats, over a profile built by hand. */
#include "format/format.h"
#include "support/made_profile.h"

static struct profile *profile;

static void add(const struct thread *thread, const struct frame *frames, size_t depth,
		int64_t value)
{
	uint32_t ids[16];

	if (!profile)
		profile = profile_new("cpu", &(struct value_type){ "samples", "count" }, 1);
	for (size_t i = 0; i < depth; i++)
		ids[i] = profile_add_frame(profile, &frames[i]);
	profile_add_sample(profile, profile_add_thread(profile, thread),
			   profile_add_stack(profile, ids, depth), &value);
}

static const char *render(const struct format *format, struct view_options options)
{
	g_autoptr(View) view = view_new(profile, &options);
	g_autofree char *text = NULL;
	size_t size;
	FILE *out = open_memstream(&text, &size);

	ck_assert(format->write(view, out, NULL));
	fclose(out);
	return g_intern_string(text);
}

static const struct thread shop = { 7, 8, "shop", "worker" };

static const struct frame mixed_stack[] = {
	{ FRAME_MARK, .name = "[truncated]" },
	{ FRAME_NATIVE, FRAME_INTERPRETER, .name = "vm_exec" },
	{ FRAME_LANGUAGE, FRAME_NEEDS_FILE, .name = "<main>", .file = "shop.rb", .line = 3 },
	{ FRAME_NATIVE, .name = "qsort" },
	{ FRAME_LANGUAGE, .name = "Cart#total", .file = "cart.rb", .line = 9 },
	{ FRAME_NATIVE, FRAME_INTERPRETER, .name = "rb_io_write" },
	{ FRAME_NATIVE, FRAME_INLINED, .name = "flush", .file = "io.c", .line = 5 },
	{ FRAME_KERNEL, .name = "vfs_write" },
};

static const struct {
	struct view_options options;
	const char *folded;
} views[] = {
	{ { .frames = VIEW_MIXED },
	  "shop;[truncated];<main> (shop.rb);qsort;Cart#total;rb_io_write;vfs_write_[k] 5\n" },
	{ { .frames = VIEW_ALL },
	  "shop;[truncated];vm_exec;<main> (shop.rb);qsort;Cart#total;rb_io_write;vfs_write_[k] 5\n" },
	{ { .frames = VIEW_LANGUAGE }, "shop;[truncated];<main> (shop.rb);Cart#total 5\n" },
	{ { .frames = VIEW_NATIVE },
	  "shop;[truncated];vm_exec;qsort;rb_io_write;vfs_write_[k] 5\n" },
	{ { .frames = VIEW_LANGUAGE, .threads = true, .pids = true },
	  "shop/7;worker/8;[truncated];<main> (shop.rb);Cart#total 5\n" },
	{ { .lines = true },
	  "shop;[truncated];<main> (shop.rb:3);qsort;Cart#total (cart.rb:9);rb_io_write;"
	  "flush (io.c:5)_[i];vfs_write_[k] 5\n" },
};

START_TEST(each_view_shows_its_frames)
{
	add(&shop, mixed_stack, G_N_ELEMENTS(mixed_stack), 5);
	ck_assert_str_eq(render(&folded_format, views[_i].options), views[_i].folded);
}
END_TEST

START_TEST(equal_stacks_merge_and_rows_are_sorted)
{
	add(&shop, &(struct frame){ .name = "b", .file = "f", .line = 1 }, 1, 1);
	add(&(struct thread){ 9, 9, "shop", "other" },
	    &(struct frame){ .name = "b", .file = "f", .line = 2 }, 1, 2);
	add(&shop, &(struct frame){ .name = "a" }, 1, 4);
	ck_assert_str_eq(render(&folded_format, (struct view_options){ 0 }),
			 "shop;a 4\nshop;b 3\n");
}
END_TEST

START_TEST(names_stay_text_in_folded_lines)
{
	add(&(struct thread){ 1, 1, "a;b\n\033[0m\xc3", "" }, &(struct frame){ .name = "job 7" }, 1,
	    2);
	ck_assert_str_eq(render(&folded_format, (struct view_options){ 0 }),
			 "a:b\\x0a\\x1b[0m\xef\xbf\xbd;job_7 2\n");
}
END_TEST

START_TEST(top_counts_a_recursive_function_once)
{
	const struct frame frames[] = { { .name = "fib" }, { .name = "fib" }, { .name = "add" } };

	add(&shop, frames, 3, 1);
	add(&shop, frames, 2, 3);

	const char *table = render(&top_format, (struct view_options){ 0 });

	assert_contains(table, "3   75.0%          4  100.0%  fib\n");
	assert_contains(table, "1   25.0%          1   25.0%  add\n");
}
END_TEST

START_TEST(top_charges_a_stripped_interpreter_to_its_caller)
{
	const struct frame frames[] = { { .name = "fib" },
					{ FRAME_NATIVE, FRAME_INTERPRETER, "libruby.so+0x1a0" } };

	add(&shop, frames, 2, 3);
	assert_contains(made_text(profile, "top", (struct view_options){ 0 }),
			"3  100.0%          3  100.0%  fib\n");
	assert_contains(made_text(profile, "top", (struct view_options){ VIEW_ALL }), "+0x1a0\n");
	assert_contains(made_text(profile, "folded", (struct view_options){ 0 }), "+0x1a0 3\n");
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_test(tests, top_charges_a_stripped_interpreter_to_its_caller);
	tcase_add_loop_test(tests, each_view_shows_its_frames, 0, G_N_ELEMENTS(views));
	tcase_add_test(tests, equal_stacks_merge_and_rows_are_sorted);
	tcase_add_test(tests, names_stay_text_in_folded_lines);
	tcase_add_test(tests, top_counts_a_recursive_function_once);
}
