#include "symbolize/name_cache.h"

#include <string.h>

#include "base/arena.h"
#include "base/item_set.h"
#include "profile/storage.h"

enum {
	/* The dictionary starts afresh when it has so many times the frames of the last profile. */
	MAX_EXCESS = 4,
	SMALL_DICTIONARY = 4096,
};

/* The frames of the dictionary that something stands for. */
struct named {
	/* The hash of a raw frame and its runtime, or of a frame and the caller whose line it
	 * takes. */
	u64 key;
	struct frame_traits traits;
	uint32_t count;
	uint32_t ids[];
};

struct name_cache {
	struct frame_names *names;
	struct jit_names *jit_names;
	bool lines;

	struct profile *dictionary;
	struct item_set named;
	struct arena arena;

	struct profile *profile;
	guint profile_frames;
	/* By id in the dictionary: the id in the profile plus one, or 0. */
	GArray *copies;

	/* The stack that is being built, as ids in the dictionary. It is longer than its depth. */
	GArray *stack;
	guint depth;
	struct time_range range;
	/* Its last language frame hides its callees. */
	bool hiding;
};

static void begin_dictionary(struct name_cache *cache)
{
	cache->dictionary = profile_new("", &(struct value_type){ 0 }, 1);
	cache->named = item_set_new(NULL);
	cache->copies = g_array_new(FALSE, TRUE, sizeof(uint32_t));
	frame_names_use_profile(cache->names, cache->dictionary, cache->lines);
}

static void end_dictionary(struct name_cache *cache)
{
	profile_free(cache->dictionary);
	item_set_clear(&cache->named);
	arena_clear(&cache->arena);
	g_array_unref(cache->copies);
}

struct name_cache *name_cache_new(struct frame_names *names, struct jit_names *jit_names)
{
	struct name_cache *cache = g_new(struct name_cache, 1);

	*cache = (struct name_cache){ names, jit_names,
				      .stack = g_array_new(FALSE, FALSE, sizeof(uint32_t)) };
	begin_dictionary(cache);
	return cache;
}

void name_cache_free(struct name_cache *cache)
{
	end_dictionary(cache);
	g_array_unref(cache->stack);
	g_free(cache);
}

static void forget_names(struct name_cache *cache)
{
	item_set_clear(&cache->named);
	arena_clear(&cache->arena);
	cache->named = item_set_new(NULL);
}

const struct profile *name_cache_dictionary(struct name_cache *cache)
{
	guint known = MAX(cache->dictionary->frames->len, cache->named.items->len);

	if (frame_names_expire(cache->names) ||
	    known > MAX(MAX_EXCESS * cache->profile_frames, SMALL_DICTIONARY)) {
		end_dictionary(cache);
		begin_dictionary(cache);
	}
	return cache->dictionary;
}

void name_cache_use_profile(struct name_cache *cache, struct profile *profile, bool lines)
{
	if (frame_names_expire(cache->names) || lines != cache->lines)
		forget_names(cache);
	cache->profile = profile;
	cache->lines = lines;
	g_array_set_size(cache->copies, 0);
	frame_names_use_profile(cache->names, cache->dictionary, lines);
}

void name_cache_begin_stack(struct name_cache *cache, struct time_range range)
{
	cache->depth = 0;
	cache->range = range;
	cache->hiding = false;
}

static uint32_t *stack_at(const struct name_cache *cache, guint index)
{
	return &g_array_index(cache->stack, uint32_t, index);
}

static void push_id(struct name_cache *cache, uint32_t id)
{
	if (cache->depth == cache->stack->len)
		g_array_set_size(cache->stack, 2 * cache->depth + 1);
	*stack_at(cache, cache->depth++) = id;
}

void name_cache_push_mark(struct name_cache *cache, const char *text)
{
	push_id(cache,
		profile_add_frame(cache->dictionary, &(struct frame){ FRAME_MARK, .name = text }));
}

const struct frame *name_cache_leaf(const struct name_cache *cache)
{
	return profile_frame(cache->dictionary, *stack_at(cache, cache->depth - 1));
}

void name_cache_pop(struct name_cache *cache)
{
	cache->depth--;
}

static const struct named *remember(struct name_cache *cache, const struct named *head,
				    const uint32_t *ids)
{
	struct named *named = arena_take(&cache->arena, sizeof(*head) + head->count * sizeof(*ids));

	*named = *head;
	memcpy(named->ids, ids, head->count * sizeof(*ids));
	item_set_add(&cache->named, head->key, named);
	return named;
}

static uint32_t at_line_of(struct name_cache *cache, uint32_t id, uint32_t caller_id)
{
	u64 key = hash_mix(0, (u64)id << 32 | caller_id);
	const struct named *named = item_set_get(&cache->named, key);

	if (named)
		return named->ids[0];

	const struct frame *caller = profile_frame(cache->dictionary, caller_id);
	struct frame frame = *profile_frame(cache->dictionary, id);

	frame.file = caller->file;
	frame.path = caller->path;
	frame.line = caller->line;
	id = profile_add_frame(cache->dictionary, &frame);
	remember(cache, &(struct named){ key, .count = 1 }, &id);
	return id;
}

/* Gives the stack's last frame the place of the frame of its own language that called it. */
static void move_to_callers_line(struct name_cache *cache)
{
	uint32_t *last = stack_at(cache, cache->depth - 1);
	const char *language = name_cache_leaf(cache)->module;

	for (guint i = cache->depth - 1; i--;) {
		const struct frame *caller = profile_frame(cache->dictionary, *stack_at(cache, i));

		if (caller->kind == FRAME_LANGUAGE && caller->module == language) {
			*last = at_line_of(cache, *last, *stack_at(cache, i));
			return;
		}
	}
}

/* Never kept, since the name of an address changes. */
static bool push_jit_name(struct name_cache *cache, const struct raw_frame *raw)
{
	g_autofree char *name =
		jit_names_find(cache->jit_names, raw->position, raw->id, cache->range);
	struct frame frame = { FRAME_NATIVE, .name = name, .module = "perf map" };

	if (name)
		push_id(cache, profile_add_frame(cache->dictionary, &frame));
	return name != NULL;
}

/* NULL once it has pushed what stands for a frame with no name, which may yet get one. */
static const struct named *name_anew(struct name_cache *cache, u64 key,
				     const struct code_file *runtime, const struct raw_frame *raw)
{
	g_autoptr(GArray) ids = g_array_new(FALSE, FALSE, sizeof(uint32_t));
	struct frame_traits traits = { 0 };

	frame_names_append(cache->names, runtime, raw, &traits, ids);
	if (!ids->len)
		name_cache_push_mark(cache, "[unnamed]");
	else if (traits.is_unknown)
		push_id(cache, g_array_index(ids, uint32_t, 0));
	else
		return remember(cache, &(struct named){ key, traits, ids->len },
				(uint32_t *)ids->data);
	return NULL;
}

bool name_cache_push(struct name_cache *cache, const struct code_file *runtime,
		     const struct raw_frame *raw)
{
	if (raw->kind == RAW_ANONYMOUS && push_jit_name(cache, raw))
		return true;

	u64 key = hash_mix(hash_mix(raw->id, 0) ^ (runtime ? runtime->id : NO_FILE),
			   (u64)raw->position << 32 | (u64)raw->kind << 16 | raw->flags);
	const struct named *named =
		item_set_get(&cache->named, key) ?: name_anew(cache, key, runtime, raw);

	if (!named)
		return false;
	if (cache->hiding && named->traits.at_callers_line)
		return true;
	if (raw->kind == RAW_LANGUAGE)
		cache->hiding = named->traits.hides_callees;
	for (uint32_t i = 0; i < named->count; i++)
		push_id(cache, named->ids[i]);
	if (named->traits.at_callers_line)
		move_to_callers_line(cache);
	return true;
}

uint32_t name_cache_end_stack(struct name_cache *cache)
{
	uint32_t *copies =
		(uint32_t *)g_array_set_size(cache->copies, cache->dictionary->frames->len)->data;
	uint32_t *ids = (uint32_t *)cache->stack->data;

	for (guint i = 0; i < cache->depth; i++) {
		if (!copies[ids[i]])
			copies[ids[i]] =
				profile_copy_frame(cache->profile, cache->dictionary, ids[i]) + 1;
		ids[i] = copies[ids[i]] - 1;
	}
	cache->profile_frames = cache->profile->frames->len;
	return profile_add_stack(cache->profile, ids, cache->depth);
}
