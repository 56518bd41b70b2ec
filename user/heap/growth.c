#include "heap/growth.h"

#include "profile/heaps.h"

static uint32_t copy_stack(const struct profile *from, const struct sample *sample,
			   struct profile *into)
{
	const struct stack *stack = profile_stack(from, sample->stack);
	g_autofree uint32_t *frames = g_new(uint32_t, stack->depth);

	for (uint32_t i = 0; i < stack->depth; i++)
		frames[i] = profile_add_frame(into, profile_frame(from, stack->frames[i]));
	return profile_add_stack(into, frames, stack->depth);
}

/* A snapshot has a thread for each runtime of each process, which is named for that runtime. */
static bool is_same_heap(const struct thread *a, const struct thread *b)
{
	return a->pid == b->pid && g_str_equal(a->name, b->name);
}

static int64_t bytes_of(const struct profile *profile, uint32_t thread)
{
	int64_t bytes = 0;

	for (guint i = 0; i < profile->samples->len; i++)
		if (profile_sample(profile, i)->thread == thread)
			bytes += profile_sample(profile, i)->values[HEAP_BYTES];
	return bytes;
}

static void add_growth(struct profile *growth, struct profile *before, uint32_t earlier,
		       const struct profile *after, uint32_t later)
{
	static const struct sample nothing;
	struct heap_facts facts = heap_facts_of(profile_thread(after, later));

	facts.resident_before = heap_facts_of(profile_thread(before, earlier)).resident;
	facts.live_before = bytes_of(before, earlier);
	facts.live_after = bytes_of(after, later);

	uint32_t thread = heap_add_thread(growth, profile_thread(after, later), &facts);

	for (guint i = 0; i < after->samples->len; i++) {
		const struct sample *now = profile_sample(after, i);

		if (now->thread != later)
			continue;

		const struct sample *then =
			profile_find_sample(before, earlier, copy_stack(after, now, before))
				?: &nothing;
		int64_t values[PROFILE_MAX_VALUES] = { 0 };

		for (unsigned value = 0; value < after->value_count; value++)
			values[value] = MAX(now->values[value] - then->values[value], 0);
		if (values[HEAP_BYTES] || values[HEAP_OBJECTS])
			profile_add_sample(growth, thread, copy_stack(after, now, growth), values);
	}
}

struct profile *heap_growth(struct profile *before, const struct profile *after)
{
	struct profile *growth = profile_new(GROWTH_EVENT, after->value_types, after->value_count);

	growth->start_ns = before->start_ns;
	growth->duration_ns = MAX(after->start_ns - before->start_ns, 0);
	for (guint later = 0; later < after->threads->len; later++)
		for (guint earlier = 0; earlier < before->threads->len; earlier++)
			if (is_same_heap(profile_thread(before, earlier),
					 profile_thread(after, later)))
				add_growth(growth, before, earlier, after, later);
	return growth;
}
