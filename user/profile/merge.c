#include "profile/merge.h"

#include <math.h>

#include "profile/heaps.h"
#include "profile/periods.h"
#include "profile/requests.h"
#include "profile/states.h"
#include "profile/timeline.h"

#define DEFAULT_TICK_NS (1e9 / 99)
#define HEAP_GRAIN_BYTES 256

int64_t profile_total(const struct profile *profile, unsigned value_index)
{
	return profile->totals[value_index];
}

/*
 * Under wall, a running thread has time and no waits. The timer's rate is not saved, so it is taken
 * to be the default, unless every such stack stands for more than that.
 */
static double count_ticks(const struct profile *profile, unsigned value_index)
{
	bool has_states = profile_has_states(profile);
	double running = 0, least = INFINITY;

	for (guint i = 0; has_states && i < profile->samples->len; i++) {
		const struct sample *sample = profile_sample(profile, i);
		const struct stack *stack = profile_stack(profile, sample->stack);
		double ns = (double)sample->values[value_index] *
			    (double)profile_value_ns(profile, value_index);

		if (ns > 0 && stack->depth &&
		    state_of_leaf(profile_frame(profile, stack->frames[stack->depth - 1])) ==
			    STATE_RUNNING) {
			running += ns;
			least = fmin(least, ns);
		}
	}
	return running / fmax(least, DEFAULT_TICK_NS);
}

/* A value that is no count is taken to come in equal parts: one for each count, or each stack. */
double profile_observations(const struct profile *profile, unsigned value_index)
{
	double count = profile->samples->len;

	/* A snapshot is exact, but a running program's heap wavers by some small objects. */
	if (profile_is_heap(profile) && value_index == HEAP_BYTES)
		return (double)profile_total(profile, HEAP_BYTES) / HEAP_GRAIN_BYTES;

	if (g_str_equal(profile->value_types[value_index].unit, "count"))
		return (double)profile_total(profile, value_index);
	for (unsigned i = profile->value_count; i-- > 0;)
		if (g_str_equal(profile->value_types[i].unit, "count") && profile_total(profile, i))
			count = (double)profile_total(profile, i);
	return count + count_ticks(profile, value_index);
}

void profile_add_samples(struct profile *into, const struct profile *from, const int *sources)
{
	g_autofree uint32_t *frames = g_new(uint32_t, from->frames->len);
	g_autofree uint32_t *threads = g_new(uint32_t, from->threads->len);
	g_autofree uint32_t *stacks = g_new(uint32_t, from->stacks->len);
	g_autoptr(GArray) ids = g_array_new(FALSE, FALSE, sizeof(uint32_t));
	GArray *portions = into->periods ? profile_add_period(into, from) : NULL;

	for (guint i = 0; i < from->frames->len; i++)
		frames[i] = profile_add_frame(into, profile_frame(from, i));
	for (guint i = 0; i < from->threads->len; i++)
		threads[i] = profile_add_thread(into, profile_thread(from, i));
	for (guint i = 0; i < from->samples->len; i++) {
		const struct sample *sample = profile_sample(from, i);
		const struct stack *stack = profile_stack(from, sample->stack);
		struct portion portion = { 0 };

		g_array_set_size(ids, stack->depth);
		for (uint32_t at = 0; at < stack->depth; at++)
			g_array_index(ids, uint32_t, at) = frames[stack->frames[at]];
		for (unsigned value = 0; value < into->value_count; value++)
			portion.values[value] =
				sources[value] < 0 ? 0 : sample->values[sources[value]];
		stacks[sample->stack] = profile_add_stack(into, (uint32_t *)ids->data, ids->len);
		portion.sample = profile_add_sample(into, threads[sample->thread],
						    stacks[sample->stack], portion.values);
		if (portions)
			g_array_append_val(portions, portion);
	}
	profile_add_timeline(into, from, threads, stacks);
	profile_add_requests(into, from, threads);
}

bool profiles_comparable(const struct profile *a, const struct profile *b, GError **error)
{
	g_autofree char *a_values = profile_list_values(a);
	g_autofree char *b_values = profile_list_values(b);

	if (!g_str_equal(a->event, b->event))
		return failed(error, "the events differ, %s and %s", a->event, b->event);
	if (!g_str_equal(a_values, b_values))
		return failed(error, "the values differ, %s against %s", a_values, b_values);
	return true;
}

bool profile_merge(struct profile *into, const struct profile *from, GError **error)
{
	int sources[PROFILE_MAX_VALUES] = { 0 };

	if (!profiles_comparable(into, from, error))
		return false;
	if (into->period_ns != from->period_ns)
		return failed(error, "a sample stands for %g ms in one and %g ms in the other",
			      (double)into->period_ns / 1e6, (double)from->period_ns / 1e6);
	for (unsigned i = 0; i < into->value_count; i++) {
		if (profile_total(into, i) > PROFILE_MAX_TOTAL - profile_total(from, i))
			return failed(error, "their values add up to more than 2^62");
		sources[i] = (int)i;
	}
	profile_add_samples(into, from, sources);
	if (from->start_ns && (!into->start_ns || from->start_ns < into->start_ns))
		into->start_ns = from->start_ns;
	into->duration_ns = add_times(into->duration_ns, from->duration_ns);
	return true;
}
