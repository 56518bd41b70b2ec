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
