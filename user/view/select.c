#include "view/select.h"

#include <math.h>
#include <string.h>

#include "profile/requests.h"
#include "profile/storage.h"
#include "profile/timeline.h"

/* The maps hold ids in the copy plus one, 0 for what was not met yet, or this. */
#define LEFT_OUT UINT32_MAX

struct copier {
	const struct profile *from;
	const struct selection *selection;
	struct profile *into;
	uint32_t *threads, *frames;
	GArray *ids;
};

static uint32_t copy_thread(struct copier *copier, uint32_t id)
{
	const struct selection *selection = copier->selection;
	struct thread thread = *profile_thread(copier->from, id);

	if (selection->pick_thread && !selection->pick_thread(id, &thread, selection->context))
		return LEFT_OUT;
	return profile_add_thread(copier->into, &thread) + 1;
}

static uint32_t copy_frame(struct copier *copier, uint32_t id)
{
	struct frame frame = *profile_frame(copier->from, id);

	if (!(copier->selection->frames && frame.flags & FRAME_NEEDS_FILE && *frame.file))
		return profile_copy_frame(copier->into, copier->from, id) + 1;

	g_autofree char *name = g_strdup_printf("%s (%s)", frame.name, frame.file);

	frame.name = name;
	frame.flags &= ~FRAME_NEEDS_FILE;
	return profile_add_frame(copier->into, &frame) + 1;
}

static uint32_t copy_stack(struct copier *copier, const struct stack *stack)
{
	GArray *ids = g_array_set_size(copier->ids, 0);

	if (copier->selection->frames)
		view_select_frames(copier->from, stack, copier->selection->frames, ids);
	else
		g_array_append_vals(ids, stack->frames, stack->depth);
	for (guint i = 0; i < ids->len; i++) {
		uint32_t *id = &g_array_index(ids, uint32_t, i);

		copier->frames[*id] = copier->frames[*id] ?: copy_frame(copier, *id);
		*id = copier->frames[*id] - 1;
	}
	return profile_add_stack(copier->into, (uint32_t *)ids->data, ids->len);
}

static void copy_timeline(struct copier *copier)
{
	const struct profile *from = copier->from;

	for (guint i = 0; i < from->slices->len; i++) {
		struct slice slice = g_array_index(from->slices, struct slice, i);
		uint32_t thread = copier->threads[slice.thread];

		if (!thread || thread == LEFT_OUT)
			continue;
		slice.thread = thread - 1;
		slice.stack = copy_stack(copier, profile_stack(from, slice.stack));
		profile_add_slice(copier->into, &slice);
	}
	g_array_append_vals(copier->into->gvl_counts, from->gvl_counts->data,
			    from->gvl_counts->len);
}

/* Those that began between these times. */
static void copy_requests(struct copier *copier, int64_t since_ns, int64_t until_ns)
{
	const struct profile *from = copier->from;

	if (from->requests)
		memcpy(profile_request_log(copier->into)->unfollowed, from->requests->unfollowed,
		       sizeof(from->requests->unfollowed));
	for (guint i = 0; i < request_entries(from); i++) {
		struct served_request request = *profile_request(from, i);
		uint32_t *thread = &copier->threads[request.thread];

		if (request.start_ns < since_ns || request.start_ns >= until_ns)
			continue;
		*thread = *thread ?: copy_thread(copier, request.thread);
		request.thread = *thread - 1;
		if (*thread != LEFT_OUT)
			profile_add_request(copier->into, &request);
	}
}

struct profile *profile_select(const struct profile *from, const struct selection *selection)
{
	struct profile *into = profile_new_like(from);
	g_autofree uint32_t *threads = g_new0(uint32_t, from->threads->len);
	g_autofree uint32_t *frames = g_new0(uint32_t, from->frames->len);
	g_autoptr(GArray) ids = g_array_new(FALSE, FALSE, sizeof(uint32_t));
	struct copier copier = { from, selection, into, threads, frames, ids };
	guint end = selection->count ? selection->first + selection->count : G_MAXUINT;

	for (guint i = selection->first; i < MIN(end, from->samples->len); i++) {
		const struct sample *sample = profile_sample(from, i);
		uint32_t *thread = &threads[sample->thread];

		if (sample_only_stands_for_requests(from, sample))
			continue;
		*thread = *thread ?: copy_thread(&copier, sample->thread);
		if (*thread != LEFT_OUT)
			profile_add_sample(into, *thread - 1,
					   copy_stack(&copier, profile_stack(from, sample->stack)),
					   sample->values);
	}
	if (!selection->frames && !selection->count) {
		copy_timeline(&copier);
		copy_requests(&copier, 0, INT64_MAX);
	}
	return into;
}

/* Rounding errors are carried on to the next sample, so that the totals stay right. */
static void add_cropped_values(struct copier *copier, const double *inside_ns)
{
	const struct profile *from = copier->from;

	for (unsigned value = 0; value < from->value_count; value++) {
		g_autofree double *rates = timeline_rates(from, value);
		double carried = 0;

		for (guint i = 0; i < from->samples->len; i++) {
			const struct sample *sample = profile_sample(from, i);
			int64_t values[PROFILE_MAX_VALUES] = { 0 };

			if (inside_ns[i] <= 0)
				continue;
			carried += rates[i] * inside_ns[i];
			values[value] = MAX(llround(carried), 0);
			carried -= (double)values[value];
			profile_add_sample(copier->into, copier->threads[sample->thread] - 1,
					   copy_stack(copier, profile_stack(from, sample->stack)),
					   values);
		}
	}
}

struct profile *profile_crop(const struct profile *from, int64_t since_ns, int64_t until_ns)
{
	struct profile *into = profile_new_like(from);
	g_autofree uint32_t *threads = g_new0(uint32_t, from->threads->len);
	g_autofree uint32_t *frames = g_new0(uint32_t, from->frames->len);
	g_autofree double *inside_ns = g_new0(double, from->samples->len);
	g_autoptr(GArray) ids = g_array_new(FALSE, FALSE, sizeof(uint32_t));
	struct copier copier = { from, &(struct selection){ 0 }, into, threads, frames, ids };

	into->start_ns = MAX(from->start_ns, since_ns);
	into->duration_ns = MAX(
		MIN(add_times(from->start_ns, from->duration_ns), until_ns) - into->start_ns, 0);
	for (guint i = 0; i < from->slices->len; i++) {
		const struct slice *slice = &g_array_index(from->slices, struct slice, i);
		int64_t overlap = slice_overlap(slice, since_ns, until_ns);

		if (!overlap)
			continue;
		inside_ns[profile_find_sample(from, slice->thread, slice->stack)->id] +=
			(double)overlap;
		threads[slice->thread] =
			threads[slice->thread] ?: copy_thread(&copier, slice->thread);
		profile_add_slice(
			into,
			&(struct slice){ MAX(slice->start_ns, since_ns), overlap,
					 threads[slice->thread] - 1,
					 copy_stack(&copier, profile_stack(from, slice->stack)) });
	}
	add_cropped_values(&copier, inside_ns);
	copy_requests(&copier, since_ns, until_ns);
	return into;
}

/* A language says more about a process than native code, and that more than the kernel's. */
static const struct frame *most_telling(const struct profile *profile, const struct stack *stack,
					const struct frame *best)
{
	for (uint32_t i = 0; i < stack->depth && !(best && best->kind == FRAME_LANGUAGE); i++) {
		const struct frame *frame = profile_frame(profile, stack->frames[i]);

		if (!best || (best->kind == FRAME_KERNEL && frame->kind != FRAME_KERNEL) ||
		    frame->kind == FRAME_LANGUAGE)
			best = frame;
	}
	return best;
}

const char **profile_runtimes(const struct profile *profile)
{
	g_autoptr(GHashTable) frames = g_hash_table_new(NULL, NULL);
	const char **runtimes = g_new(const char *, profile->threads->len);

	for (guint i = 0; i < profile->samples->len; i++) {
		const struct sample *sample = profile_sample(profile, i);
		gpointer key = process_key(profile_thread(profile, sample->thread));

		g_hash_table_insert(frames, key,
				    (gpointer)most_telling(profile,
							   profile_stack(profile, sample->stack),
							   g_hash_table_lookup(frames, key)));
	}
	for (guint i = 0; i < profile->threads->len; i++) {
		const struct frame *frame =
			g_hash_table_lookup(frames, process_key(profile_thread(profile, i)));

		if (frame && frame->kind == FRAME_LANGUAGE)
			runtimes[i] = frame->module;
		else
			runtimes[i] = frame && frame->kind == FRAME_KERNEL ? "kernel" : "native";
	}
	return runtimes;
}
