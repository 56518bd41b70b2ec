/* For each endpoint, how many requests, how long they took and where that went; then the slowest.
 */
#include "format/text/requests.h"

#include <inttypes.h>

#include "format/text/summary.h"

enum {
	DEFAULT_ENDPOINTS = 30,
	DEFAULT_SLOWEST = 10,
};

static const struct {
	const char *title;
	int part;
} time_columns[] = {
	{ "QUEUED", TIME_QUEUED }, { "RUNNING", STATE_RUNNING },   { "GC", TIME_COLLECTING },
	{ "GVL", STATE_GVL },      { "LOCK", STATE_LOCK },         { "I/O", STATE_IO },
	{ "SLEEP", STATE_SLEEP },  { "RUNNABLE", STATE_RUNNABLE }, { "SHARED", TIME_SHARED },
};

/* What follows the durations: the division of time, or else what the event counted. */
struct columns {
	const struct view *view;
	bool divides_time;
	/* Some time was no single request's. */
	bool has_shared;
	FILE *out;
};

static struct columns columns_of(const struct view *view, const GPtrArray *endpoints,
				 bool divides_time, FILE *out)
{
	struct columns columns = { view, divides_time, false, out };

	for (guint i = 0; i < endpoints->len; i++) {
		const struct endpoint *endpoint = endpoints->pdata[i];

		columns.has_shared |= endpoint->parts_ns[TIME_SHARED] > 0.005 * endpoint->total_ns;
	}
	return columns;
}

static bool shows(const struct columns *columns, int part)
{
	return part == TIME_SHARED ? columns->has_shared
				   : columns->divides_time || part == TIME_QUEUED;
}

static int width_of(const char *title)
{
	return MAX((int)strlen(title), (int)strlen("100%"));
}

static void write_titles(const struct columns *columns, const char *last)
{
	const struct view *view = columns->view;
	g_autofree char *name = printable(
		g_str_equal(view->profile->event, "cpu") ? "cpu" : view_value_type(view)->name);
	g_autofree char *value = g_ascii_strup(name, -1);

	for (size_t i = 0; i < G_N_ELEMENTS(time_columns); i++)
		if (shows(columns, time_columns[i].part))
			fprintf(columns->out, " %*s", width_of(time_columns[i].title),
				time_columns[i].title);
	if (!view_divides_time(view))
		fprintf(columns->out, " %7s EACH", value);
	fprintf(columns->out, "  %s\n", last);
}

static void write_rest(const struct columns *columns, const struct endpoint *endpoint)
{
	const struct view *view = columns->view;
	g_autofree char *name = printable(endpoint->name);
	uint64_t count = endpoint->count + endpoint->unfinished;

	for (size_t i = 0; i < G_N_ELEMENTS(time_columns); i++)
		if (shows(columns, time_columns[i].part))
			fprintf(columns->out, " %*.0f%%", width_of(time_columns[i].title) - 1,
				100 * endpoint->parts_ns[time_columns[i].part] /
					MAX(endpoint->total_ns, 1));
	if (!view_divides_time(view))
		fprintf(columns->out, " %12s",
			count ? quantity_of(view->profile, view->value_index,
					    (double)endpoint->value / (double)count)
					.text
			      : "-");
	fprintf(columns->out, "  %s%s", name, endpoint->is_estimated ? " (estimate)" : "");
}

static double ms(int64_t ns)
{
	return (double)ns / 1e6;
}

void write_endpoint_table(const struct view *view, const GPtrArray *endpoints, guint limit,
			  bool divides_time, FILE *out)
{
	struct columns columns = columns_of(view, endpoints, divides_time, out);

	fprintf(out, "\n%8s %6s %9s %9s %9s", "COUNT", "ERRORS", "MEDIAN ms", "P99 ms", "MAX ms");
	write_titles(&columns, "ENDPOINT");
	for (guint i = 0; i < MIN(endpoints->len, limit); i++) {
		const struct endpoint *endpoint = endpoints->pdata[i];

		fprintf(out, "%8" PRIu64 " %6" PRIu64 " %9.2f %9.2f %9.2f", endpoint->count,
			endpoint->errors, ms(endpoint->median_ns), ms(endpoint->p99_ns),
			ms(endpoint->longest_ns));
		write_rest(&columns, endpoint);
		if (endpoint->unfinished)
			fprintf(out, " (and %" PRIu64 " unfinished)", endpoint->unfinished);
		fputc('\n', out);
	}
	if (endpoints->len > limit)
		fprintf(out, "and %u more endpoints\n", endpoints->len - limit);
}

static void write_one(const struct columns *columns, const struct endpoint *own)
{
	const struct served_request *request = own->requests->pdata[0];
	const struct thread *thread = profile_thread(columns->view->profile, request->thread);
	g_autoptr(GDateTime) start =
		g_date_time_new_from_unix_local(request->start_ns / 1000000000);
	g_autofree char *time = g_date_time_format(start, "%T");
	g_autofree char *number = g_strdup_printf("%u", request->status);
	const char *status = request->flags & REQUEST_IS_UNFINISHED ? "unfinished"
			     : request->flags & REQUEST_WAS_DROPPED ? "dropped"
			     : request->status                      ? number
								    : "-";

	fprintf(columns->out, "%s.%03d %8u %10s %9.2f", time,
		(int)(request->start_ns / 1000000 % 1000), thread->tid, status,
		ms(request->duration_ns));
	write_rest(columns, own);
	fputc('\n', columns->out);
}

static void write_slowest(const struct view *view, FILE *out)
{
	g_autoptr(GPtrArray) slowest = find_slowest(view, view->options.slowest ?: DEFAULT_SLOWEST);
	struct columns columns = columns_of(view, slowest, view_divides_time(view), out);

	if (!slowest->len)
		return;
	fprintf(out, "\n%-12s %8s %10s %9s", "SLOWEST, AT", "THREAD", "STATUS", "ms");
	write_titles(&columns, "ENDPOINT");
	for (guint i = 0; i < slowest->len; i++)
		write_one(&columns, slowest->pdata[i]);
	fprintf(out, "\nWhat the slowest did%s:\n",
		view->options.source ? "" : ", with a recording that -o FILE.pb.gz has saved");
	summary_begin_report(view, out);
	fputs(view->options.slowest ? " -f summary\n" : " --slowest 1 -f summary\n", out);
}

static void write_heading(const struct view *view, const GPtrArray *endpoints, FILE *out)
{
	const struct profile *profile = view->profile;
	g_autofree char *event = printable(profile->event);
	int64_t inside = 0, total = profile->totals[view->value_index];
	uint64_t count = 0, errors = 0;

	for (guint i = 0; i < endpoints->len; i++) {
		const struct endpoint *endpoint = endpoints->pdata[i];

		count += endpoint->count;
		errors += endpoint->errors;
		inside += endpoint->value;
	}

	g_autofree char *amount = table_amount(profile, view->value_index, total);

	fprintf(out, "%" PRIu64 " request%s in %s, %" PRIu64 " failed; ", count,
		count == 1 ? "" : "s", quantity_of_time((double)profile->duration_ns).text, errors);
	fprintf(out, "%s: %s, %.1f%% of it inside them\n", event, amount,
		100 * (double)inside / (double)MAX(total, 1));
}

static bool write_requests(const struct view *view, FILE *out, GError **error)
{
	if (!view->profile->requests)
		return failed(error, "the profile has no requests: record it with --requests");

	g_autoptr(GPtrArray) endpoints = find_endpoints(view);
	g_autofree char *unfollowed = spell_unfollowed(view->profile->requests->unfollowed);

	write_heading(view, endpoints, out);
	if (unfollowed)
		fprintf(out, "Not followed: %s.\n", unfollowed);
	if (!endpoints->len)
		return true;
	write_endpoint_table(view, endpoints, table_limit(view, DEFAULT_ENDPOINTS),
			     view_divides_time(view), out);
	write_slowest(view, out);
	if (g_str_equal(view->profile->event, "cpu"))
		fputs("A recording with -e wall also shows what they waited for.\n", out);
	return true;
}

const struct format requests_format = {
	.name = "requests",
	.patterns = { "*.requests.txt" },
	.needs_no_rows = true,
	.needs_requests = true,
	.is_table = true,
	.write = write_requests,
};
