/* OTLP profiles over HTTP: a request for each period, or for each part of a large one, with a
 * resource for each series. */
#include <string.h>

#include "agent/otlp_dictionary.h"
#include "agent/series.h"
#include "agent/server.h"
#include "base/version.h"
#include "format/gzip.h"

enum {
	PROFILE_ID_BYTES = 16
};

const char *otlp_attribute_name(const char *label)
{
	static const char *const names[][2] = {
		{ LABEL_HOST, "host.name" },
		{ LABEL_SERVICE, "service.name" },
		{ LABEL_PROCESS, "process.executable.name" },
		{ LABEL_RUNTIME, "process.runtime.name" },
		{ LABEL_CONTAINER, "container.id" },
		{ LABEL_UNIT, "systemd.unit.name" },
		{ LABEL_POD, "k8s.pod.name" },
		{ LABEL_NAMESPACE, "k8s.namespace.name" },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
		if (g_str_equal(label, names[i][0]))
			return names[i][1];
	return label;
}

/* The count and the items of a repeated field. */
#define KEPT(dictionary, array)                                                                    \
	(array)->len, dictionary_keep(dictionary, (array)->pdata, (array)->len * sizeof(void *))

static Otlp__KeyValue *make_pair(struct dictionary *dictionary, const char *key, const char *value)
{
	return MESSAGE(dictionary, KeyValue, key_value,
		       dictionary_keep(dictionary, key, strlen(key) + 1),
		       dictionary_value(dictionary, value, 0));
}

/* The given attributes take the place of those that the agent found. */
static Otlp__Resource *make_resource(struct dictionary *dictionary, const struct thread *series,
				     char *const *given)
{
	g_auto(GStrv) found = series_labels(series);
	g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
	g_autoptr(GPtrArray) attributes = g_ptr_array_new();

	for (char *const *part = given; part && *part; part += 2)
		if (g_hash_table_add(seen, part[0]))
			g_ptr_array_add(attributes, make_pair(dictionary, part[0], part[1]));
	for (char **part = found; *part; part += 2)
		if (!g_hash_table_contains(seen, otlp_attribute_name(part[0])))
			g_ptr_array_add(
				attributes,
				make_pair(dictionary, otlp_attribute_name(part[0]), part[1]));
	return MESSAGE(dictionary, Resource, resource, KEPT(dictionary, attributes));
}

static Otlp__Sample *make_sample(struct dictionary *dictionary, const struct thread *thread,
				 uint32_t stack, int64_t value)
{
	int32_t attributes[] = {
		dictionary_attribute(dictionary, "process.pid", NULL, thread->pid),
		dictionary_attribute(dictionary, "thread.id", NULL, thread->tid),
		dictionary_attribute(dictionary, "thread.name", thread->name, 0),
	};

	return MESSAGE(dictionary, Sample, sample, (int32_t)stack + 1, G_N_ELEMENTS(attributes),
		       dictionary_keep(dictionary, attributes, sizeof(attributes)), 1,
		       LIST_OF(dictionary, value));
}

static Otlp__ValueType *make_type(struct dictionary *dictionary, const char *name, const char *unit)
{
	return MESSAGE(dictionary, ValueType, value_type, dictionary_string(dictionary, name),
		       dictionary_string(dictionary, unit));
}

static ProtobufCBinaryData make_id(struct dictionary *dictionary)
{
	guint32 words[PROFILE_ID_BYTES / sizeof(guint32)];

	for (size_t i = 0; i < G_N_ELEMENTS(words); i++)
		words[i] = g_random_int();
	return (ProtobufCBinaryData){ sizeof(words),
				      dictionary_keep(dictionary, words, sizeof(words)) };
}

/* An OTLP profile has one value. That of the cpu event is plain samples, as receivers expect. */
static Otlp__Profile *make_profile(struct dictionary *dictionary, const struct profile *profile,
				   const struct thread *series, unsigned index)
{
	const struct value_type *type = &profile->value_types[index];
	bool is_cpu = g_str_equal(profile->event, "cpu");
	g_autofree char *name = g_strconcat(profile->event, "_", type->name, NULL);
	g_autoptr(GPtrArray) samples = g_ptr_array_new();

	for (guint i = 0; i < profile->samples->len; i++) {
		const struct sample *sample = profile_sample(profile, i);
		const struct thread *thread = profile_thread(profile, sample->thread);

		if (series_same(thread, series) && sample->values[index])
			g_ptr_array_add(samples, make_sample(dictionary, thread, sample->stack,
							     sample->values[index]));
	}
	g_strcanon(name, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS, '_');
	return MESSAGE(dictionary, Profile, profile,
		       make_type(dictionary, is_cpu ? type->name : name, type->unit),
		       KEPT(dictionary, samples), profile->start_ns, profile->duration_ns,
		       profile->period_ns ? make_type(dictionary, "cpu", "nanoseconds")
					  : make_type(dictionary, "events", "count"),
		       profile->period_ns ?: 1, make_id(dictionary));
}

static Otlp__ResourceProfiles *make_series(struct dictionary *dictionary,
					   const struct profile *profile,
					   const struct thread *series, char *const *attributes)
{
	g_autoptr(GPtrArray) profiles = g_ptr_array_new();

	for (unsigned i = 0; i < profile->value_count; i++)
		g_ptr_array_add(profiles, make_profile(dictionary, profile, series, i));

	Otlp__ScopeProfiles *scope =
		MESSAGE(dictionary, ScopeProfiles, scope_profiles,
			MESSAGE(dictionary, Scope, scope, "wholestack", WHOLESTACK_VERSION),
			KEPT(dictionary, profiles));

	return MESSAGE(dictionary, ResourceProfiles, resource_profiles,
		       make_resource(dictionary, series, attributes), 1,
		       LIST_OF(dictionary, scope));
}

struct packer {
	const struct packing *packing;
	GPtrArray *parcels;
};

static double offer(const struct profile *part, bool must_keep, void *context)
{
	const struct packer *packer = context;
	g_autoptr(GPtrArray) series = series_list(part);
	g_autoptr(GPtrArray) resources = g_ptr_array_new();
	g_autoptr(Dictionary) dictionary = dictionary_new(part);

	for (guint i = 0; i < series->len; i++)
		g_ptr_array_add(resources, make_series(dictionary, part, series->pdata[i],
						       packer->packing->attributes));

	Otlp__Request *request = MESSAGE(dictionary, Request, request, KEPT(dictionary, resources),
					 dictionary_message(dictionary));
	size_t size = otlp__request__get_packed_size(request);

	if (size <= packer->packing->max_bytes || must_keep) {
		uint8_t *packed = g_malloc(size);

		g_ptr_array_add(
			packer->parcels,
			parcel_new(gzip_bytes(packed, otlp__request__pack(request, packed)), part));
		g_free(packed);
	}
	return (double)size / (double)packer->packing->max_bytes;
}

static void pack(const struct profile *labelled, const struct packing *packing, GPtrArray *parcels)
{
	g_autoptr(Profile) profile = series_for_server(labelled, true);

	/* As the other producers of OTLP profiles count time. */
	for (unsigned i = 0; i < profile->value_count; i++)
		if (g_str_equal(profile->value_types[i].unit, "microseconds"))
			count_in_nanoseconds(profile, i);
	offer_in_parts(profile, offer, &(struct packer){ packing, parcels });
}

static char *explain(const GString *answer)
{
	Otlp__Status *status = otlp__status__unpack(NULL, answer->len, (uint8_t *)answer->str);
	char *text = status && *status->message ? g_strdup(status->message) : NULL;

	otlp__status__free_unpacked(status, NULL);
	return text;
}

static char *objection(const GString *answer)
{
	Otlp__Response *response =
		otlp__response__unpack(NULL, answer->len, (uint8_t *)answer->str);
	const Otlp__PartialSuccess *partial = response ? response->partial_success : NULL;
	char *text =
		partial && partial->rejected_profiles
			? g_strdup_printf("but %" G_GINT64_FORMAT " of its parts were rejected: %s",
					  partial->rejected_profiles, partial->message)
			: NULL;

	otlp__response__free_unpacked(response, NULL);
	return text;
}

const struct protocol otlp_protocol = {
	.name = "otlp",
	.path = "/v1development/profiles",
	.headers = { "Content-Type: application/x-protobuf", "Content-Encoding: gzip" },
	.token_variable = "WHOLESTACK_OTLP_TOKEN",
	.headers_variable = "WHOLESTACK_OTLP_HEADERS",
	.grpc_port = 4317,
	.http_port = 4318,
	.pack = pack,
	.explain = explain,
	.objection = objection,
};
