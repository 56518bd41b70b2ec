/* Reads folded stacks. They name no event and no process, and only suffixes tell a frame's kind. */
#include <math.h>
#include <string.h>

#include "format/input.h"

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

struct reader {
	struct input *input;
	struct profile *profile;
	GHashTable *frame_ids; /* by text */
	GArray *frames;
	/* The last frame that was looked up, which recursion repeats. */
	const char *recent_text;
	uint32_t recent_id;
	/* The last stack's text, and where each of its frames ends: sorted lines share most. */
	GString *last;
	GArray *last_ends;
	/* By sample id: the sum of the counts' fractional parts. */
	GArray *fractions;
	size_t line, stacks, skipped, with_two_counts;
	char *first_skipped;
	/* Of the lines that added no new stack. */
	uint64_t idle_lines, idle_bytes;
};

static bool cut_suffix(char *text, const char *suffix)
{
	if (!g_str_has_suffix(text, suffix))
		return false;
	text[strlen(text) - strlen(suffix)] = '\0';
	return true;
}

static uint32_t add_frame(struct profile *profile, const char *text)
{
	g_autofree char *name = g_strdup(text);
	struct frame frame = { FRAME_LANGUAGE, .name = name };

	if (cut_suffix(name, "_[k]"))
		frame.kind = FRAME_KERNEL;
	else if (cut_suffix(name, "_[j]"))
		frame.flags = FRAME_JIT;
	else if (cut_suffix(name, "_[i]"))
		frame.flags = FRAME_INLINED;
	else if (*name == '[' && g_str_has_suffix(name, "]"))
		frame.kind = FRAME_MARK;
	return profile_add_frame(profile, &frame);
}

static uint32_t find_frame(struct reader *reader, const char *text)
{
	gpointer key, id;

	if (reader->recent_text && strcmp(reader->recent_text, text) == 0)
		return reader->recent_id;
	if (!g_hash_table_lookup_extended(reader->frame_ids, text, &key, &id)) {
		key = g_strdup(text);
		id = GUINT_TO_POINTER(add_frame(reader->profile, text));
		g_hash_table_insert(reader->frame_ids, key, id);
	}
	reader->recent_text = key;
	reader->recent_id = GPOINTER_TO_UINT(id);
	return reader->recent_id;
}

static void parse_frames(struct reader *reader, char *stack)
{
	size_t length = strlen(stack), start = 0;
	guint shared = 0;

	for (; shared < reader->frames->len; shared++) {
		size_t end = g_array_index(reader->last_ends, size_t, shared);

		if (end >= length || stack[end] != ';' ||
		    memcmp(stack + start, reader->last->str + start, end - start) != 0)
			break;
		start = end + 1;
	}
	g_string_append_len(g_string_truncate(reader->last, 0), stack, (gssize)length);

	/* A frame takes two bytes or more. One past the limit shows that the stack is too deep. */
	guint depth = shared,
	      most = MIN(shared + (length - start + 1) / 2, READ_MAX_INLINED_DEPTH + 1);
	uint32_t *frames = (uint32_t *)g_array_set_size(reader->frames, most)->data;
	size_t *ends = (size_t *)g_array_set_size(reader->last_ends, most)->data;

	while (start < length && depth < most) {
		size_t end = strchrnul(stack + start, ';') - stack;

		stack[end] = '\0';
		if (end > start) {
			frames[depth] = find_frame(reader, stack + start);
			ends[depth++] = end;
		}
		start = end + 1;
	}
	g_array_set_size(reader->frames, depth);
}

/* Most counts are, and reading one as a fraction takes longer than the rest of a short line. */
static bool is_whole(const char *count)
{
	return !count[strspn(count, G_CSET_DIGITS)];
}

/* The number that ends the line after a blank, or NULL. */
static char *find_count(char *line)
{
	char *count = line + strlen(line), *end;

	while (count > line && strchr("0123456789.eE+-", count[-1]))
		count--;
	if (count == line || !g_ascii_isspace(count[-1]) || !*count || *count == '-')
		return NULL;
	if (is_whole(count))
		return count;
	g_ascii_strtod(count, &end);
	return *end ? NULL : count;
}

static bool add_stack(struct reader *reader, const char *count, GError **error)
{
	/* A long double holds every 64-bit integer. */
	long double given = is_whole(count) ? strtoull(count, NULL, 10) : strtold(count, NULL);
	long double exact = MIN(given, PROFILE_MAX_TOTAL + 1);
	int64_t whole = (int64_t)exact;
	struct stack stack = { reader->frames->len, (uint32_t *)reader->frames->data };

	if (!input_add_sample(reader->input, reader->profile, 0, &stack, &whole, error))
		return false;
	if (exact > whole) {
		/* With one thread, a sample has the id of its stack. */
		uint32_t id = profile_add_stack(reader->profile, stack.frames, stack.depth);

		g_array_set_size(reader->fractions, reader->profile->stacks->len);
		g_array_index(reader->fractions, double, id) += (double)(exact - whole);
	}
	return true;
}

static bool parse_line(struct reader *reader, char *line, GError **error)
{
	/* Some languages have names that start with #<. */
	if (!*line || (line[0] == '#' && line[1] != '<') || g_str_has_prefix(line, "//"))
		return true;

	char *count = find_count(line);

	if (!count) {
		if (!reader->skipped++)
			reader->first_skipped =
				g_strdup_printf("line %zu: %.60s", reader->line, line);
		return true;
	}
	count[-1] = '\0';
	reader->stacks++;
	reader->with_two_counts += find_count(g_strchomp(line)) != NULL;
	parse_frames(reader, line);
	return add_stack(reader, count, error);
}

/* A recording has no such lines, but files with a line for each sample have many. */
static bool count_idle_line(struct reader *reader, size_t bytes, GError **error)
{
	reader->idle_bytes += bytes;
	if (++reader->idle_lines > READ_MAX_IDLE_LINES)
		return failed(error, "past the limit of %d lines that hold no stack or repeat one",
			      READ_MAX_IDLE_LINES);
	return reader->idle_bytes <= READ_MAX_IDLE_BYTES || gzdirect(reader->input->file) ||
	       failed(error,
		      "it unpacks to more than the limit of %d MiB of lines that hold no stack "
		      "or repeat one",
		      READ_MAX_IDLE_BYTES >> 20);
}

/* A carriage return ends a line too. */
static bool parse_text(struct reader *reader, char *text, GError **error)
{
	do {
		guint known_stacks = reader->profile->stacks->len;
		char *end = strchrnul(text, '\r'), *next = *end ? end + 1 : end;

		*end = '\0';
		if (!input_may_take(reader->input, next - text, error) ||
		    !parse_line(reader, g_strstrip(text), error) ||
		    (reader->profile->stacks->len == known_stacks &&
		     !count_idle_line(reader, next - text, error)))
			return false;
		text = next;
	} while (*text && *text != '\n');
	return true;
}

static bool parse_lines(struct reader *reader, GError **error)
{
	g_autofree char *buffer = g_malloc(READ_MAX_LINE_BYTES + 1);

	while (gzgets(reader->input->file, buffer, READ_MAX_LINE_BYTES + 1)) {
		char *rest = buffer;

		reader->line++;
		if (!strchr(buffer, '\n') && !gzeof(reader->input->file))
			return failed(error,
				      "it holds a NUL byte, or is longer than the limit of %d MiB",
				      READ_MAX_LINE_BYTES >> 20);
		if (g_str_has_prefix(rest, BYTE_ORDER_MARK))
			rest += strlen(BYTE_ORDER_MARK);
		if (!parse_text(reader, rest, error))
			return false;
	}
	return true;
}

/* Carries each remainder over to the next stack, so that the total stays right. */
static void round_fractions(struct reader *reader)
{
	double carried = 0;

	for (guint i = 0; i < reader->fractions->len; i++) {
		double fraction = g_array_index(reader->fractions, double, i);
		int64_t whole = fraction > 0 ? (int64_t)floor(carried + fraction + 0.5) : 0;

		carried += fraction - (double)whole;
		profile_add_sample(reader->profile, 0, i, &whole);
	}
}

static bool finish(struct reader *reader, GError **error)
{
	GPtrArray *warnings = reader->input->warnings;

	if (reader->skipped && !reader->stacks)
		return failed(error, "it is neither pprof nor lines of 'FRAME;FRAME COUNT': see %s",
			      reader->first_skipped);
	if (!reader->stacks)
		g_ptr_array_add(warnings, g_strdup("it holds no stacks"));
	if (reader->skipped)
		g_ptr_array_add(
			warnings,
			g_strdup_printf(
				"skipped %zu line%s with no count at the end; the first is %s",
				reader->skipped, reader->skipped == 1 ? "" : "s",
				reader->first_skipped));
	if (reader->stacks && reader->with_two_counts == reader->stacks)
		g_ptr_array_add(warnings, g_strdup("every line ends in two numbers, as in a diff: "
						   "the first was read as part of a name"));
	if (reader->fractions->len)
		g_ptr_array_add(warnings, g_strdup("decimal counts were rounded to whole ones for "
						   "each stack, keeping the total"));
	round_fractions(reader);
	return true;
}

struct profile *read_folded(struct input *input, GError **error)
{
	g_autoptr(Profile) profile =
		profile_new("folded", &(struct value_type){ "samples", "count" }, 1);
	g_autoptr(GHashTable) ids = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	g_autoptr(GArray) frames = g_array_new(FALSE, FALSE, sizeof(uint32_t));
	g_autoptr(GString) last = g_string_new(NULL);
	g_autoptr(GArray) last_ends = g_array_new(FALSE, FALSE, sizeof(size_t));
	g_autoptr(GArray) fractions = g_array_new(FALSE, TRUE, sizeof(double));
	struct reader reader = { input,
				 profile,
				 ids,
				 frames,
				 .last = last,
				 .last_ends = last_ends,
				 .fractions = fractions };

	profile_add_thread(profile, &(struct thread){ 0 });

	bool parsed = parse_lines(&reader, error);

	if (!parsed)
		g_prefix_error(error, "line %zu: ", reader.line);
	parsed = parsed && finish(&reader, error);
	g_free(reader.first_skipped);
	return parsed ? g_steal_pointer(&profile) : NULL;
}
