#include "profile/timeline.h"

void profile_add_slice(struct profile *profile, const struct slice *slice)
{
	static const int64_t zeros[PROFILE_MAX_VALUES];

	profile_add_sample(profile, slice->thread, slice->stack, zeros);
	g_array_append_vals(profile->slices, slice, 1);
}

void profile_add_timeline(struct profile *into, const struct profile *from, const uint32_t *threads,
			  const uint32_t *stacks)
{
	for (guint i = 0; i < from->slices->len; i++) {
		struct slice slice = g_array_index(from->slices, struct slice, i);

		slice.thread = threads[slice.thread];
		slice.stack = stacks[slice.stack];
		profile_add_slice(into, &slice);
	}
	g_array_append_vals(into->gvl_counts, from->gvl_counts->data, from->gvl_counts->len);
}

static gint by_thread(const struct profile *profile, const struct slice *a, const struct slice *b)
{
	const struct thread *first = profile_thread(profile, a->thread);
	const struct thread *second = profile_thread(profile, b->thread);

	return ORDER(first->pid, second->pid) ?: ORDER(first->tid, second->tid);
}

static gint by_thread_and_time(gconstpointer left, gconstpointer right, gpointer profile)
{
	const struct slice *a = left, *b = right;

	return by_thread(profile, a, b) ?: ORDER(a->start_ns, b->start_ns);
}

GArray *slices_by_thread(const struct profile *profile)
{
	GArray *sorted = g_array_copy(profile->slices);

	g_array_sort_with_data(sorted, by_thread_and_time, (gpointer)profile);
	return sorted;
}

bool slices_share_thread(const struct profile *profile, const struct slice *a,
			 const struct slice *b)
{
	return by_thread(profile, a, b) == 0;
}

double *timeline_rates(const struct profile *profile, unsigned value_index)
{
	double *rates = g_new0(double, profile->samples->len + 1);

	for (guint i = 0; i < profile->slices->len; i++) {
		const struct slice *slice = &g_array_index(profile->slices, struct slice, i);

		rates[profile_find_sample(profile, slice->thread, slice->stack)->id] +=
			(double)slice->duration_ns;
	}
	for (guint i = 0; i < profile->samples->len; i++)
		if (rates[i] > 0)
			rates[i] =
				(double)profile_sample(profile, i)->values[value_index] / rates[i];
	return rates;
}
