/* The saved form loses nothing, stays readable, and is refused cleanly when damaged. */
#include <zlib.h>

#include "format/read.h"
#include "support/made_profile.h"

static struct profile *load(const char *path)
{
	g_autoptr(GPtrArray) warnings = g_ptr_array_new();
	g_autoptr(GError) error = NULL;
	struct profile *profile = profile_read(path, warnings, &error);

	ck_assert_msg(profile, "%s", error ? error->message : "");
	ck_assert_int_eq(warnings->len, 0);
	return profile;
}

/* Every field of the model, as text. */
static const char *describe(const struct profile *profile)
{
	g_autoptr(GString) text = g_string_new(profile->event);
	g_autofree char *values = profile_list_values(profile);

	g_string_append_printf(text, " %s %ld %ld %ld\n", values, profile->period_ns,
			       profile->start_ns, profile->duration_ns);
	for (guint i = 0; i < profile->samples->len; i++) {
		const struct sample *sample = profile_sample(profile, i);
		const struct thread *thread = profile_thread(profile, sample->thread);
		const struct stack *stack = profile_stack(profile, sample->stack);

		g_string_append_printf(text, "%u %u %s|%s|%s", thread->pid, thread->tid,
				       thread->process_name, thread->name, thread->labels);
		for (unsigned value = 0; value < profile->value_count; value++)
			g_string_append_printf(text, " %ld", sample->values[value]);
		for (uint32_t at = 0; at < stack->depth; at++) {
			const struct frame *frame = profile_frame(profile, stack->frames[at]);

			g_string_append_printf(text, "\n\t%u %u %s|%s|%s|%s %u %u", frame->kind,
					       frame->flags, frame->name, frame->module,
					       frame->file, frame->path, frame->line,
					       frame->first_line);
		}
		g_string_append_c(text, '\n');
	}
	return g_intern_string(text->str);
}

START_TEST(every_view_of_a_saved_profile_is_that_of_the_original)
{
	g_autoptr(Profile) original = made_random_profile(_i, 60);
	g_autoptr(Profile) saved = load(made_file(made_random_profile(_i, 60), "saved.pb.gz"));
	g_autoptr(GRegex) focus = g_regex_new("^a", 0, 0, NULL);
	g_autoptr(GRegex) ignore = g_regex_new("rb", 0, 0, NULL);

	ck_assert(describe(saved) == describe(original));
	for (unsigned bits = 0; bits < 1 << 9; bits++) {
		const char *last = original->value_types[original->value_count - 1].name;
		struct view_options options = {
			.frames = bits & 3,
			.lines = bits >> 2 & 1,
			.threads = bits >> 3 & 1,
			.pids = bits >> 4 & 1,
			.depth = bits >> 5 & 1 ? 2 : 0,
			.focus = bits >> 6 & 1 ? focus : NULL,
			.ignore = bits >> 7 & 1 ? ignore : NULL,
			.value = bits >> 8 & 1 ? (char *)last : NULL,
		};

		ck_assert_str_eq(made_text(saved, "folded", options),
				 made_text(original, "folded", options));
	}
}
END_TEST

START_TEST(a_file_of_format_1_opens_whole)
{
	g_autoptr(Profile) saved = load("tests/data/shop-format-1.pb.gz");
	g_autoptr(Profile) original = made_shop_profile("cpu");

	ck_assert_str_eq(describe(saved), describe(original));
}
END_TEST

static GByteArray *unpacked_shop(void)
{
	GByteArray *bytes = g_byte_array_set_size(g_byte_array_new(), 1 << 16);
	gzFile file = gzopen(made_file(made_shop_profile("cpu"), "shop.pb.gz"), "r");

	g_byte_array_set_size(bytes, gzread(file, bytes->data, bytes->len));
	gzclose(file);
	return bytes;
}

/* NULL when the bytes could be read. */
static const char *refusal(const void *bytes, size_t size)
{
	g_autoptr(GPtrArray) warnings = g_ptr_array_new_with_free_func(g_free);
	g_autoptr(GError) error = NULL;
	const char *path = scratch_path("input");

	ck_assert(g_file_set_contents_full(path, bytes, (gssize)size, G_FILE_SET_CONTENTS_NONE,
					   0600, NULL));

	g_autoptr(Profile) profile = profile_read(path, warnings, &error);

	ck_assert(!profile != !error);
	if (profile)
		made_text(profile, "folded", (struct view_options){ .lines = true });
	return error ? g_intern_string(error->message) : NULL;
}

START_TEST(a_later_format_is_refused)
{
	g_autoptr(GByteArray) bytes = unpacked_shop();
	char *version = memmem(bytes->data, bytes->len, "format 1", 8);

	ck_assert_ptr_null(refusal(bytes->data, bytes->len));
	version[7] = '9';
	assert_contains(refusal(bytes->data, bytes->len), "it has format 9");
}
END_TEST

START_TEST(a_file_cut_anywhere_is_refused)
{
	g_autofree char *bytes = NULL;
	size_t size;

	ck_assert(g_file_get_contents("tests/data/shop-format-1.pb.gz", &bytes, &size, NULL));
	while (--size > 1)
		assert_contains(refusal(bytes, size) ?: "read", "damaged or cut short");
}
END_TEST

START_TEST(any_damaged_byte_gives_a_profile_or_an_error)
{
	g_autoptr(GByteArray) bytes = unpacked_shop();
	unsigned refused = 0;

	for (guint i = 0; i < bytes->len; i++) {
		for (int bit = 0; bit < 8; bit += 2 + (bit == 4)) {
			bytes->data[i] ^= 1 << bit;
			refused += refusal(bytes->data, bytes->len) != NULL;
			bytes->data[i] ^= 1 << bit;
		}
	}
	ck_assert_uint_gt(refused, bytes->len);
}
END_TEST

/* One value type, and the strings "" and "n". */
#define HEADER "\x0a\x04\x08\x01\x10\x01\x32\x00\x32\x01n"
#define CASE(bytes, message)                                                                       \
	{                                                                                          \
		bytes, sizeof(bytes) - 1, message                                                  \
	}

static const struct {
	const char *bytes;
	size_t size;
	const char *message;
} damaged[] = {
	CASE(HEADER "\x12\x04\x08\x09\x10\x01", "sample 1: the file lacks its location 9"),
	CASE(HEADER "\x12\x04\x10\x01\x10\x01", "sample 1: it has 2 values"),
	CASE(HEADER "\x12\x0b\x10\xff\xff\xff\xff\xff\xff\xff\xff\xff\x01", "a value is negative"),
	CASE(HEADER "\x22\x06\x08\x03\x22\x02\x08\x05",
	     "location 3: the file lacks its function 5"),
	CASE(HEADER "\x68\x07", "a string that the file lacks"),
	CASE(HEADER "\x12\x09\x10", "byte 11: the data ends inside a field"),
	CASE(HEADER "\x12\xff\xff\xff\xff\x7f", "byte 11: a field ends past the limit of 1024 MiB"),
	CASE("\177ELF\2\1\1\0", "neither UTF-8 text nor whole pprof"),
};

START_TEST(an_error_names_the_cause_and_the_place)
{
	assert_contains(refusal(damaged[_i].bytes, damaged[_i].size) ?: "read",
			damaged[_i].message);
}
END_TEST

START_TEST(a_value_that_would_overflow_a_total_costs_no_other)
{
	static const int64_t sizes[] = { 10, INT64_MAX, -1, PROFILE_MAX_TOTAL, INT64_MIN, 20 };
	g_autoptr(Profile) profile = made_shop_profile("alloc");
	struct sample before = *profile_sample(profile, 0);
	int64_t objects = profile->totals[0], bytes = profile->totals[1];

	for (size_t i = 0; i < G_N_ELEMENTS(sizes); i++)
		profile_add_sample(profile, before.thread, before.stack,
				   (int64_t[]){ 1, sizes[i], 0, 0 });
	ck_assert_int_eq(profile->totals[0], objects + 6);
	ck_assert_int_eq(profile->totals[1], bytes + 30);
	ck_assert_int_eq(profile_sample(profile, 0)->values[1], before.values[1] + 30);
	ck_assert_uint_eq(profile->values_left_out, 4);
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_loop_test(tests, every_view_of_a_saved_profile_is_that_of_the_original, 1, 7);
	tcase_add_test(tests, a_file_of_format_1_opens_whole);
	tcase_add_test(tests, a_later_format_is_refused);
	tcase_add_test(tests, a_file_cut_anywhere_is_refused);
	tcase_add_test(tests, any_damaged_byte_gives_a_profile_or_an_error);
	tcase_add_loop_test(tests, an_error_names_the_cause_and_the_place, 0,
			    G_N_ELEMENTS(damaged));
	tcase_add_test(tests, a_value_that_would_overflow_a_total_costs_no_other);
}
