/* The formats that people read as text, and what holds for every format. */
#include <json.h>
#include <sys/stat.h>

#include "support/spelled_profile.h"

static const struct {
	const char *event, *format, *function;
	struct view_options options;
	const char *part;
} cases[] = {
	{ "cpu",
	  "top",
	  NULL,
	  { .has_cutoff = true, .cutoff = 0.35, .limit = 3 },
	  "cpu: 100 samples, 1.0 s\n\nSELF TOTAL PROCESS FUNCTION\n350 ms 35.0% 350 ms 35.0% shop Cart#tax\n"
	  "300 ms 30.0% 350 ms 35.0% shop qsort\n100 ms 10.0% 800 ms 80.0% shop Cart#total\n$" },
	{ "cpu",
	  "top",
	  NULL,
	  { .sort = SORT_TOTAL, .limit = 2 },
	  "FUNCTION\n100 ms 10.0% 800 ms 80.0% shop Cart#total\n0 0.0% 800 ms 80.0% shop <main> (shop.rb)\n$" },
	{ "alloc",
	  "top",
	  NULL,
	  { .value = "live_bytes" },
	  "alloc: 40 kB of live_bytes; exactly 40000 bytes\n\nSELF TOTAL PROCESS FUNCTION\n40 kB 100.0% 40 kB 100.0% shop +1 [new String]\n" },
	{ "alloc",
	  "top",
	  NULL,
	  { .value = "objects", .limit = 1 },
	  "\n100 100.0% 100 100.0% shop +1 [new String]\n$" },
	{ "cpu", "threads", NULL, { 0 }, "\ntotal ms running thread\n" },
	{ "cpu",
	  "tree",
	  NULL,
	  { .has_cutoff = true, .cutoff = 0.1 },
	  "800 ms 80.0% 0 0.0% ├─ shop\n800 ms 80.0% 0 0.0% │ <main> (shop.rb)\n800 ms 80.0% 100 ms 10.0% │ Cart#total\n"
	  "350 ms 35.0% 300 ms 30.0% │ ├─ qsort\n350 ms 35.0% 150 ms 15.0% │ └─ Cart#tax\n"
	  "200 ms 20.0% 0 0.0% │ Cart#tax\n200 ms 20.0% 200 ms 20.0% │ Cart#tax\n200 ms 20.0% 0 0.0% └─ index\n" },
	{ "cpu", "tree", NULL, { .limit = 1 }, "├─ shop\n$" },
	{ "cpu",
	  "callers",
	  "tax",
	  { 0 },
	  "Cart#tax in shop: self 350 ms (35.0%), total 350 ms (35.0%)\ncalled by\n350 ms 35.0% Cart#total\n"
	  "200 ms 20.0% Cart#tax\ncalls\n200 ms 20.0% Cart#tax\n$" },
	{ "cpu",
	  "source",
	  "total",
	  { 0 },
	  "5 def total(items)\n0 0.0% 350 ms 35.0% 6 prices = items.sort\n"
	  "100 ms 10.0% 450 ms 45.0% 7 prices.sum + tax(prices.size)\n8 end\n" },
	{ "cpu",
	  "source",
	  "Index",
	  { 0 },
	  "Index.java (cannot be read here)\nSELF TOTAL LINE\n200 ms 20.0% 200 ms 20.0% 21\n" },
	{ "cpu",
	  "hprof",
	  NULL,
	  { 0 },
	  "TRACE 300001: (thread=200001)\n\tqsort(Native Method)\n\tCart#total(shop.rb:6)\n\t<main>(shop.rb:15)\n" },
	{ "cpu",
	  "hprof",
	  NULL,
	  { .limit = 2 },
	  "CPU SAMPLES BEGIN (total = 100) Tue Nov 14 22:13:20 2023\nrank self accum count trace method\n"
	  "1 30.00% 30.00% 30 300001 qsort\n2 20.00% 50.00% 20 300002 Index.get\nCPU SAMPLES END\n$" },
	{ "calls",
	  "hprof",
	  NULL,
	  { 0 },
	  "CPU TIME (ms) BEGIN (total = 200) Tue Nov 14 22:13:20 2023\nrank self accum count trace method\n"
	  "1 30.00% 30.00% 30 300001 qsort\n" },
	{ "lock",
	  "hprof",
	  NULL,
	  { .limit = 1 },
	  "trace monitor\n1 30.00% 30.00% 0 300001 qsort\nMONITOR TIME END\n" },
	{ "alloc",
	  "hprof",
	  NULL,
	  { .limit = 1 },
	  "rank self accum bytes objs bytes objs trace name\n1 30.00% 30.00% 12000 6 60000 30 300001 String\nSITES END\n" },
};

START_TEST(each_table_shows_the_right_figures)
{
	g_autoptr(Profile) profile = made_shop_profile(cases[_i].event);
	g_autoptr(GRegex) function = g_regex_new(cases[_i].function ?: "", 0, 0, NULL);
	struct view_options options = cases[_i].options;

	options.function = function;

	/* A part that ends in $ is the end of the text. */
	g_autofree char *text =
		g_strconcat(squeezed(made_text(profile, cases[_i].format, options)), "$", NULL);

	assert_contains(text, cases[_i].part);
}
END_TEST

START_TEST(sites_have_no_live_columns_unless_they_were_measured)
{
	g_autoptr(Profile) profile = made_shop_profile("alloc");

	profile->value_count = 2;
	assert_contains(
		squeezed(made_text(profile, "hprof", (struct view_options){ 0 })),
		"rank self accum bytes objs trace name\n1 30.00% 30.00% 60000 30 300001 String\n");
}
END_TEST

START_TEST(source_does_not_wait_for_a_fifo)
{
	g_autoptr(Profile) profile =
		profile_new("cpu", &(struct value_type){ "samples", "count" }, 1);
	g_autoptr(GRegex) any = g_regex_new("", 0, 0, NULL);
	uint32_t id = profile_add_frame(
		profile,
		&(struct frame){ .name = "f", .path = scratch_path("fifo"), .line = UINT32_MAX });

	ck_assert_int_eq(mkfifo(scratch_path("fifo"), 0600), 0);
	profile_add_sample(profile, profile_add_thread(profile, &(struct thread){ 0 }),
			   profile_add_stack(profile, &id, 1), &(int64_t){ 1 });
	assert_contains(made_text(profile, "source", (struct view_options){ .function = any }),
			"cannot be read here");
}
END_TEST

static const char *const text_formats[] = {
	"folded",    "top",  "tree",       "callers",   "source",  "hprof",
	"callgrind", "html", "speedscope", "stackprof", "summary",
};

START_TEST(names_stay_valid_text_in_every_format)
{
	const char *format = text_formats[_i];
	g_autoptr(GRegex) any = g_regex_new("", 0, 0, NULL);
	struct view_options options = {
		.lines = true, .threads = true, .limit = 1000, .function = any
	};

	for (guint32 seed = 0; seed < 10; seed++) {
		g_autoptr(Profile) profile =
			seed ? made_random_profile(seed, 8) : made_awkward_profile();
		const char *text = made_text(profile, format, options);

		ck_assert(g_utf8_validate(text, -1, NULL));
		ck_assert(!strpbrk(text, "\033\r\a") && !strstr(text, "\u2028") &&
			  !strstr(text, "\nline 5"));
		/* The summary has only the heaviest few. */
		if (!seed && !g_str_equal(format, "summary"))
			assert_contains(text, "ééééééé\xef\xbf\xbd");
		if (*text == '{')
			ck_assert_int_eq(json_object_put(json_tokener_parse(text)), 1);
	}
}
END_TEST

START_TEST(rows_are_in_the_order_of_their_text)
{
	g_autoptr(Profile) profile = made_large_profile(5000);
	g_autoptr(View) view = view_new(profile, &(struct view_options){ 0 });

	ck_assert_uint_eq(view->rows->len, 5000);
	for (guint i = 1; i < view->rows->len; i++) {
		const struct stack *a = &view_row(view, i - 1)->stack,
				   *b = &view_row(view, i)->stack;
		uint32_t at = stack_shared_depth(a, b);

		ck_assert_uint_lt(at, b->depth);
		ck_assert(at == a->depth || strcmp(view_label(view, a->frames[at])->text,
						   view_label(view, b->frames[at])->text) < 0);
	}
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_loop_test(tests, each_table_shows_the_right_figures, 0, G_N_ELEMENTS(cases));
	tcase_add_test(tests, sites_have_no_live_columns_unless_they_were_measured);
	tcase_add_test(tests, source_does_not_wait_for_a_fifo);
	tcase_add_loop_test(tests, names_stay_valid_text_in_every_format, 0,
			    G_N_ELEMENTS(text_formats));
	tcase_add_test(tests, rows_are_in_the_order_of_their_text);
}
