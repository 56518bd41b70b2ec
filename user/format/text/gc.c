/* The report on a recording of -e gc: counts, pause percentiles, and what falls inside requests. */
#include "format/table.h"
#include "profile/requests.h"
#include "view/lens.h"

enum {
	DEFAULT_ROWS = 10
};

/* Pauses of about the same length. A recording keeps those apart by a mark that no view shows. */
struct length_class {
	int64_t time, pauses;
};

struct account {
	char *name;
	int64_t time, collections, pauses;
	/* By the mark's frame, struct length_class. */
	GHashTable *classes;
};

struct report {
	const struct view *view;
	int time, collections, pauses;
	struct account *all, *inside, *outside;
	/* By name, struct account. */
	GHashTable *kinds, *reasons, *phases, *callers;
};

static struct account *account_new(const char *name)
{
	struct account account = { printable(name),
				   .classes = g_hash_table_new_full(NULL, NULL, NULL, g_free) };

	return g_memdup2(&account, sizeof(account));
}

static void account_free(gpointer data)
{
	struct account *account = data;

	g_hash_table_unref(account->classes);
	g_free(account->name);
	g_free(account);
}

static void charge(const struct report *report, struct account *account,
		   const struct sample *sample)
{
	const struct stack *stack = profile_stack(report->view->profile, sample->stack);
	gpointer mark = GUINT_TO_POINTER(stack->frames[stack->depth - 1]);
	struct length_class *class = g_hash_table_lookup(account->classes, mark);

	if (!class)
		g_hash_table_insert(account->classes, mark, class = g_new0(struct length_class, 1));
	class->time += sample->values[report->time];
	class->pauses += sample->values[report->pauses];
	account->time += sample->values[report->time];
	account->pauses += sample->values[report->pauses];
	account->collections += sample->values[report->collections];
}

static void charge_named(const struct report *report, GHashTable *accounts, const char *name,
			 const struct sample *sample)
{
	if (!g_hash_table_contains(accounts, name))
		g_hash_table_insert(accounts, g_strdup(name), account_new(name));
	charge(report, g_hash_table_lookup(accounts, name), sample);
}

/* "[reason: newobj]" gives "newobj". */
static char *bare(const char *mark)
{
	const char *text = g_str_has_prefix(mark, "[reason: ") ? strchr(mark, ' ') + 1 : mark + 1;

	return g_strndup(text, MAX(strlen(text), 1) - 1);
}

/* The marks after [gc] are the kind, and then perhaps the reason and the phase. */
static void charge_marks(const struct report *report, const GArray *ids, guint first,
			 const struct sample *sample)
{
	g_autofree char *kind = NULL;

	for (guint i = first; i < ids->len; i++) {
		const char *mark =
			lens_frame(report->view->lens, g_array_index(ids, uint32_t, i))->name;
		g_autofree char *text = bare(*mark ? mark : "[]");
		g_autofree char *reason = kind ? g_strconcat(kind, ": ", text, NULL) : NULL;

		if (!kind)
			charge_named(report, report->kinds, kind = g_strdup(text), sample);
		else if (g_str_has_prefix(mark, "[reason: "))
			charge_named(report, report->reasons, reason, sample);
		else
			charge_named(report, report->phases, text, sample);
	}
}

/* Whether the options pick some of the pauses. If not, those in requests are set apart. */
static bool picks(const struct view *view)
{
	return view->options.focus || view_picks_requests(&view->options);
}

static void add_sample(const struct report *report, const struct sample *sample)
{
	const struct view *view = report->view;
	g_autoptr(GArray) ids = g_array_new(FALSE, FALSE, sizeof(uint32_t));
	enum lens_verdict verdict = lens_select(view->lens, sample->thread,
						profile_stack(view->profile, sample->stack), ids);
	const char *place = NULL;
	guint marks = 0;

	if (!ids->len || verdict == LENS_IGNORED ||
	    sample_only_stands_for_requests(view->profile, sample))
		return;
	for (guint i = 0; i < ids->len; i++) {
		uint32_t id = g_array_index(ids, uint32_t, i);
		const struct frame *frame = lens_frame(view->lens, id);

		place = frame->kind == FRAME_LANGUAGE ? lens_frame_text(view->lens, id) : place;
		marks = frame->kind == FRAME_MARK && g_str_equal(frame->name, "[gc]") ? i + 1
										      : marks;
	}

	bool is_inside = picks(view) ? verdict == LENS_KEPT
				     : lens_endpoint(view->lens, sample->thread) != NULL;

	charge(report, report->all, sample);
	charge(report, is_inside ? report->inside : report->outside, sample);
	if (picks(view) && !is_inside)
		return;
	charge_marks(report, ids, marks ?: ids->len, sample);
	charge_named(report, report->callers, place ?: "(no frame of the language)", sample);
}

static double mean_ms(const struct length_class *class)
{
	return class->pauses ? (double)class->time / (double)class->pauses / 1000 : 0;
}

static gint by_length(gconstpointer a, gconstpointer b)
{
	return ORDER(mean_ms(a), mean_ms(b));
}

/* By nearest rank. It is the mean of a class, and so within 7% of the pause itself. */
static double percentile_ms(const struct account *account, int percent)
{
	g_autoptr(GList) classes =
		g_list_sort(g_hash_table_get_values(account->classes), by_length);
	int64_t shorter = 0;

	for (const GList *at = classes; at; at = at->next) {
		shorter += ((const struct length_class *)at->data)->pauses;
		if (100 * (double)shorter >= percent * (double)account->pauses)
			return mean_ms(at->data);
	}
	return 0;
}

static double percent_of(int64_t part, double whole)
{
	return whole > 0 ? 100 * (double)part / whole : 0;
}

static void print_title(const char *title, bool with_pauses, FILE *out)
{
	fprintf(out, "\n%10s %6s", "TIME ms", "SHARE");
	if (with_pauses)
		fprintf(out, " %11s %7s %8s %8s %8s %8s", "COLLECTIONS", "PAUSES", "P50 ms",
			"P90 ms", "P99 ms", "MAX ms");
	fprintf(out, "  %s\n", title);
}

static void print_account(const struct report *report, const struct account *account,
			  bool with_pauses, FILE *out)
{
	fprintf(out, "%10.1f %5.1f%%", (double)account->time / 1000,
		percent_of(account->time, (double)report->all->time));
	if (with_pauses)
		fprintf(out,
			" %11" G_GINT64_FORMAT " %7" G_GINT64_FORMAT " %8.2f %8.2f %8.2f %8.2f",
			account->collections, account->pauses, percentile_ms(account, 50),
			percentile_ms(account, 90), percentile_ms(account, 99),
			percentile_ms(account, 100));
	fprintf(out, "  %s\n", account->name);
}

static gint by_time(gconstpointer first, gconstpointer second)
{
	const struct account *a = first, *b = second;

	return ORDER(b->time, a->time) ?: strcmp(a->name, b->name);
}

static void print_table(const struct report *report, const char *title, GHashTable *accounts,
			FILE *out)
{
	g_autoptr(GList) rows = g_list_sort(g_hash_table_get_values(accounts), by_time);
	/* A pause may have both phases. */
	bool with_pauses = accounts != report->phases;
	unsigned left = table_limit(report->view, DEFAULT_ROWS);
	int64_t floor = table_floor_of(report->view, report->all->time, 0);

	if (rows)
		print_title(title, with_pauses, out);
	for (const GList *row = rows; row && left--; row = row->next)
		if (((const struct account *)row->data)->time >= floor)
			print_account(report, row->data, with_pauses, out);
}

static void print_report(const struct report *report, FILE *out)
{
	const struct profile *profile = report->view->profile;
	const GRegex *focus = report->view->options.focus;
	bool is_picked = picks(report->view), is_divided = is_picked || profile->requests;

	fprintf(out,
		"gc: %" G_GINT64_FORMAT " collections in %" G_GINT64_FORMAT " pauses took %.1f ms, "
		"%.1f%% of %.1f s\n",
		report->all->collections, report->all->pauses, (double)report->all->time / 1000,
		percent_of(report->all->time, (double)profile->duration_ns / 1000),
		(double)profile->duration_ns / 1e9);
	if (is_divided) {
		g_autofree char *pattern =
			printable(focus ? g_regex_get_pattern(focus) : "requests");

		fprintf(out, "%.1f ms (%.1f%%) fell inside %s, and could be moved to between %s\n",
			(double)report->inside->time / 1000,
			percent_of(report->inside->time, (double)report->all->time), pattern,
			focus ? "its calls" : "them");
	}
	print_title("WHERE", true, out);
	print_account(report, report->all, true, out);
	if (is_divided) {
		print_account(report, report->inside, true, out);
		print_account(report, report->outside, true, out);
	}
	print_table(report, is_picked ? "KIND, INSIDE" : "KIND", report->kinds, out);
	print_table(report, is_picked ? "REASON, INSIDE" : "REASON", report->reasons, out);
	print_table(report, is_picked ? "CAUSED IN, INSIDE" : "CAUSED IN", report->callers, out);
	print_table(report, is_picked ? "PHASE, INSIDE" : "PHASE", report->phases, out);
}

static bool has_pauses(const struct profile *profile)
{
	return profile_find_value(profile, "time") >= 0 &&
	       profile_find_value(profile, "collections") >= 0 &&
	       profile_find_value(profile, "pauses") >= 0;
}

static bool write_gc(const struct view *view, FILE *out, GError **error)
{
	const struct profile *profile = view->profile;
	GHashTable *tables[4];

	if (!has_pauses(profile))
		return failed(error, "the gc format needs a recording of -e gc, not of %s",
			      profile->event);
	for (size_t i = 0; i < G_N_ELEMENTS(tables); i++)
		tables[i] = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, account_free);

	struct report report = {
		view,
		profile_find_value(profile, "time"),
		profile_find_value(profile, "collections"),
		profile_find_value(profile, "pauses"),
		account_new("everywhere"),
		account_new("inside"),
		account_new("outside"),
		tables[0],
		tables[1],
		tables[2],
		tables[3],
	};

	for (guint i = 0; i < profile->samples->len; i++)
		add_sample(&report, profile_sample(profile, i));
	print_report(&report, out);
	for (size_t i = 0; i < G_N_ELEMENTS(tables); i++)
		g_hash_table_unref(tables[i]);
	account_free(report.all);
	account_free(report.inside);
	account_free(report.outside);
	return true;
}

const struct format gc_format = {
	.name = "gc",
	.patterns = { "*.gc.txt" },
	.is_table = true,
	.write = write_gc,
};
