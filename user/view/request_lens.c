#include "view/request_lens.h"

#include "profile/labels.h"
#include "profile/requests.h"
#include "view/lens.h"

struct served {
	const char *endpoint;
	uint32_t frame;
	bool has_id;
	/* By --request and --slowest. */
	bool is_picked;
};

struct request_lens {
	const struct profile *profile;
	/* By thread id. */
	struct served *threads;
	GPtrArray *frames;
	GStringChunk *texts;
};

static uint32_t add_frame(struct request_lens *self, GHashTable *indexes, const char *what)
{
	g_autofree char *mark = g_strdup_printf("[%s]", what);
	char *name = g_string_chunk_insert_const(self->texts, mark);
	struct frame frame = { FRAME_MARK, FRAME_REQUEST, name, "", "", "" };

	if (!g_hash_table_contains(indexes, name)) {
		g_hash_table_insert(indexes, name, GUINT_TO_POINTER(self->frames->len));
		g_ptr_array_add(self->frames, g_memdup2(&frame, sizeof(frame)));
	}
	return GPOINTER_TO_UINT(g_hash_table_lookup(indexes, name));
}

static void pick_slowest(struct request_lens *self, guint count)
{
	g_autoptr(GPtrArray) slowest = request_lens_slowest(self, count);
	g_autoptr(GHashTable) ids = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);

	for (guint i = 0; i < slowest->len; i++)
		g_hash_table_add(
			ids, request_id_of(self->profile,
					   ((struct served_request *)slowest->pdata[i])->thread));
	for (guint i = 0; i < self->profile->threads->len; i++) {
		g_autofree char *id = request_id_of(self->profile, i);

		self->threads[i].is_picked = id && g_hash_table_contains(ids, id);
	}
}

struct request_lens *request_lens_new(const struct profile *profile,
				      const struct view_options *options, struct lens *lens)
{
	struct request_lens self = { profile, g_new0(struct served, profile->threads->len),
				     g_ptr_array_new_with_free_func(g_free),
				     g_string_chunk_new(1 << 12) };
	g_autoptr(GHashTable) indexes = g_hash_table_new(NULL, NULL);

	for (guint i = 0; i < profile->threads->len; i++) {
		const char *labels = profile_thread(profile, i)->labels;
		g_autofree char *name = labels_find(labels, LABEL_ENDPOINT);
		g_autofree char *serving = labels_find(labels, LABEL_SERVING);
		g_autofree char *id = request_id_of(profile, i);
		struct served *own = &self.threads[i];

		own->endpoint =
			name ? g_string_chunk_insert_const(self.texts, lens_renamed(lens, name))
			     : NULL;
		own->frame = add_frame(&self, indexes, own->endpoint ?: serving ?: "no request");
		own->has_id = id && name;
		own->is_picked = !options->request ||
				 (name && g_regex_match(options->request, own->endpoint, 0, NULL));
	}
	if (options->slowest)
		pick_slowest(&self, options->slowest);
	return g_memdup2(&self, sizeof(self));
}

void request_lens_free(struct request_lens *self)
{
	g_string_chunk_free(self->texts);
	g_ptr_array_unref(self->frames);
	g_free(self->threads);
	g_free(self);
}

const char *request_lens_endpoint(const struct request_lens *self, uint32_t thread)
{
	return self->threads[thread].endpoint;
}

bool request_lens_picks(const struct request_lens *self, uint32_t thread)
{
	return self->threads[thread].is_picked;
}

GPtrArray *request_lens_slowest(const struct request_lens *self, guint count)
{
	GPtrArray *slowest = g_ptr_array_new();

	for (guint i = 0; i < request_entries(self->profile); i++) {
		const struct served_request *request = profile_request(self->profile, i);

		if (self->threads[request->thread].has_id &&
		    self->threads[request->thread].is_picked)
			g_ptr_array_add(slowest, (gpointer)request);
	}
	g_ptr_array_sort(slowest, slowest_request_first);
	g_ptr_array_set_size(slowest, (gint)MIN(count, slowest->len));
	return slowest;
}

const GPtrArray *request_lens_frames(const struct request_lens *self)
{
	return self->frames;
}

uint32_t request_lens_frame_of(const struct request_lens *self, uint32_t thread)
{
	return self->threads[thread].frame;
}
