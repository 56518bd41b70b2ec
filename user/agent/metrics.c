#include "agent/metrics.h"

#include <inttypes.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "agent/listener.h"
#include "base/thread.h"

struct metrics {
	struct listener *listener;
	const GPtrArray *spools;
	pthread_mutex_t lock;
	/* Under the lock: by an event's labels, its struct recording_stats. */
	GHashTable *events;
};

/* A u64 in some struct. A row without help is one more line of the metric above it. */
struct row {
	const char *name, *label;
	size_t offset;
	const char *help;
};

#define STAT(field) offsetof(struct recording_stats, field)
#define ACCOUNT(field) offsetof(struct spool_account, field)

// clang-format off
static const struct row event_rows[] = {
	{ "samples_total", "", STAT(tally.samples), "Stacks that went into profiles." },
	{ "whole_stacks_total", "", STAT(tally.whole), "Those that were walked to the root and named." },
	{ "incomplete_stacks_total", ",reason=\"truncated\"", STAT(tally.truncated), "Those that were not." },
	{ "incomplete_stacks_total", ",reason=\"unwind_failed\"", STAT(tally.unwind_failed) },
	{ "incomplete_stacks_total", ",reason=\"unnamed\"", STAT(tally.unnamed) },
	{ "dropped_samples_total", ",reason=\"no_slot\"", STAT(lost[LOST_NO_SLOT]), "Samples that were lost." },
	{ "dropped_samples_total", ",reason=\"ring_full\"", STAT(lost[LOST_RING_FULL]) },
	{ "dropped_samples_total", ",reason=\"counts_full\"", STAT(lost[LOST_COUNTS_FULL]) },
	{ "dropped_samples_total", ",reason=\"missed_tick\"", STAT(lost[LOST_TICK]) },
	{ "bpf_map_bytes", "", STAT(cost.map_bytes), "Kernel memory of the BPF maps." },
	{ "bpf_run_nanoseconds_total", "", STAT(cost.run_ns), "Time in BPF programs, while kernel.bpf_stats_enabled is 1." },
	{ 0 },
};

static const struct row spool_rows[] = {
	{ "profiles_total", ",outcome=\"delivered\"", ACCOUNT(delivered), "Profiles that are done with." },
	{ "profiles_total", ",outcome=\"refused\"", ACCOUNT(refused) },
	{ "profiles_total", ",outcome=\"given_up\"", ACCOUNT(abandoned) },
	{ "delivery_failures_total", "", ACCOUNT(failures), "Attempts that failed, and are made again." },
	{ "sent_bytes_total", "", ACCOUNT(sent_bytes), "Bytes that were sent, without repeats." },
	{ "spool_bytes", "", ACCOUNT(bytes), "Bytes that wait for delivery." },
	{ 0 },
};
// clang-format on

static GHashTable *subjects_new(void)
{
	return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
}

static char *spell_label(const char *key, const char *value)
{
	GString *text = g_string_new(NULL);
	g_autofree char *valid = g_utf8_make_valid(value, -1);

	g_string_append(text, valid);
	g_string_replace(text, "\\", "\\\\", 0);
	g_string_replace(text, "\"", "\\\"", 0);
	g_string_replace(text, "\n", "\\n", 0);

	g_autofree char *escaped = g_string_free(text, FALSE);

	return g_strdup_printf("%s=\"%s\"", key, escaped);
}

static void write_heading(GString *page, const char *name, const char *help)
{
	g_string_append_printf(page, "# HELP %s %s\n# TYPE %s %s\n", name, help, name,
			       g_str_has_suffix(name, "_total") ? "counter" : "gauge");
}

/* The subjects are the structs that the rows are about, by their labels. */
static void write_rows(GString *page, const struct row *rows, GHashTable *subjects)
{
	for (const struct row *row = rows; row->name; row++) {
		g_autofree char *name = g_strconcat("wholestack_", row->name, NULL);
		GHashTableIter iterator;
		char *labels, *subject;

		if (row->help)
			write_heading(page, name, row->help);
		g_hash_table_iter_init(&iterator, subjects);
		while (g_hash_table_iter_next(&iterator, (gpointer *)&labels, (gpointer *)&subject))
			g_string_append_printf(page, "%s{%s%s} %" PRIu64 "\n", name, labels,
					       row->label, *(uint64_t *)(subject + row->offset));
	}
}

static GHashTable *read_accounts(const GPtrArray *spools)
{
	GHashTable *accounts = subjects_new();

	for (guint i = 0; i < spools->len; i++) {
		const struct destination *destination = spool_destination(spools->pdata[i]);
		g_autofree char *name = spell_label("destination", destination->name);
		struct spool_account account = spool_account(spools->pdata[i]);

		g_hash_table_insert(accounts,
				    g_strdup_printf("kind=\"%s\",%s", destination->kind, name),
				    g_memdup2(&account, sizeof(account)));
	}
	return accounts;
}

static double resident_bytes(void)
{
	g_autofree char *pages = NULL;

	if (!g_file_get_contents("/proc/self/statm", &pages, NULL, NULL))
		return 0;
	return g_ascii_strtod(pages + strcspn(pages, " "), NULL) * getpagesize();
}

static double open_descriptors(void)
{
	g_autoptr(GDir) folder = g_dir_open("/proc/self/fd", 0, NULL);
	double count = 0;

	while (folder && g_dir_read_name(folder))
		count++;
	return count;
}

static void write_figure(GString *page, const char *name, const char *help, double value)
{
	char text[G_ASCII_DTOSTR_BUF_SIZE];

	write_heading(page, name, help);
	g_string_append_printf(page, "%s %s\n", name,
			       g_ascii_formatd(text, sizeof(text), "%.15g", value));
}

static void write_page(GString *page, void *context)
{
	struct metrics *metrics = context;
	g_autoptr(GHashTable) accounts = read_accounts(metrics->spools);

	/* Under the names that Prometheus's own clients give them. */
	write_figure(page, "process_cpu_seconds_total", "CPU time of the agent's process.",
		     (double)clock() / CLOCKS_PER_SEC);
	write_figure(page, "process_resident_memory_bytes", "Its memory.", resident_bytes());
	write_figure(page, "process_open_fds", "Its descriptors.", open_descriptors());
	write_rows(page, spool_rows, accounts);

	HOLD_LOCK(&metrics->lock);

	write_rows(page, event_rows, metrics->events);
}

struct metrics *metrics_open(const char *address, GError **error)
{
	struct metrics metrics = { listener_open(address, error) };

	if (!metrics.listener)
		return NULL;
	metrics.events = subjects_new();
	return g_memdup2(&metrics, sizeof(metrics));
}

void metrics_free(struct metrics *metrics)
{
	listener_free(metrics->listener);
	g_hash_table_unref(metrics->events);
	g_free(metrics);
}

void metrics_update(struct metrics *metrics, const char *event, const struct recording_stats *stats)
{
	HOLD_LOCK(&metrics->lock);

	g_hash_table_insert(metrics->events, spell_label("event", event),
			    g_memdup2(stats, sizeof(*stats)));
}

const char *metrics_start(struct metrics *metrics, const GPtrArray *spools)
{
	metrics->spools = spools;
	listener_start(metrics->listener, write_page, metrics);
	return listener_url(metrics->listener);
}
