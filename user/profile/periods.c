#include "profile/periods.h"

#include <string.h>

static void period_clear(gpointer period)
{
	g_clear_pointer(&((struct period *)period)->portions, g_array_unref);
}

static gint by_sample(gconstpointer left, gconstpointer right)
{
	return ORDER(((const struct portion *)left)->sample,
		     ((const struct portion *)right)->sample);
}

static gint by_start(gconstpointer left, gconstpointer right)
{
	return ORDER(((const struct period *)left)->start_ns,
		     ((const struct period *)right)->start_ns);
}

static void merge_equal_portions(GArray *array)
{
	struct portion *portions = (struct portion *)array->data;
	guint count = 0;

	g_array_sort(array, by_sample);
	for (guint i = 0; i < array->len; i++) {
		if (!count || portions[count - 1].sample != portions[i].sample) {
			portions[count++] = portions[i];
			continue;
		}
		for (unsigned value = 0; value < PROFILE_MAX_VALUES; value++)
			portions[count - 1].values[value] += portions[i].values[value];
	}
	g_array_set_size(array, count);
}

static void join(struct period *into, struct period *from)
{
	into->end_ns = MAX(into->end_ns, from->end_ns);
	into->recorded_ns = add_times(into->recorded_ns, from->recorded_ns);
	into->count += from->count;
	g_array_append_vals(into->portions, from->portions->data, from->portions->len);
	period_clear(from);
}

/* Those that start in the same step of a grid become one, which leaves at most half the limit. */
static void join_neighbours(GArray *array)
{
	struct period *periods = (struct period *)array->data;
	guint count = 0;

	g_array_sort(array, by_start);

	int64_t first = periods->start_ns;
	int64_t step = (periods[array->len - 1].start_ns - first) / (MAX_PERIODS / 2) + 1;

	for (guint i = 0; i < array->len; i++) {
		struct period next = periods[i];

		periods[i].portions = NULL;
		if (count &&
		    (periods[count - 1].start_ns - first) / step == (next.start_ns - first) / step)
			join(&periods[count - 1], &next);
		else
			periods[count++] = next;
	}
	g_array_set_size(array, count);
	for (guint i = 0; i < count; i++)
		merge_equal_portions(periods[i].portions);
}

GArray *profile_add_period(struct profile *profile, const struct profile *from)
{
	struct period period = {
		from->start_ns, add_times(from->start_ns, from->duration_ns), from->duration_ns, 1,
		g_array_sized_new(FALSE, FALSE, sizeof(struct portion), from->samples->len)
	};

	if (profile->periods->len == MAX_PERIODS)
		join_neighbours(profile->periods);
	g_array_append_val(profile->periods, period);
	return period.portions;
}

void profile_keep_periods(struct profile *profile)
{
	profile->periods = g_array_new(FALSE, FALSE, sizeof(struct period));
	g_array_set_clear_func(profile->periods, period_clear);
	if (!profile->samples->len && !profile->duration_ns)
		return;

	GArray *portions = profile_add_period(profile, profile);

	for (guint i = 0; i < profile->samples->len; i++) {
		struct portion portion = { i };

		memcpy(portion.values, profile_sample(profile, i)->values, sizeof(portion.values));
		g_array_append_val(portions, portion);
	}
}
