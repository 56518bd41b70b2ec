#include "format/shell.h"
#include "format/text/summary.h"

void summary_begin_heading(const struct view *view, int64_t total, int64_t unfiltered_total,
			   FILE *out)
{
	const struct profile *profile = view->profile;
	g_autoptr(GDateTime) start =
		g_date_time_new_from_unix_local(profile->start_ns / 1000000000);
	g_autofree char *date = g_date_time_format(start, "%F %T");

	table_heading_of(view, total, unfiltered_total, out);
	if (profile->duration_ns)
		fprintf(out, ", in a recording of %s",
			quantity_of_time((double)profile->duration_ns).text);
	if (profile->start_ns)
		fprintf(out, " from %s", date);
}

void summary_write_shares(const char *title, const struct share *shares, guint count, int64_t whole,
			  FILE *out)
{
	guint written = 0;

	for (guint i = 0; whole && i < count; i++) {
		double share = 100 * (double)shares[i].value / (double)whole;
		g_autofree char *name = printable(shares[i].name);

		if (share < 0.5)
			continue;
		fprintf(out, written++ ? ", " : "  %-11s", title);
		fprintf(out, "%s %.0f%%", name, share);
	}
	if (written)
		fputc('\n', out);
}

void summary_write_findings(const GArray *findings, FILE *out)
{
	for (guint i = 0; i < findings->len; i++)
		fprintf(out, "%s%s\n", i ? "" : "\n",
			g_array_index(findings, struct finding, i).text);
}

bool summary_begin_next(const struct view *view, const GArray *findings, uint32_t pid,
			const char *fallback, FILE *out)
{
	const char *command = NULL;

	for (guint i = 0; i < findings->len && !command; i++)
		command = g_array_index(findings, struct finding, i).command;
	command = pid ? command ?: fallback : NULL;
	fprintf(out, "\nNext%s:\n",
		view->options.source ? "" : ", with a recording that -o FILE.pb.gz has saved");
	if (command)
		fprintf(out, "  sudo wholestack %s -p %u\n", command, pid);
	return command;
}

void summary_begin_report(const struct view *view, FILE *out)
{
	fprintf(out, "  wholestack report %s", view->options.source ?: "FILE.pb.gz");
	if (view->options.value) {
		g_autofree char *value = shell_word(view->options.value);

		fprintf(out, " --value %s", value);
	}
	if (view->options.request) {
		g_autofree char *pattern = shell_word(g_regex_get_pattern(view->options.request));

		fprintf(out, " --request %s", pattern);
	}
	if (view->options.slowest)
		fprintf(out, " --slowest %u", view->options.slowest);
}
