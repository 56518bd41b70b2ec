#include "agent/destination.h"

#include "format/format.h"
#include "view/select.h"

/* Parts repeat each other's names, so together they are larger than the whole. */
#define SPARE_ROOM 1.25

struct parcel *parcel_new(GBytes *bytes, const struct profile *profile)
{
	struct parcel parcel = { bytes, profile->start_ns, profile->duration_ns, .profiles = 1 };

	return g_memdup2(&parcel, sizeof(parcel));
}

void parcel_free(struct parcel *parcel)
{
	g_bytes_unref(parcel->bytes);
	g_free(parcel);
}

GBytes *pack_pprof(const struct profile *profile)
{
	char *bytes = NULL;
	size_t size = 0;
	FILE *out = open_memstream(&bytes, &size);

	/* Only a lack of memory can make it fail, and GLib ends the program for that too. */
	if (!out || !format_write(&pprof_format, profile, &(struct view_options){ 0 }, out, NULL) ||
	    fclose(out))
		g_error("cannot pack a profile: out of memory");
	return g_bytes_new_take(bytes, size);
}

void offer_in_parts(const struct profile *profile, offer_function *offer, void *context)
{
	guint total = profile->samples->len, count = total;

	for (guint first = 0, kept = 0; first < total;) {
		count = MIN(count, total - first);

		g_autoptr(Profile) part =
			count < total
				? profile_select(profile, &(struct selection){ .first = first,
									       .count = count })
				: NULL;

		/* Profiles of one series and millisecond would be taken for copies. */
		if (part)
			part->start_ns += (int64_t)kept * NS_IN_MS;

		double share = offer(part ?: profile, count == 1, context);

		if (share <= 1 || count == 1) {
			first += count;
			kept++;
		}
		count = (guint)CLAMP(count / (share * SPARE_ROOM), 1, total);
	}
}

void count_in_nanoseconds(struct profile *profile, unsigned value)
{
	int64_t factor = profile_value_ns(profile, value);

	profile->value_types[value].unit = "nanoseconds";
	profile->totals[value] *= factor;
	for (guint i = 0; i < profile->samples->len; i++)
		((struct sample *)profile->samples->pdata[i])->values[value] *= factor;
}
