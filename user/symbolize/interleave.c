#include "symbolize/interleave.h"

static const struct link *link_at(const GArray *links, guint index)
{
	return &g_array_index(links, struct link, index);
}

/* The first frame from here on that enters the interpreter, or the end. */
static guint next_entry(const GArray *native, guint from)
{
	for (; from < native->len; from++)
		if (link_at(native, from)->role == ROLE_ENTRY &&
		    (from == 0 || link_at(native, from)->enters_anew ||
		     link_at(native, from - 1)->role != ROLE_ENTRY))
			break;
	return from;
}

static guint first_resume(const GArray *native)
{
	guint at = 0;

	while (at < native->len && link_at(native, at)->role != ROLE_RESUME)
		at++;
	return at;
}

bool is_in_interpreter(const GArray *native)
{
	return MIN(next_entry(native, 0), first_resume(native)) < native->len;
}

guint count_native_entries(const GArray *native)
{
	guint count = 0;

	for (guint at = next_entry(native, 0); at < native->len; at = next_entry(native, at + 1))
		count++;
	return count;
}

guint count_language_entries(const GArray *language)
{
	guint count = 0;

	for (guint i = 0; i < language->len; i++)
		count += (link_at(language, i)->raw->flags & RAW_ENTRY) != 0;
	return count;
}

/* The native frames among which the next language frames belong: from place up to limit. */
struct region {
	guint place;
	guint limit;
};

/* Moves to the next entry: below its loop, and above the entry after it. */
static struct region next_region(const GArray *native, struct region region)
{
	struct region next = { region.limit,
			       next_entry(native, MIN(region.limit + 1, native->len)) };

	for (guint i = region.limit; i < next.limit; i++)
		if (link_at(native, i)->role >= ROLE_ENTRY)
			next.place = i + 1;
	return next;
}

/* Before any entry: a main program, or functions written in C, which the runtime called. */
static struct region first_region(const GArray *native)
{
	struct region region = { first_resume(native), next_entry(native, 0) };

	if (region.place < region.limit) {
		while (region.place < region.limit &&
		       link_at(native, region.place)->role == ROLE_RESUME)
			region.place++;
		return region;
	}
	region.place = 0;
	while (region.place < region.limit && link_at(native, region.place)->role == ROLE_FOREIGN)
		region.place++;
	region.place = region.place < region.limit  ? region.place + 1
		       : region.limit < native->len ? region.place
						    : 0;
	return region;
}

/* Just above the frame of its own function or, if a tail call removed that, of its library. */
static guint place_function(const GArray *native, struct region region, const struct link *frame)
{
	for (guint i = region.place; frame->file && i < region.limit; i++) {
		const struct link *candidate = link_at(native, i);

		if (candidate->raw->kind == RAW_NATIVE && candidate->file == frame->file &&
		    (candidate->function == frame->function || candidate->role == ROLE_FOREIGN))
			return i;
	}
	return region.place;
}

GArray *interleave(const GArray *native, const GArray *language, bool from_root)
{
	GArray *merged = g_array_new(FALSE, FALSE, sizeof(struct link));
	/* Entries that only the language run has if positive, or only the native run if negative.
	 */
	int surplus = from_root ? 0
				: (int)count_language_entries(language) -
					  (int)count_native_entries(native);
	struct region region =
		surplus > 0 ? (struct region){ 0, next_entry(native, 0) } : first_region(native);
	struct link *next =
		(struct link *)g_array_set_size(merged, native->len + language->len)->data;
	guint copied = 0;

	for (; surplus < 0; surplus++)
		region = next_region(native, region);
	for (guint i = 0; i < language->len; i++) {
		const struct link *frame = link_at(language, i);

		if (frame->raw->flags & RAW_ENTRY && surplus-- <= 0)
			region = next_region(native, region);
		if (surplus <= 0)
			region.place = place_function(native, region, frame);
		for (; copied < region.place; copied++)
			*next++ = *link_at(native, copied);
		*next++ = *frame;
	}
	for (; copied < native->len; copied++)
		*next++ = *link_at(native, copied);
	return merged;
}
