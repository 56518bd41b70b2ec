#include "format/table.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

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

struct quantity table_quantity(const struct view *view, int64_t value)
{
	return quantity_of(view->profile, view->value_index, (double)value);
}

char *table_amount(const struct profile *profile, unsigned value_index, int64_t value)
{
	const struct value_type *type = &profile->value_types[value_index];
	struct quantity quantity = quantity_of(profile, value_index, (double)value);
	g_autofree char *unit = table_unit(profile, value_index);
	const char *subject = strstr(unit, " of ");

	if (!value || !value_has_unit(profile, value_index))
		return g_strdup_printf("%" PRId64 " %s", value, unit);
	if (g_str_equal(type->unit, "count"))
		return g_strdup_printf("%" PRId64 " %s, %s", value, unit, quantity.text);
	return g_strconcat(quantity.text, subject, NULL);
}

int text_width(const char *text)
{
	int width = 0;

	for (; *text; text = g_utf8_next_char(text))
		width += character_width(g_utf8_get_char(text));
	return width;
}

void write_padded(const char *text, int width, FILE *out)
{
	fprintf(out, "%s%*s", text, MAX(width - text_width(text), 0), "");
}

void process_column_open(struct process_column *column, const struct view *view, FILE *out)
{
	static const char title[] = "PROCESS";

	column->names = name_processes(view);
	if (!column->names)
		return;
	column->width = sizeof(title) - 1;
	for (char **name = column->names; *name; name++)
		column->width = MAX(column->width, text_width(*name));
	fprintf(out, " %-*s ", column->width, title);
}

void process_column_write(const struct process_column *column, uint32_t label, FILE *out)
{
	if (!column->names)
		return;
	fputc(' ', out);
	write_padded(column->names[label], column->width + 1, out);
}

void process_column_clear(struct process_column *column)
{
	g_strfreev(column->names);
}

void table_heading(const struct view *view, FILE *out)
{
	const struct value_type *type = view_value_type(view);
	g_autofree char *unit = printable(type->unit);

	table_heading_of(view, view->total, view->unfiltered_total, out);
	/* Such a total was rounded. */
	if (value_has_unit(view->profile, view->value_index) && !g_str_equal(type->unit, "count"))
		fprintf(out, "; exactly %" PRId64 " %s", view->total, unit);
	fputc('\n', out);
}

void table_heading_of(const struct view *view, int64_t total, int64_t unfiltered_total, FILE *out)
{
	g_autofree char *event = printable(view->profile->event);
	g_autofree char *amount = table_amount(view->profile, view->value_index, total);

	fprintf(out, "%s: %s", event, amount);
	if (total != unfiltered_total)
		fprintf(out, ", picked from %s", table_quantity(view, unfiltered_total).text);
}

static int column_width(const struct view *view)
{
	return MAX(NARROWEST_COLUMN, (int)strlen(table_quantity(view, view->total).text));
}

void table_title(const struct view *view, const char *title, FILE *out)
{
	fprintf(out, "%*s %7s ", column_width(view), title, "");
}

void table_value(const struct view *view, int64_t value, FILE *out)
{
	fprintf(out, "%*s %6.1f%% ", column_width(view), table_quantity(view, value).text,
		view_percent(view, value));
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
	g_array_sort(subjects, weight_order(view, SORT_TOTAL));
	if (subjects->len)
		return g_steal_pointer(&subjects);
	(void)failed(error, "no function in this view matches '%s': -f top lists them",
		     g_regex_get_pattern(view->options.function));
	return NULL;
}

void table_subject(const struct view *view, const struct weight *subject, char *const *processes,
		   FILE *out)
{
	fprintf(out, "\n%s%s%s: self %s (%.1f%%), total %s (%.1f%%)\n",
		view_label(view, subject->label)->text, processes ? " in " : "",
		processes ? processes[subject->label] : "",
		table_quantity(view, subject->self).text, view_percent(view, subject->self),
		table_quantity(view, subject->total).text, view_percent(view, subject->total));
}
