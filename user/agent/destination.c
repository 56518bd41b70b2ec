#include "agent/destination.h"

#include "format/format.h"

struct parcel *parcel_new(GBytes *bytes, const struct profile *profile)
{
	struct parcel parcel = { bytes, profile->start_ns, profile->duration_ns };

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
