#include "stack/interleave.h"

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
struct span {
	guint place;
	guint limit;
};

/* Moves to the next entry: below its loop, and above the entry after it. */
static struct span next_span(const GArray *native, struct span span)
{
	struct span next = { span.limit, next_entry(native, MIN(span.limit + 1, native->len)) };

	for (guint i = span.limit; i < next.limit; i++)
		if (link_at(native, i)->role >= ROLE_ENTRY)
			next.place = i + 1;
	return next;
}

/* Before any entry: a main program, or functions written in C, which the runtime called. */
static struct span first_span(const GArray *native)
{
	struct span span = { first_resume(native), next_entry(native, 0) };

	if (span.place < span.limit) {
		while (span.place < span.limit && link_at(native, span.place)->role == ROLE_RESUME)
			span.place++;
		return span;
	}
	span.place = 0;
	while (span.place < span.limit && link_at(native, span.place)->role == ROLE_FOREIGN)
		span.place++;
	span.place = span.place < span.limit    ? span.place + 1
		     : span.limit < native->len ? span.place
						: 0;
	return span;
}

/* Just above the frame of its own function or, if a tail call removed that, of its library. */
static guint place_function(const GArray *native, struct span span, const struct link *frame)
{
	for (guint i = span.place; frame->file && i < span.limit; i++) {
		const struct link *candidate = link_at(native, i);

		if (candidate->file == frame->file &&
		    (candidate->function == frame->function || candidate->role == ROLE_FOREIGN))
			return i;
	}
	return span.place;
}

GArray *interleave(const GArray *native, const GArray *language, bool from_root)
{
	GArray *merged =
		g_array_sized_new(FALSE, FALSE, sizeof(struct link), native->len + language->len);
	/* Entries that only the language run has if positive, or only the native run if negative.
	 */
	int surplus = from_root ? 0
				: (int)count_language_entries(language) -
					  (int)count_native_entries(native);
	struct span span =
		surplus > 0 ? (struct span){ 0, next_entry(native, 0) } : first_span(native);
	guint copied = 0;

	for (; surplus < 0; surplus++)
		span = next_span(native, span);
	for (guint i = 0; i < language->len; i++) {
		const struct link *frame = link_at(language, i);

		if (frame->raw->flags & RAW_ENTRY && surplus-- <= 0)
			span = next_span(native, span);
		if (surplus <= 0)
			span.place = place_function(native, span, frame);
		for (; copied < span.place; copied++)
			g_array_append_vals(merged, link_at(native, copied), 1);
		g_array_append_vals(merged, frame, 1);
	}
	for (; copied < native->len; copied++)
		g_array_append_vals(merged, link_at(native, copied), 1);
	return merged;
}
