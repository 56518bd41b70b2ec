/* The context of a count, on its way from the kernel's key to a sample's labels. */
#include "profile/labels.h"
#include "support/suite.h"
#include "symbolize/symbolizer.h"

static bool settle_by_tens(G_GNUC_UNUSED void *data, G_GNUC_UNUSED const struct raw_thread *thread,
			   u64 *context, u64 *until)
{
	*context /= 10;
	*until = (*context + 1) * 10;
	return true;
}

static void label_request(G_GNUC_UNUSED void *data, u64 context, GString *labels)
{
	g_autofree char *name = g_strdup_printf("GET /%llu", context);

	labels_add(labels, "request", name);
}

static s64 value_of(const struct profile *profile, const char *request)
{
	s64 sum = 0;

	for (guint i = 0; i < profile->samples->len; i++) {
		const struct sample *sample = profile_sample(profile, i);
		g_autofree char *label =
			labels_find(profile_thread(profile, sample->thread)->labels, "request");

		sum += g_strcmp0(label, request) ? 0 : sample->values[0];
	}
	return sum;
}

START_TEST(one_stack_of_one_thread_is_counted_apart_for_each_context)
{
	static const struct {
		struct raw_stack stack;
		struct raw_frame mark;
	} exiting = { { RECORD_STACK, .id = 7, .native_count = 1 },
		      { MARK_EXIT, .kind = RAW_MARK } };
	static const u64 contexts[] = { 0, 11, 20, 17 };
	g_autoptr(SampleStore) store = sample_store_new();
	g_autoptr(Symbolizer) symbolizer = symbolizer_new(
		&(struct symbolizer_options){ .store = store, .label_context = label_request });
	g_autoptr(Profile) profile =
		profile_new("cpu", &(struct value_type){ "samples", "count" }, 1);

	store_add_stack(store, &exiting.stack);
	for (size_t i = 0; i < G_N_ELEMENTS(contexts); i++)
		store_add_count(store,
				&(struct count_key){ 7, { 10, 10, "app" }, .context = contexts[i] },
				&(struct amount){ 1, { 1 << i } });
	store_settle(store, settle_by_tens, NULL);
	symbolizer_fill(symbolizer, profile, false, &(struct tally){ 0 });
	ck_assert_uint_eq(profile->samples->len, 3);
	ck_assert_int_eq(value_of(profile, NULL), 1);
	ck_assert_int_eq(value_of(profile, "GET /1"), 2 + 8);
	ck_assert_int_eq(value_of(profile, "GET /2"), 4);
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_test(tests, one_stack_of_one_thread_is_counted_apart_for_each_context);
}
