/* Pyroscope's push service, in JSON. A request holds one series, so it is taken whole or not at
 * all, and a retry repeats nothing. */
#include <json.h>
#include <string.h>

#include "agent/series.h"
#include "agent/server.h"
#include "view/select.h"

/* By default Pyroscope refuses a profile of more than 16,000 samples, or a burst of 2 MB. */
enum {
	MAX_SAMPLES = 4000,
	MAX_FRAMES = 250000,
	NS_IN_MS = 1000000,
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

/* {KEY: [ITEM]} */
static json_object *holding(const char *key, json_object *item)
{
	json_object *object = json_object_new_object(), *array = json_object_new_array();

	json_object_array_add(array, item);
	json_object_object_add(object, key, array);
	return object;
}

static GBytes *spell_request(const struct profile *part, const struct thread *thread)
{
	g_autoptr(GBytes) pprof = pack_pprof(part);
	g_autofree char *encoded =
		g_base64_encode(g_bytes_get_data(pprof, NULL), g_bytes_get_size(pprof));
	g_autofree char *id = g_uuid_string_random();
	json_object *sample = json_object_new_object();

	json_object_object_add(sample, "rawProfile", json_object_new_string(encoded));
	json_object_object_add(sample, "ID", json_object_new_string(id));

	json_object *series = holding("samples", sample), *request = holding("series", series);

	json_object_object_add(series, "labels", spell_labels(part, thread));

	const char *text = json_object_to_json_string_ext(request, JSON_C_TO_STRING_NOSLASHESCAPE);
	GBytes *bytes = g_bytes_new(text, strlen(text));

	json_object_put(request);
	return bytes;
}

/* Pyroscope makes a series of each label that a sample has, so the samples get none. */
static bool is_of_series(G_GNUC_UNUSED uint32_t id, struct thread *thread, void *series)
{
	bool same = series_same(thread, series);

	*thread = (struct thread){ 0 };
	return same;
}

/* The sample after the last that fits in a request with the first. */
static guint end_of_part(const struct profile *profile, guint first)
{
	guint end = first, frames = 0;

	while (end < profile->samples->len && end - first < MAX_SAMPLES && frames < MAX_FRAMES)
		frames += profile_stack(profile, profile_sample(profile, end++)->stack)->depth;
	return end;
}

static void pack_series(const struct profile *all, const struct thread *series, GPtrArray *parcels)
{
	g_autoptr(Profile) own =
		profile_select(all, &(struct selection){ is_of_series, (void *)series });

	for (guint first = 0, end, parts = 0; first < own->samples->len; first = end, parts++) {
		end = end_of_part(own, first);

		g_autoptr(Profile) part = profile_select(
			own, &(struct selection){ .first = first, .count = end - first });

		/* Profiles of one series and millisecond would be taken for copies. */
		part->start_ns += (int64_t)parts * NS_IN_MS;
		g_ptr_array_add(parcels, parcel_new(spell_request(part, series), all));
	}
}

/* What Grafana shows by default is process_cpu:cpu:nanoseconds:cpu:nanoseconds. */
static void count_in_nanoseconds(struct profile *profile)
{
	profile->value_types[0] = (struct value_type){ "cpu", "nanoseconds" };
	profile->totals[0] *= profile->period_ns;
	for (guint i = 0; i < profile->samples->len; i++)
		((struct sample *)profile->samples->pdata[i])->values[0] *= profile->period_ns;
}

static void pack(const struct profile *profile, GPtrArray *parcels)
{
	g_autoptr(Profile) all = series_for_server(profile, false);
	g_autoptr(GPtrArray) series = series_list(all);

	if (is_cpu(all))
		count_in_nanoseconds(all);
	for (guint i = 0; i < series->len; i++)
		pack_series(all, series->pdata[i], parcels);
}

const struct protocol pyroscope_protocol = {
	.name = "pyroscope",
	.path = "/push.v1.PusherService/Push",
	.headers = { "Content-Type: application/json" },
	.token_variable = "WHOLESTACK_PYROSCOPE_TOKEN",
	.pack = pack,
};
