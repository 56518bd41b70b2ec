#include "format/page/times.h"

#include <inttypes.h>
#include <math.h>

#include "format/page/numbers.h"
#include "view/history.h"

enum {
	MOST_STEPS = 320,
	/* Steps are joined until one value has no more entries than this, or few steps are left. */
	MOST_ENTRIES = 400000,
	FEWEST_STEPS = 24,
};

/* A row's value in a step of the page, which is `joined` steps of the history. */
struct entry {
	uint32_t step;
	double value;
};

/* Sets starts[row] to the place of the row's first entry, and gives the number of all. */
static size_t count_entries(const struct history *history, guint joined, guint rows, size_t *starts)
{
	/* The last step that a row was in, plus one. */
	g_autofree guint *seen_in = g_new0(guint, rows + 1);

	memset(starts, 0, (rows + 1) * sizeof(*starts));
	for (guint step = 0; step < history->steps->len; step++) {
		const GArray *entries = history_step(history, step)->entries;

		for (guint i = 0; i < entries->len; i++) {
			uint32_t row = g_array_index(entries, struct history_entry, i).row;

			starts[row + 1] += seen_in[row] != step / joined + 1;
			seen_in[row] = step / joined + 1;
		}
	}
	for (guint row = 0; row < rows; row++)
		starts[row + 1] += starts[row];
	return starts[rows];
}

static guint steps_to_join(const struct history *history, guint rows)
{
	g_autofree size_t *starts = g_new(size_t, rows + 1);
	guint joined = 1;

	while (history->steps->len / (2 * joined) >= FEWEST_STEPS &&
	       count_entries(history, joined, rows, starts) > MOST_ENTRIES)
		joined *= 2;
	return joined;
}

/* Entries by row and then by step. The caller frees them. */
static struct entry *sort_entries(const struct history *history, guint joined, guint rows,
				  size_t *starts)
{
	struct entry *sorted =
		g_new0(struct entry, count_entries(history, joined, rows, starts) + 1);
	g_autofree size_t *ends = g_memdup2(starts, (rows + 1) * sizeof(*starts));

	for (guint step = 0; step < history->steps->len; step++) {
		const GArray *entries = history_step(history, step)->entries;

		for (guint i = 0; i < entries->len; i++) {
			const struct history_entry *entry =
				&g_array_index(entries, struct history_entry, i);
			size_t *end = &ends[entry->row];

			if (*end == starts[entry->row] || sorted[*end - 1].step != step / joined)
				sorted[(*end)++].step = step / joined;
			sorted[*end - 1].value += entry->value;
		}
	}
	return sorted;
}

/* The number of entries; then for each row its own number, and each one's distance and value. */
static void write_entries(const struct history *history, guint joined, guint rows, FILE *out)
{
	g_autofree size_t *starts = g_new(size_t, rows + 1);
	g_autofree struct entry *entries = sort_entries(history, joined, rows, starts);
	struct numbers numbers = { out };

	numbers_add(&numbers, starts[rows]);
	for (guint row = 0; row < rows; row++) {
		uint32_t step = 0;
		double sum = 0;

		numbers_add(&numbers, starts[row + 1] - starts[row]);
		for (size_t i = starts[row]; i < starts[row + 1]; i++) {
			/* Rounding the running sum keeps the row's total. */
			double added = round(sum + entries[i].value) - round(sum);

			numbers_add(&numbers, entries[i].step - step);
			numbers_add(&numbers, (uint64_t)fmin(added, PROFILE_MAX_TOTAL));
			step = entries[i].step;
			sum += entries[i].value;
		}
	}
	numbers_finish(&numbers);
}

static void write_steps(const struct history *history, guint joined, FILE *out)
{
	guint count = history->steps->len;

	fprintf(out, "{\"startMs\":%" PRId64 ",\"stepNs\":%.0f,\"isRecorded\":[",
		history->start_ns / 1000000, (double)history->step_ns * joined);
	for (guint first = 0; first < count; first += joined) {
		bool is_recorded = false;

		for (guint step = first; step < MIN(first + joined, count); step++)
			is_recorded |= history_step(history, step)->periods > 0;
		fprintf(out, "%s%d", first ? "," : "", is_recorded);
	}
	fputs("]}", out);
}

/* A line of JSON about the steps, and a line of entries for each value. */
void page_write_times(const struct view *view, bool is_wanted, FILE *out)
{
	g_autoptr(History) shown =
		is_wanted ? history_new(view, view->value_index, MOST_STEPS) : NULL;
	guint rows = view->rows->len, joined = shown ? steps_to_join(shown, rows) : 1;

	fputs("<script id=\"data-history\" type=\"text/plain\">", out);
	if (shown)
		write_steps(shown, joined, out);
	for (unsigned i = 0; shown && i < view->profile->value_count; i++) {
		g_autoptr(History) other =
			i == view->value_index ? NULL : history_new(view, i, MOST_STEPS);

		fputc('\n', out);
		write_entries(other ?: shown, joined, rows, out);
	}
	fputs("</script>\n", out);
}
