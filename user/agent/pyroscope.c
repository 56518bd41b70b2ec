/* Pyroscope's push service, in JSON. A request holds as many series as fit. */
#include <json.h>
#include <string.h>

#include "agent/series.h"
#include "agent/server.h"
#include "format/gzip.h"
#include "view/select.h"

/* Pyroscope's default limits. Its rate is of bytes before compression, with a burst of 2 MiB. */
enum {
	MAX_SAMPLES = 16000,
	BYTES_IN_SECOND = 4 << 20,
};

/* The request that is being filled. */
struct batch {
	const struct profile *profile;
	uint64_t max_bytes;
	GPtrArray *parcels;
	/* Whose parts are being offered. */
	const struct thread *series;
	/* The JSON of each of its series, and what they count for. */
	GPtrArray *entries;
	uint64_t bytes;
};

static bool is_cpu(const struct profile *profile)
{
	return g_str_equal(profile->event, "cpu");
}

static void add_label(json_object *labels, const char *name, const char *value)
{
	json_object *pair = json_object_new_object();

	json_object_object_add(pair, "name", json_object_new_string(name));
	json_object_object_add(pair, "value", json_object_new_string(value));
	json_object_array_add(labels, pair);
}

static json_object *spell_labels(const struct profile *profile, const struct thread *series)
{
	json_object *labels = json_object_new_array();
	g_auto(GStrv) parts = series_labels(series);
	g_autofree char *name = g_strdup(is_cpu(profile) ? "process_cpu" : profile->event);

	add_label(labels, "__name__",
		  g_strcanon(name, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS, '_'));
	for (char **part = parts; *part; part += 2)
		add_label(labels, part[0], part[1]);
	return labels;
}

static char *spell_series(const struct profile *part, const struct thread *series, GBytes *pprof)
{
	g_autofree char *encoded =
		g_base64_encode(g_bytes_get_data(pprof, NULL), g_bytes_get_size(pprof));
	g_autofree char *id = g_uuid_string_random();
	json_object *labels = spell_labels(part, series);
	char *text = g_strdup_printf(
		"{\"labels\":%s,\"samples\":[{\"ID\":\"%s\",\"rawProfile\":\"%s\"}]}",
		json_object_to_json_string_ext(labels, JSON_C_TO_STRING_NOSLASHESCAPE), id,
		encoded);

	json_object_put(labels);
	return text;
}

#define REQUEST_FORM "{\"series\":[%s]}"

static void close_batch(struct batch *batch)
{
	if (!batch->entries->len)
		return;

	g_autofree char *entries = g_strjoinv(",", (char **)batch->entries->pdata);
	char *request = g_strdup_printf(REQUEST_FORM, entries);
	struct parcel *parcel =
		parcel_new(g_bytes_new_take(request, strlen(request)), batch->profile);

	parcel->profiles = batch->entries->len;
	parcel->rest = batch->bytes * G_USEC_PER_SEC / BYTES_IN_SECOND;
	g_ptr_array_add(batch->parcels, parcel);
	g_ptr_array_set_size(batch->entries, 0);
	batch->bytes = 0;
}

static double offer(const struct profile *part, bool must_keep, void *context)
{
	struct batch *batch = context;

	if (part->samples->len > MAX_SAMPLES)
		return (double)part->samples->len / MAX_SAMPLES;

	g_autoptr(GBytes) pprof = pack_pprof(part);
	g_autofree char *entry = spell_series(part, batch->series, pprof);
	/* What is sent, with the profile as it is once unpacked if that is more. */
	size_t encoded = g_bytes_get_size(pprof) * 4 / 3;
	uint64_t bytes = sizeof(REQUEST_FORM) + strlen(entry) - encoded +
			 MAX(encoded, gzip_plain_size(pprof));

	if (bytes <= batch->max_bytes || must_keep) {
		if (batch->bytes + bytes > batch->max_bytes)
			close_batch(batch);
		g_ptr_array_add(batch->entries, g_steal_pointer(&entry));
		batch->bytes += bytes;
	}
	return MAX((double)bytes / (double)batch->max_bytes,
		   (double)part->samples->len / MAX_SAMPLES);
}

/* Pyroscope makes a series of each label that a sample has, so the samples get none. */
static bool is_of_series(G_GNUC_UNUSED uint32_t id, struct thread *thread, void *series)
{
	bool same = series_same(thread, series);

	*thread = (struct thread){ 0 };
	return same;
}

static void pack(const struct profile *profile, const struct packing *packing, GPtrArray *parcels)
{
	g_autoptr(Profile) all = series_for_server(profile, false);
	g_autoptr(GPtrArray) series = series_list(all);
	g_autoptr(GPtrArray) entries = g_ptr_array_new_null_terminated(0, g_free, TRUE);
	struct batch batch = { all, packing->max_bytes, parcels, .entries = entries };

	/* What Grafana shows by default is process_cpu:cpu:nanoseconds:cpu:nanoseconds. */
	if (is_cpu(all)) {
		count_in_nanoseconds(all, 0);
		all->value_types[0].name = "cpu";
	}
	for (guint i = 0; i < series->len; i++) {
		g_autoptr(Profile) own =
			profile_select(all, &(struct selection){ is_of_series, series->pdata[i] });

		batch.series = series->pdata[i];
		offer_in_parts(own, offer, &batch);
	}
	close_batch(&batch);
}

const struct protocol pyroscope_protocol = {
	.name = "pyroscope",
	.path = "/push.v1.PusherService/Push",
	.headers = { "Content-Type: application/json" },
	.token_variable = "WHOLESTACK_PYROSCOPE_TOKEN",
	.headers_variable = "WHOLESTACK_PYROSCOPE_HEADERS",
	.pack = pack,
	.retries_faults = true,
};
