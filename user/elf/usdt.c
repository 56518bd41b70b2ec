#include "elf/usdt.h"

#include <string.h>

enum {
	NT_STAPSDT = 3,
	/* The provider, the name and the arguments. */
	NOTE_STRINGS = 3,
};

/* How a note begins. */
struct note_addresses {
	u64 address;
	/* Of .stapsdt.base, which shows how far prelinking has moved the file since. */
	u64 base;
	u64 semaphore;
};

static void add_note(GArray *notes, const char *body, size_t size, u64 base)
{
	struct note_addresses at;
	const char *strings[NOTE_STRINGS], *end = body + size;

	if (size < sizeof(at))
		return;
	memcpy(&at, body, sizeof(at));
	body += sizeof(at);
	for (u32 i = 0; i < NOTE_STRINGS; i++) {
		const char *last = memchr(body, 0, end - body);

		if (!last)
			return;
		strings[i] = body;
		body = last + 1;
	}

	u64 moved = base && at.base ? base - at.base : 0;
	struct usdt_note note = { strings[0], strings[1], strings[2], at.address + moved,
				  at.semaphore ? at.semaphore + moved : 0 };

	/* The linker leaves the notes of the functions that it discards. */
	if (at.address)
		g_array_append_val(notes, note);
}

GArray *usdt_notes(const struct elf_file *file)
{
	GArray *notes = g_array_new(FALSE, FALSE, sizeof(struct usdt_note));
	GElf_Shdr section;
	GElf_Nhdr note;
	u64 base = elf_file_section(file, ".stapsdt.base", &section) ? section.sh_addr : 0;
	Elf_Data *data = elf_file_section(file, ".note.stapsdt", &section);

	for (size_t next = 0, name, body;
	     data && (next = gelf_getnote(data, next, &note, &name, &body));)
		if (note.n_type == NT_STAPSDT)
			add_note(notes, (const char *)data->d_buf + body, note.n_descsz, base);
	return notes;
}

char **usdt_split_arguments(const struct usdt_note *note)
{
	g_autofree char *text = g_strstrip(g_strdup(note->arguments));

	return g_regex_split_simple("(?<!,|lsl|xtw) +", text, G_REGEX_RAW, 0);
}

static bool has(const GMatchInfo *match, const char *group)
{
	g_autofree char *text = g_match_info_fetch_named(match, group);

	return text && *text;
}

static s64 number(const GMatchInfo *match, const char *group, s64 otherwise)
{
	g_autofree char *text = g_match_info_fetch_named(match, group);

	return text && *text ? (s64)strtoull(text, NULL, 0) : otherwise;
}

static bool parse_register(const GMatchInfo *match, const char *group, u8 *out)
{
	g_autofree char *name = g_match_info_fetch_named(match, group);

	return name && usdt_parse_register(name, out);
}

bool usdt_parse_argument(const char *text, struct probe_argument *out)
{
	g_autofree char *pattern =
		g_strdup_printf("^(?:(?<size>-?[1248])f?@)?(?:%s|.*)$", usdt_operand_syntax);
	g_autoptr(GRegex) form = g_regex_new(pattern, G_REGEX_RAW, 0, NULL);
	g_autoptr(GMatchInfo) match = NULL;

	g_regex_match(form, text, 0, &match);

	s64 size = number(match, "size", sizeof(u64));

	*out = (struct probe_argument){ .bytes = ABS(size), .is_signed = size < 0 };
	if (has(match, "constant")) {
		out->place = ARGUMENT_CONSTANT;
		out->value = number(match, "constant", 0);
		return true;
	}
	if (has(match, "register")) {
		out->place = ARGUMENT_IN_REGISTER;
		return parse_register(match, "register", &out->base);
	}
	out->place = ARGUMENT_IN_MEMORY;
	out->value = number(match, "offset", 0);
	if (has(match, "index"))
		out->scale = number(match, "scale", 1 << number(match, "shift", 0));
	return parse_register(match, "base", &out->base) &&
	       (!out->scale || parse_register(match, "index", &out->index));
}

static bool read_argument(const struct usdt_note *note, unsigned number, struct probe_argument *out,
			  GError **error)
{
	g_auto(GStrv) texts = usdt_split_arguments(note);
	unsigned count = g_strv_length(texts);

	if (number > count)
		return failed(error, "%s:%s has %u argument%s, so there is no argument %u",
			      note->provider, note->name, count, count == 1 ? "" : "s", number);
	return usdt_parse_argument(texts[number - 1], out) ||
	       failed(error, "argument %u of %s:%s is at %s, where a probe cannot read it", number,
		      note->provider, note->name, texts[number - 1]);
}

bool usdt_add_points(const struct elf_file *file, const char *provider, const char *name, u32 role,
		     const unsigned numbers[PROBE_ARGUMENTS], GArray *points, GError **error)
{
	g_autoptr(GArray) notes = usdt_notes(file);

	for (guint i = 0; i < notes->len; i++) {
		const struct usdt_note *note = &g_array_index(notes, struct usdt_note, i);
		struct probe_point point = { note->address, note->semaphore, .site.role = role };

		if (!g_str_equal(note->provider, provider) || !g_str_equal(note->name, name))
			continue;
		for (u32 at = 0; numbers && at < PROBE_ARGUMENTS; at++)
			if (numbers[at] &&
			    !read_argument(note, numbers[at], &point.site.arguments[at], error))
				return false;
		g_array_append_val(points, point);
	}
	return true;
}
