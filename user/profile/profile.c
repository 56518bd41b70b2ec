#include "profile/profile.h"

#include <string.h>

#include "base/arena.h"
#include "base/item_set.h"
#include "profile/requests.h"
#include "profile/storage.h"
#include "profile/timeline.h"

/* Each table finds an equal item. Strings are interned first, so items compare by address. */
struct profile_index {
	/* In a box that counts its references. */
	GStringChunk **strings;
	struct item_set frames, threads, stacks;
	GHashTable *samples;
	/* Holds the items. */
	struct arena arena;
};

struct stored_stack {
	struct stack stack;
	/* Most stacks have one sample. It is found here, and only the others in the index. */
	struct sample first;
	uint32_t frames[];
};

#define NO_THREAD UINT32_MAX

static guint combine(guint hash, uint64_t value)
{
	return (guint)(((hash ^ value) * 0x9e3779b97f4a7c15ULL) >> 32);
}

static guint frame_hash(const struct frame *frame)
{

	return combine(combine(frame->line, (uintptr_t)frame->name), (uintptr_t)frame->path);
}

static bool frame_equal(gconstpointer left, gconstpointer right)
{
	const struct frame *a = left, *b = right;

	return a->kind == b->kind && a->flags == b->flags && a->name == b->name &&
	       a->module == b->module && a->file == b->file && a->path == b->path &&
	       a->line == b->line && a->first_line == b->first_line;
}

static guint thread_hash(const struct thread *thread)
{

	return combine(combine(thread->tid, (uintptr_t)thread->name),
		       (uintptr_t)thread->process_name + (uintptr_t)thread->labels);
}

static bool thread_equal(gconstpointer left, gconstpointer right)
{
	const struct thread *a = left, *b = right;

	return a->pid == b->pid && a->tid == b->tid && a->process_name == b->process_name &&
	       a->name == b->name && a->labels == b->labels;
}

/* The frames' terms do not depend on each other, so they are computed side by side. */
static guint hash_frames(const uint32_t *frames, uint32_t depth)
{
	uint64_t sum = 0;

	for (uint32_t i = 0; i < depth; i++) {
		uint64_t term = ((uint64_t)i << 32 | frames[i]) * 0x9e3779b97f4a7c15ULL;

		sum += (term ^ term >> 32) * 0x9e3779b97f4a7c15ULL;
	}
	return combine(depth, sum ^ sum >> 32);
}

static bool stack_equal(gconstpointer left, gconstpointer right)
{
	const struct stack *a = left, *b = right;

	return a->depth == b->depth && stack_shared_depth(a, b) == a->depth;
}

static guint sample_hash(gconstpointer key)
{
	const struct sample *sample = key;

	return combine(sample->stack, (uint64_t)sample->thread << 32);
}

static gboolean sample_equal(gconstpointer left, gconstpointer right)
{
	const struct sample *a = left, *b = right;

	return a->thread == b->thread && a->stack == b->stack;
}

/* Takes the reference to the strings. */
static struct profile *new_with(GStringChunk **strings, const char *event,
				const struct value_type *types, unsigned count)
{
	struct profile *profile = g_new0(struct profile, 1);

	g_assert(count >= 1 && count <= PROFILE_MAX_VALUES);
	profile->index = g_new(struct profile_index, 1);
	*profile->index = (struct profile_index){
		.strings = strings,
		.frames = item_set_new(NULL),
		.threads = item_set_new(NULL),
		.stacks = item_set_new(NULL),
		.samples = g_hash_table_new(sample_hash, sample_equal),
	};
	profile->frames = profile->index->frames.items;
	profile->threads = profile->index->threads.items;
	profile->stacks = profile->index->stacks.items;
	profile->samples = g_ptr_array_new();
	profile->slices = g_array_new(FALSE, FALSE, sizeof(struct slice));
	profile->gvl_counts = g_array_new(FALSE, FALSE, sizeof(struct gvl_counts));
	profile->event = profile_add_string(profile, event);
	profile->value_count = count;
	for (unsigned i = 0; i < count; i++) {
		profile->value_types[i].name = profile_add_string(profile, types[i].name);
		profile->value_types[i].unit = profile_add_string(profile, types[i].unit);
	}
	return profile;
}

struct profile *profile_new(const char *event, const struct value_type *types, unsigned count)
{
	GStringChunk **strings = g_rc_box_new(GStringChunk *);

	*strings = g_string_chunk_new(1 << 16);
	return new_with(strings, event, types, count);
}

struct profile *profile_new_beside(const struct profile *other, const char *event,
				   const struct value_type *types, unsigned count)
{
	return new_with(g_rc_box_acquire(other->index->strings), event, types, count);
}

static void free_strings(gpointer strings)
{
	g_string_chunk_free(*(GStringChunk **)strings);
}

struct profile *profile_new_like(const struct profile *other)
{
	struct profile *profile =
		profile_new_beside(other, other->event, other->value_types, other->value_count);

	profile->period_ns = other->period_ns;
	profile->start_ns = other->start_ns;
	profile->duration_ns = other->duration_ns;
	return profile;
}

void profile_free(struct profile *profile)
{
	item_set_clear(&profile->index->frames);
	item_set_clear(&profile->index->threads);
	item_set_clear(&profile->index->stacks);
	g_hash_table_unref(profile->index->samples);
	g_rc_box_release_full(profile->index->strings, free_strings);
	arena_clear(&profile->index->arena);
	g_free(profile->index);
	g_ptr_array_unref(profile->samples);
	g_array_unref(profile->slices);
	g_array_unref(profile->gvl_counts);
	g_clear_pointer(&profile->periods, g_array_unref);
	g_clear_pointer(&profile->requests, request_log_free);
	g_free(profile);
}

const char *profile_add_string(struct profile *profile, const char *text)
{
	g_autofree char *mended =
		!text || g_utf8_validate(text, -1, NULL) ? NULL : g_utf8_make_valid(text, -1);

	return g_string_chunk_insert_const(*profile->index->strings, mended ?: text ?: "");
}

static void *keep(struct profile *profile, const void *item, size_t size)
{
	return memcpy(arena_take(&profile->index->arena, size), item, size);
}

/* Its strings are the profile's. */
static uint32_t intern_frame(struct profile *profile, const struct frame *frame)
{
	guint hash = frame_hash(frame);
	uint32_t id = item_set_find(&profile->index->frames, hash, frame_equal, frame);

	return id != NO_ITEM ? id
			     : item_set_add(&profile->index->frames, hash,
					    keep(profile, frame, sizeof(*frame)));
}

uint32_t profile_add_frame(struct profile *profile, const struct frame *frame)
{
	struct frame own = *frame;

	own.name = profile_add_string(profile, frame->name);
	own.module = profile_add_string(profile, frame->module);
	own.file = profile_add_string(profile, frame->file);
	own.path = profile_add_string(profile, frame->path);
	return intern_frame(profile, &own);
}

uint32_t profile_copy_frame(struct profile *into, const struct profile *from, uint32_t id)
{
	return (into->index->strings == from->index->strings ? intern_frame : profile_add_frame)(
		into, profile_frame(from, id));
}

uint32_t profile_add_thread(struct profile *profile, const struct thread *thread)
{
	struct thread own = *thread;

	own.process_name = profile_add_string(profile, thread->process_name);
	own.name = profile_add_string(profile, thread->name);
	own.labels = profile_add_string(profile, thread->labels);

	guint hash = thread_hash(&own);
	uint32_t id = item_set_find(&profile->index->threads, hash, thread_equal, &own);

	return id != NO_ITEM ? id
			     : item_set_add(&profile->index->threads, hash,
					    keep(profile, &own, sizeof(own)));
}

uint32_t profile_add_stack(struct profile *profile, const uint32_t *frames, uint32_t depth)
{
	guint hash = hash_frames(frames, depth);
	uint32_t id = item_set_find(&profile->index->stacks, hash, stack_equal,
				    &(struct stack){ depth, frames });

	if (id != NO_ITEM)
		return id;

	struct stored_stack *own =
		arena_take(&profile->index->arena, sizeof(*own) + depth * sizeof(*frames));

	*own = (struct stored_stack){ { depth, own->frames }, { .thread = NO_THREAD } };
	if (depth)
		memcpy(own->frames, frames, depth * sizeof(*frames));
	return item_set_add(&profile->index->stacks, hash, own);
}

void profile_seal(struct profile *profile)
{
	g_clear_pointer(&profile->index->stacks.slots, g_free);
}

static struct sample *first_sample(const struct profile *profile, uint32_t stack)
{
	return &((struct stored_stack *)profile->stacks->pdata[stack])->first;
}

const struct sample *profile_find_sample(const struct profile *profile, uint32_t thread,
					 uint32_t stack)
{
	const struct sample *first = first_sample(profile, stack);

	if (first->thread == NO_THREAD)
		return NULL;
	return first->thread == thread ? first
				       : g_hash_table_lookup(profile->index->samples,
							     &(struct sample){ thread, stack });
}

static struct sample *new_sample(struct profile *profile, uint32_t thread, uint32_t stack)
{
	struct sample *sample = first_sample(profile, stack);
	bool is_first = sample->thread == NO_THREAD;

	if (!is_first)
		sample = arena_take(&profile->index->arena, sizeof(*sample));
	*sample = (struct sample){ thread, stack, .id = profile->samples->len };
	if (!is_first)
		g_hash_table_add(profile->index->samples, sample);
	g_ptr_array_add(profile->samples, sample);
	return sample;
}

uint32_t profile_add_sample(struct profile *profile, uint32_t thread, uint32_t stack,
			    const int64_t *values)
{
	struct sample *sample = (struct sample *)profile_find_sample(profile, thread, stack)
					?: new_sample(profile, thread, stack);

	for (unsigned i = 0; i < profile->value_count; i++) {
		if (values[i] < 0 || values[i] > PROFILE_MAX_TOTAL - profile->totals[i]) {
			profile->values_left_out++;
			continue;
		}
		sample->values[i] += values[i];
		profile->totals[i] += values[i];
	}
	return sample->id;
}

int profile_find_value(const struct profile *profile, const char *name)
{
	for (unsigned i = 0; i < profile->value_count; i++)
		if (g_str_equal(profile->value_types[i].name, name))
			return (int)i;
	return -1;
}

char *profile_list_values(const struct profile *profile)
{
	GString *list = g_string_new(NULL);

	for (unsigned i = 0; i < profile->value_count; i++)
		g_string_append_printf(list, "%s%s (%s)", i ? ", " : "",
				       profile->value_types[i].name, profile->value_types[i].unit);
	return g_string_free(list, FALSE);
}

int64_t profile_value_ns(const struct profile *profile, unsigned value_index)
{
	const struct value_type *type = &profile->value_types[value_index];

	if (g_str_equal(type->unit, "nanoseconds"))
		return 1;
	if (g_str_equal(type->unit, "microseconds"))
		return 1000;
	return g_str_equal(type->name, "samples") ? profile->period_ns : 0;
}
