/* What the symbolizer and the store keep from one profile to the next, and what they must not. */
#include "support/suite.h"
#include "symbolize/symbolizer.h"

enum {
	DEPTH = 12,
	MANY = 1 << DEPTH
};

static const struct value_type samples = { "samples", "count" };

/* Its frames spell the number's bits. Each has a position, which makes it new to the cache. */
static void add_numbered_stack(struct sample_store *store, u32 number, u16 leaf_kind)
{
	struct {
		struct raw_stack stack;
		struct raw_frame frames[DEPTH + 1];
	} raw = { { RECORD_STACK, number + 1, .native_count = DEPTH + 1 },
		  { { MARK_EXIT, .kind = leaf_kind } } };

	for (u32 i = 0; i < DEPTH; i++)
		raw.frames[DEPTH - i] = (struct raw_frame){ number >> i & 1 ? MARK_GC : MARK_EXEC,
							    number, RAW_MARK };
	store_add_stack(store, &raw.stack);
	store_add_count(store, &(struct count_key){ number + 1 },
			&(struct amount){ 1, { number } });
}

static void assert_stacks_spell_their_values(const struct profile *profile, guint count)
{
	ck_assert_uint_eq(profile->samples->len, count);
	for (guint i = 0; i < count; i++) {
		const struct sample *sample = profile_sample(profile, i);
		const struct stack *stack = profile_stack(profile, sample->stack);
		s64 number = 0;

		for (u32 at = 0; at < DEPTH; at++)
			number |=
				g_str_equal(profile_frame(profile, stack->frames[at])->name, "[gc]")
				<< at;
		ck_assert_int_eq(number, sample->values[0]);
	}
}

static struct profile *take(struct symbolizer *symbolizer)
{
	struct profile *profile = symbolizer_new_profile(symbolizer, "cpu", &samples, 1);

	symbolizer_fill(symbolizer, profile, false, &(struct tally){ 0 });
	return profile;
}

START_TEST(each_profile_has_only_its_own_frames_and_outlasts_the_names)
{
	g_autoptr(SampleStore) store = sample_store_new();
	struct symbolizer *symbolizer =
		symbolizer_new(&(struct symbolizer_options){ .store = store });

	add_numbered_stack(store, MANY - 1, RAW_MARK);

	g_autoptr(Profile) ones = take(symbolizer);

	add_numbered_stack(store, 0, RAW_MARK);

	g_autoptr(Profile) zeros = take(symbolizer);

	for (u32 number = 0; number < MANY; number++)
		add_numbered_stack(store, number, RAW_MARK);

	g_autoptr(Profile) all = take(symbolizer);

	/* By now the cache has far more than a profile uses, and starts afresh. */
	add_numbered_stack(store, 5, RAW_MARK);

	g_autoptr(Profile) five = take(symbolizer);

	symbolizer_free(symbolizer);
	ck_assert_uint_eq(zeros->frames->len, 2);
	assert_stacks_spell_their_values(ones, 1);
	assert_stacks_spell_their_values(zeros, 1);
	assert_stacks_spell_their_values(all, MANY);
	assert_stacks_spell_their_values(five, 1);
}
END_TEST

START_TEST(stacks_that_a_perf_map_may_yet_name_are_not_named_early)
{
	g_autoptr(SampleStore) store = sample_store_new();

	for (u32 number = 0; number < MANY; number++) {
		ck_assert(!store_is_crowded(store));
		add_numbered_stack(store, number, RAW_MARK);
	}
	ck_assert(store_is_crowded(store));
	add_numbered_stack(store, MANY, RAW_ANONYMOUS);
	ck_assert(!store_is_crowded(store));
}
END_TEST

START_TEST(symbols_outlast_the_forgetting_of_a_crowd)
{
	static const struct raw_symbol symbol = { RECORD_SYMBOL, .id = 9 };
	g_autoptr(SampleStore) store = sample_store_new();

	store_add_symbol(store, &symbol);
	add_numbered_stack(store, 0, RAW_MARK);
	for (int i = 0; i < 10; i++)
		store_forget_stacks(store);
	ck_assert_ptr_null(store_resolve(store, &(struct count_key){ 1 }).stack);
	ck_assert_ptr_nonnull(store_find_symbol(store, symbol.id));
}
END_TEST

static bool settle_if(void *is_time, G_GNUC_UNUSED const struct raw_thread *thread, u64 *context,
		      G_GNUC_UNUSED u64 *until)
{
	*context = 0;
	return is_time;
}

START_TEST(a_count_keeps_its_stack_for_as_long_as_its_request_lasts)
{
	g_autoptr(SampleStore) store = sample_store_new();

	store_add_stack(store, &(struct raw_stack){ RECORD_STACK, 7 });
	store_add_count(store, &(struct count_key){ 7, .context = 2 }, &(struct amount){ 1 });
	for (int i = 0; i < 10; i++) {
		store_settle(store, settle_if, NULL);
		store_forget(store);
	}
	store_settle(store, settle_if, store);

	g_autoptr(GArray) counts = store_take_counts(store);

	ck_assert_uint_eq(counts->len, 1);
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_test(tests, a_count_keeps_its_stack_for_as_long_as_its_request_lasts);
	tcase_add_test(tests, each_profile_has_only_its_own_frames_and_outlasts_the_names);
	tcase_add_test(tests, stacks_that_a_perf_map_may_yet_name_are_not_named_early);
	tcase_add_test(tests, symbols_outlast_the_forgetting_of_a_crowd);
}
