#include "cli/destinations.h"

#include <inttypes.h>

#include "agent/folder.h"
#include "agent/server.h"
#include "cli/command.h"
#include "cli/options.h"
#include "output/output_path.h"

enum {
	/* Below this a request would be all labels, and each stack would go by itself. */
	SMALLEST_REQUEST = 16 << 10
};

static const struct protocol *const protocols[SERVERS] = { &pyroscope_protocol, &otlp_protocol };

void add_destination_options(GOptionContext *context, struct destinations *self)
{
	struct destination_options *options = &self->options;
	const GOptionEntry entries[] = {
		{ "dir", 0, 0, G_OPTION_ARG_FILENAME, &options->folder,
		  "Keep a file for each period in DIR", "DIR" },
		{ "max-size", 0, 0, G_OPTION_ARG_STRING, &options->max_size,
		  "Delete the oldest files past SIZE in all (default 1G)", "SIZE" },
		{ "max-age", 0, 0, G_OPTION_ARG_STRING, &options->max_age,
		  "Delete files older than TIME, such as 12h or 7d", "TIME" },
		{ "pyroscope", 0, 0, G_OPTION_ARG_STRING, &options->urls[0],
		  "Push to the Pyroscope server at URL", "URL" },
		{ "pyroscope-token-file", 0, 0, G_OPTION_ARG_FILENAME, &options->token_files[0],
		  "Read its token from FILE", "FILE" },
		{ "otlp", 0, 0, G_OPTION_ARG_STRING, &options->urls[1],
		  "Push to the OTLP/HTTP receiver at URL; env reads the OTEL_ variables", "URL" },
		{ "otlp-token-file", 0, 0, G_OPTION_ARG_FILENAME, &options->token_files[1],
		  "Read its token from FILE", "FILE" },
		{ "header", 0, 0, G_OPTION_ARG_STRING_ARRAY, &options->headers,
		  "Add a header to every request; may be repeated", "NAME:VALUE" },
		{ "header-file", 0, 0, G_OPTION_ARG_FILENAME, &options->header_file,
		  "Add the headers in FILE, where ps does not show them", "FILE" },
		{ "ca-file", 0, 0, G_OPTION_ARG_FILENAME, &options->ca_file,
		  "Trust the TLS certificates in FILE", "FILE" },
		{ "cert-file", 0, 0, G_OPTION_ARG_FILENAME, &options->certificate_file,
		  "Show servers the TLS certificate in FILE", "FILE" },
		{ "key-file", 0, 0, G_OPTION_ARG_FILENAME, &options->key_file,
		  "Read its key from FILE, if it is not with the certificate", "FILE" },
		{ "max-request", 0, 0, G_OPTION_ARG_STRING, &options->max_request,
		  "Split requests past SIZE, before compression (default 1M)", "SIZE" },
		{ "spool-dir", 0, 0, G_OPTION_ARG_FILENAME, &options->spool_folder,
		  "Keep what a server has yet to take in DIR (default .spool in --dir)", "DIR" },
		{ "spool-size", 0, 0, G_OPTION_ARG_STRING, &options->spool_size,
		  "Hold up to SIZE for a destination that is away (default 32M)", "SIZE" },
		{ "flush-time", 0, 0, G_OPTION_ARG_STRING, &options->flush_time,
		  "At the end, keep delivering for up to TIME (default 10s)", "TIME" },
		G_OPTION_ENTRY_NULL,
	};

	add_options(context, entries);
}

/* 500K, 32M, 1.5G: in powers of 1024. */
static bool parse_size(const char *option, const char *text, uint64_t *bytes, GError **error)
{
	static const char units[] = "KMGT";
	char *suffix;
	double number = g_ascii_strtod(text, &suffix);
	const char *unit = *suffix ? strchr(units, g_ascii_toupper(*suffix)) : NULL;

	if (unit)
		number *= (double)(1ULL << 10 * (unit - units + 1));
	if (!g_regex_match_simple("^([KMGT]i?)?B?$", suffix, G_REGEX_CASELESS, 0) ||
	    !(number >= 1 && number < 1e18))
		return misused(error, "%s takes a size such as 500K, 32M or 1G, not '%s'", option,
			       text);
	*bytes = (uint64_t)number;
	return true;
}

static bool add_destination(struct destinations *self, struct destination *destination)
{
	if (destination)
		g_queue_push_tail(&self->opened, destination);
	return destination;
}

/* Profiles of two events cannot be merged, so each event after the first has a folder inside. */
static bool open_folders(struct destinations *self, const struct request *request, GError **error)
{
	const struct destination_options *options = &self->options;
	uint64_t max_bytes = 0;
	gint64 max_age = 0;

	if (!options->folder)
		return !(options->max_size || options->max_age) ||
		       misused(error, "--max-size and --max-age are limits for --dir");
	if (!parse_size("--max-size", options->max_size ?: "1G", &max_bytes, error) ||
	    (options->max_age && !parse_duration("--max-age", options->max_age, &max_age, error)))
		return false;
	for (guint i = 0; i < request->event_count; i++) {
		g_autofree char *name =
			i ? g_strdelimit(g_strdup(request->events[i].name), "/", '_') : NULL;
		g_autofree char *path = g_build_filename(options->folder, name, NULL);

		if (!add_destination(self, folder_open(path, max_bytes / request->event_count,
						       max_age, error)))
			return false;
	}
	return true;
}

static bool open_server(struct destinations *self, const struct protocol *protocol,
			struct server_options *server, const char *user_labels, GError **error)
{
	if (!server->url)
		return !server->token_file || misused(error, "--%s-token-file needs --%s URL",
						      protocol->name, protocol->name);

	bool is_from_environment = protocol == &otlp_protocol && g_str_equal(server->url, "env");
	bool opened = (!is_from_environment || otlp_read_environment(server, user_labels, error)) &&
		      add_destination(self, server_open(protocol, server, error));

	g_strfreev(server->attributes);
	self->server_count++;
	return opened;
}

static bool open_servers(struct destinations *self, const char *user_labels, GError **error)
{
	const struct destination_options *options = &self->options;
	uint64_t max_request = 0;

	if (options->max_request &&
	    !parse_size("--max-request", options->max_request, &max_request, error))
		return false;
	if (max_request && max_request < SMALLEST_REQUEST)
		return misused(error, "--max-request must be 16K or more");
	for (int i = 0; i < SERVERS; i++) {
		struct server_options server = {
			options->urls[i],          options->token_files[i],
			options->header_file,      options->ca_file,
			options->certificate_file, options->key_file,
			options->headers,          max_request,
		};

		if (!open_server(self, protocols[i], &server, user_labels, error))
			return false;
	}
	return true;
}

static bool choose_spool_folder(struct destinations *self, GError **error)
{
	struct destination_options *options = &self->options;

	if (!self->server_count)
		return !options->spool_folder ||
		       misused(error, "--spool-dir is for --pyroscope and --otlp");
	if (!options->spool_folder && options->folder)
		options->spool_folder = g_build_filename(options->folder, ".spool", NULL);
	return !options->spool_folder || output_path_make_folder(options->spool_folder, error);
}

bool destinations_open(struct destinations *self, const struct request *request,
		       const char *user_labels, GError **error)
{
	const struct destination_options *options = &self->options;

	return parse_duration("--flush-time", options->flush_time ?: "10s", &self->flush_time,
			      error) &&
	       parse_size("--spool-size", options->spool_size ?: "32M", &self->spool_bytes,
			  error) &&
	       open_servers(self, user_labels, error) && open_folders(self, request, error) &&
	       (self->opened.length ||
		misused(error, "say where profiles go: give --dir, --pyroscope or --otlp")) &&
	       choose_spool_folder(self, error);
}

void destinations_start(struct destinations *self)
{
	self->spools = g_ptr_array_new_with_free_func((GDestroyNotify)spool_free);
	for (struct destination *next; (next = g_queue_pop_head(&self->opened));) {
		bool is_server = self->spools->len < self->server_count;

		g_ptr_array_add(self->spools,
				spool_new(next, self->spool_bytes,
					  is_server ? self->options.spool_folder : NULL, say));
	}
}

void destinations_add(struct destinations *self, guint event, const struct profile *profile)
{
	for (guint i = 0; i < self->spools->len; i++)
		if (i < self->server_count || i == self->server_count + event)
			spool_add(self->spools->pdata[i], profile);
}

bool destinations_flush(struct destinations *self)
{
	gint64 deadline = g_get_monotonic_time() + self->flush_time;
	bool flushed = true;

	for (guint i = 0; i < self->spools->len; i++)
		spool_close(self->spools->pdata[i], deadline);
	for (guint i = 0; i < self->spools->len; i++) {
		struct spool_account account = spool_finish(self->spools->pdata[i]);
		g_autofree char *kept =
			g_strdup_printf(", %" PRIu64 " kept for the next start", account.kept);

		say("%s: %" PRIu64 " profiles delivered, %" PRIu64 " refused, %" PRIu64
		    " given up%s",
		    spool_destination(self->spools->pdata[i])->name, account.delivered,
		    account.refused, account.abandoned, account.kept ? kept : "");
		flushed &= !account.failing;
	}
	return flushed;
}

void destinations_clear(struct destinations *self)
{
	struct destination_options *options = &self->options;
	char *texts[] = { options->folder,           options->max_size,     options->max_age,
			  options->spool_size,       options->spool_folder, options->flush_time,
			  options->urls[0],          options->urls[1],      options->token_files[0],
			  options->token_files[1],   options->header_file,  options->ca_file,
			  options->certificate_file, options->key_file,     options->max_request };

	for (struct destination *unused; (unused = g_queue_pop_head(&self->opened));)
		unused->free(unused);
	g_clear_pointer(&self->spools, g_ptr_array_unref);
	for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
		g_free(texts[i]);
	g_strfreev(options->headers);
}
