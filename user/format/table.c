#include "format/table.h"

#include <inttypes.h>
#include <math.h>

enum {
	NARROWEST_COLUMN = 10
};

char *table_unit(const struct profile *profile, unsigned value_index)
{
	const struct value_type *type = &profile->value_types[value_index];
	bool unit_says_all = g_strv_contains(
		(const char *[]){ type->unit, profile->event, "time", NULL }, type->name);
	g_autofree char *both = g_strdup_printf("%s of %s", type->unit, type->name);

	return printable(g_str_equal(type->unit, "count") ? type->name
			 : unit_says_all                  ? type->unit
							  : both);
}

void table_heading(const struct view *view, FILE *out)
{
	g_autofree char *event = printable(view->profile->event);
	g_autofree char *unit = table_unit(view->profile, view->value_index);

	fprintf(out, "%s: %" PRId64 " %s", event, view->total, unit);
	if (view->total != view->unfiltered_total)
		fprintf(out, ", picked from %" PRId64, view->unfiltered_total);
	fputc('\n', out);
}

static int column_width(const struct view *view)
{
	return MAX(NARROWEST_COLUMN, snprintf(NULL, 0, "%" PRId64, view->total));
}

void table_title(const struct view *view, const char *title, FILE *out)
{
	fprintf(out, "%*s %7s ", column_width(view), title, "");
}

void table_value(const struct view *view, int64_t value, FILE *out)
{
	fprintf(out, "%*" PRId64 " %6.1f%% ", column_width(view), value, view_percent(view, value));
}

int64_t table_floor(const struct view *view, double default_cutoff)
{
	return table_floor_of(view, view->total, default_cutoff);
}

int64_t table_floor_of(const struct view *view, int64_t total, double default_cutoff)
{
	double cutoff = view->options.has_cutoff ? view->options.cutoff : default_cutoff;

	/* 0.07 of 100 comes out a hair above 7. */
	return MAX(1, (int64_t)ceil(cutoff * (double)total * (1 - 1e-12)));
}

unsigned table_limit(const struct view *view, unsigned default_limit)
{
	return view->options.limit ?: default_limit;
}

GArray *table_subjects(const struct view *view, const struct weight *functions, GError **error)
{
	g_autoptr(GArray) subjects = g_array_new(FALSE, FALSE, sizeof(struct weight));

	for (guint i = 0; i < view->labels->len; i++)
		if (functions[i].total &&
		    label_matches(view_label(view, i), view->options.function))
			g_array_append_val(subjects, functions[i]);
	g_array_sort(subjects, by_total_weight);
	if (subjects->len)
		return g_steal_pointer(&subjects);
	(void)failed(error, "no function in this view matches '%s': -f top lists them",
		     g_regex_get_pattern(view->options.function));
	return NULL;
}

void table_subject(const struct view *view, const struct weight *subject, FILE *out)
{
	fprintf(out, "\n%s: self %" PRId64 " (%.1f%%), total %" PRId64 " (%.1f%%)\n",
		view_label(view, subject->label)->text, subject->self,
		view_percent(view, subject->self), subject->total,
		view_percent(view, subject->total));
}
