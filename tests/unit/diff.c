/* The verdicts of a diff, on seeded random samples of a program whose true costs are known. */
#include "diff/diff.h"
#include "support/spelled_profile.h"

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

/* A machine whose speed differs from run to run by up to this much, as a shared one's does. */
#define UNSTEADINESS 0.3

enum {
	RUNS = 5,
	TRIALS = 100
};

static struct diff *compare_runs(GRand *random, double factor, enum diff_mode mode,
				 unsigned after_runs)
{
	g_autoptr(GPtrArray) runs = g_ptr_array_new_with_free_func((GDestroyNotify)profile_free);

	for (unsigned i = 0; i < RUNS + after_runs; i++)
		g_ptr_array_add(
			runs, sample_program(random, i < RUNS ? 1 : factor,
					     0.25 * (1 + g_rand_double_range(random, -UNSTEADINESS,
									     UNSTEADINESS))));

	const struct profile *const *all = (const struct profile *const *)runs->pdata;

	return diff_new((struct diff_side[]){ { all, RUNS }, { all + RUNS, after_runs } },
			&(struct view_options){ 0 }, mode, NULL);
}

static const struct {
	double factor;
	enum diff_mode mode;
	unsigned after_runs;
	enum verdict verdict;
} series[] = {
	{ 1, DIFF_ABSOLUTE, RUNS },
	{ 2, DIFF_ABSOLUTE, RUNS, GREW },
	{ 1, DIFF_ABSOLUTE, 2 },
	{ 2, DIFF_ABSOLUTE, 3, GREW },
	{ 1, DIFF_RELATIVE, RUNS },
	{ 1.3, DIFF_RELATIVE, 3, GREW },
	/* What got faster makes nothing else look slower. */
	{ 0.3, DIFF_ABSOLUTE, RUNS, SHRANK },
};

START_TEST(several_runs_tell_a_change_from_an_unsteady_machine)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(_i);
	unsigned false_alarms = 0, led = 0;

	for (int trial = 0; trial < TRIALS; trial++) {
		g_autoptr(Diff) diff = compare_runs(random, series[_i].factor, series[_i].mode,
						    series[_i].after_runs);
		g_autoptr(GArray) ranking = diff_ranking(diff);
		const struct function_change *first = (const struct function_change *)ranking->data;

		bool others_changed = false;

		for (guint i = 1; i < FUNCTIONS; i++)
			others_changed |= diff->changes[i].self.verdict != NOISE;
		false_alarms += others_changed;
		led += first->self.verdict == series[_i].verdict &&
		       (first->label == 0 || series[_i].verdict == NOISE);
	}
	ck_assert_uint_le(false_alarms, TRIALS / 20);
	ck_assert_uint_ge(led, TRIALS - TRIALS / 20);
}
END_TEST

/* From a printed table of the distribution: its two-sided 1% points. */
START_TEST(students_t_has_its_tabled_values)
{
	static const double points[][2] = {
		{ 1, 63.657 }, { 2, 9.925 }, { 3, 5.841 }, { 8, 3.355 }, { 29, 2.756 }
	};

	ck_assert_double_eq_tol(t_chance(-points[_i][1], (unsigned)points[_i][0]), 0.01, 1e-4);
}
END_TEST

#define CALLERS                                                                                    \
	"ruby/1/1;ruby|serve|/gems/puma-6.0.0/server.rb;ruby|wrap|/app/wrap.rb;ruby|index|/app/shop.rb"
#define LIBRARY(name) ";ruby|" name "|/gems/pg-1.5.0/pg.rb "

/* Of `costly`, the part that is slowed down, nothing is its own value. */
static struct profile *shop(int costly)
{
	g_autofree char *stacks = g_strdup_printf(
		CALLERS ";ruby|costly|/app/cart.rb" LIBRARY(
			"send") "%d\n" CALLERS
				";ruby|costly|/app/cart.rb" LIBRARY(
					"parse") "%d\n" CALLERS
						 ";ruby|costly|/app/cart.rb;ruby|helper|/app/cart.rb" LIBRARY(
							 "quote") "%d\n" CALLERS
								  ";ruby|render|/app/cart.rb 1000\n",
		costly, costly, costly);

	return spelled_profile("cpu", stacks);
}

START_TEST(the_own_function_that_explains_a_change_leads)
{
	g_autoptr(Profile) before = shop(_i ? 3000 : 100), after = shop(_i ? 6000 : 200);
	g_autoptr(Diff) diff = compare(before, after, true);
	g_autoptr(GArray) ranking = diff_ranking(diff);

	ck_assert_str_eq(
		view_label(diff->view, g_array_index(ranking, struct function_change, 0).label)
			->text,
		"costly");
	ck_assert_ptr_null(diff_warning(diff));
}
END_TEST

START_TEST(a_scale_that_hides_growth_names_the_function)
{
	g_autoptr(Profile) before = shop(3000), after = shop(6000);
	g_autoptr(Diff) diff = compare(before, after, false), back = compare(after, before, false);
	g_autofree char *warning = diff_warning(diff);

	ck_assert_double_eq_tol(diff->scale, 2, 0.01);
	assert_contains(warning, "costly grew by 100%");
	ck_assert_ptr_null(diff_warning(back));
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_loop_test(tests, only_the_function_that_changed_is_flagged, 0,
			    G_N_ELEMENTS(changes));
	tcase_add_test(tests, microseconds_are_not_taken_for_so_many_samples);
	tcase_add_loop_test(tests, several_runs_tell_a_change_from_an_unsteady_machine, 0,
			    G_N_ELEMENTS(series));
	tcase_add_loop_test(tests, students_t_has_its_tabled_values, 0, 5);
	tcase_add_loop_test(tests, the_own_function_that_explains_a_change_leads, 0, 2);
	tcase_add_test(tests, a_scale_that_hides_growth_names_the_function);
}
