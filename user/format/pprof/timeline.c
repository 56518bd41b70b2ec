#include "format/pprof/timeline.h"

#include "base/failure.h"
#include "profile/timeline.h"

enum {
	/* A slice is three numbers: see pprof.proto. */
	SAMPLE,
	GAP,
	DURATION,
	SLICE_NUMBERS,
	/* The GVL's events follow a pid and a tid. */
	COUNTS_NUMBERS = 2 + GVL_EVENTS,
};

_Static_assert(sizeof(struct gvl_counts) == COUNTS_NUMBERS * sizeof(uint32_t), "it is saved as is");

static int64_t *slice_numbers(const struct profile *profile)
{
	int64_t *numbers = g_new(int64_t, profile->slices->len * SLICE_NUMBERS), end = 0;

	for (guint i = 0; i < profile->slices->len; i++) {
		const struct slice *slice = &g_array_index(profile->slices, struct slice, i);
		int64_t *own = numbers + i * SLICE_NUMBERS;

		own[SAMPLE] = profile_find_sample(profile, slice->thread, slice->stack)->id;
		own[GAP] = slice->start_ns - end;
		own[DURATION] = slice->duration_ns;
		end = slice->start_ns + slice->duration_ns;
	}
	return numbers;
}

void pprof_write_timeline(const struct profile *profile, GByteArray *packed)
{
	g_autofree int64_t *numbers = slice_numbers(profile);
	Pprof__Profile part = PPROF__PROFILE__INIT;
	guint start = packed->len;

	part.slices = numbers;
	part.n_slices = profile->slices->len * SLICE_NUMBERS;
	part.gvl_counts = (uint32_t *)profile->gvl_counts->data;
	part.n_gvl_counts = profile->gvl_counts->len * COUNTS_NUMBERS;
	g_byte_array_set_size(packed, start + pprof__profile__get_packed_size(&part));
	pprof__profile__pack(&part, packed->data + start);
}

bool pprof_read_timeline(const Pprof__Profile *message, size_t sample_count,
			 struct profile *profile, GError **error)
{
	int64_t end = 0;

	if (message->n_slices % SLICE_NUMBERS || message->n_gvl_counts % COUNTS_NUMBERS)
		return failed(error, "its timeline is cut short");
	/* Equal samples have been merged, and the writer never leaves any. */
	if (message->n_slices && sample_count != profile->samples->len)
		return failed(error, "its timeline does not belong to its samples");
	for (size_t i = 0; i < message->n_slices; i += SLICE_NUMBERS) {
		const int64_t *own = message->slices + i;
		struct slice slice = { .duration_ns = own[DURATION] };

		if ((uint64_t)own[SAMPLE] >= sample_count || slice.duration_ns < 0 ||
		    __builtin_add_overflow(end, own[GAP], &slice.start_ns) || slice.start_ns < 0 ||
		    __builtin_add_overflow(slice.start_ns, slice.duration_ns, &end))
			return failed(error, "slice %zu of its timeline is damaged",
				      i / SLICE_NUMBERS + 1);
		slice.thread = profile_sample(profile, own[SAMPLE])->thread;
		slice.stack = profile_sample(profile, own[SAMPLE])->stack;
		g_array_append_val(profile->slices, slice);
	}
	g_array_append_vals(profile->gvl_counts, message->gvl_counts,
			    message->n_gvl_counts / COUNTS_NUMBERS);
	return true;
}
