/* The verdicts of a diff, on seeded random samples of a program whose true costs are known. */
#include "view/diff.h"
#include "support/suite.h"

enum {
	FUNCTIONS = 60,
	PAIRS = 200,
	SAMPLES = 20000
};

/* Function i takes 1/(i+1) parts of the time, so the first takes 21%; `factor` multiplies that. */
static struct profile *sample_program(GRand *random, double factor, double length)
{
	struct profile *profile = profile_new("cpu", &(struct value_type){ "samples", "count" }, 1);
	uint32_t thread = profile_add_thread(profile, &(struct thread){ 0 });
	double ends[FUNCTIONS], sum = 0, usual = 0;

	for (int i = 0; i < FUNCTIONS; i++) {
		g_autofree char *name = g_strdup_printf("f%02d", i);
		uint32_t frame = profile_add_frame(profile, &(struct frame){ .name = name });

		profile_add_stack(profile, &frame, 1);
		ends[i] = sum += (i ? 1 : factor) / (i + 1);
		usual += 1.0 / (i + 1);
	}
	for (int left = (int)(SAMPLES * length * sum / usual); left > 0; left--) {
		double point = g_rand_double_range(random, 0, sum);
		uint32_t stack = 0;

		while (ends[stack] < point)
			stack++;
		profile_add_sample(profile, thread, stack, &(int64_t){ 1 });
	}
	return profile;
}

static struct diff *compare(const struct profile *before, const struct profile *after,
			    bool absolute)
{
	const struct diff_side sides[] = { { &before, 1 }, { &after, 1 } };

	return diff_new(sides, &(struct view_options){ 0 },
			absolute ? DIFF_ABSOLUTE : DIFF_RELATIVE, NULL);
}

static const struct {
	double factor, length;
	bool absolute;
	enum verdict verdict;
} changes[] = {
	{ 1, 1, false, NOISE },
	{ 1, 0.3, false, NOISE },
	{ 1, 1, true, NOISE },
	{ 1.2, 1, false, GREW },
	{ 1.2, 2, false, GREW },
	{ 1.2, 1, true, GREW },
	/* The others' shares rise, but they did not grow. */
	{ 0.1, 1, false, SHRANK },
};

START_TEST(only_the_function_that_changed_is_flagged)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(_i);
	unsigned found = 0, false_alarms = 0;
	double growth = 0;

	for (int pair = 0; pair < PAIRS; pair++) {
		g_autoptr(Profile) before = sample_program(random, 1, 1);
		g_autoptr(Profile) after =
			sample_program(random, changes[_i].factor, changes[_i].length);
		g_autoptr(Diff) diff = compare(before, after, changes[_i].absolute);

		found += diff->changes[0].self.verdict == changes[_i].verdict;
		growth += diff->changes[0].self.growth / PAIRS;
		for (guint i = 1; i < FUNCTIONS; i++)
			false_alarms += leading_change(&diff->changes[i])->verdict != NOISE;
	}
	/* The promise is one false alarm in a thousand diffs. */
	ck_assert_uint_le(false_alarms, 1);
	ck_assert_uint_ge(found, PAIRS - 1);
	ck_assert_double_eq_tol(growth, changes[_i].factor - 1, 0.01);
}
END_TEST

static struct profile *two_waits(int64_t first, int64_t second)
{
	struct profile *profile =
		profile_new("lock", &(struct value_type){ "time", "microseconds" }, 1);
	uint32_t thread = profile_add_thread(profile, &(struct thread){ 0 });

	for (uint32_t i = 0; i < 2; i++) {
		profile_add_frame(profile, &(struct frame){ .name = i ? "b" : "a" });
		profile_add_sample(profile, thread, profile_add_stack(profile, &i, 1),
				   i ? &second : &first);
	}
	return profile;
}

START_TEST(microseconds_are_not_taken_for_so_many_samples)
{
	g_autoptr(Profile) before = two_waits(1000000, 1000000);
	g_autoptr(Profile) after = two_waits(1100000, 1000000);
	g_autoptr(Diff) diff = compare(before, after, false);

	ck_assert_int_eq(diff->changes[0].self.verdict, NOISE);
	ck_assert_double_eq_tol(diff->changes[0].self.growth, 0.1, 0.001);
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_loop_test(tests, only_the_function_that_changed_is_flagged, 0,
			    G_N_ELEMENTS(changes));
	tcase_add_test(tests, microseconds_are_not_taken_for_so_many_samples);
}
