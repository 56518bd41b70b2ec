#include "format/input.h"

#include <inttypes.h>
#include <malloc.h>
#include <sys/resource.h>
#include <unistd.h>

enum {
	BYTES_BETWEEN_CHECKS = 1 << 23,
	/* Roughly, without its frames. */
	SAMPLE_BYTES = 128,
};

static uint64_t memory_limit(void)
{
	uint64_t machine = (uint64_t)sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
	struct rlimit space, data;

	getrlimit(RLIMIT_AS, &space);
	getrlimit(RLIMIT_DATA, &data);
	return MIN(machine, MIN(space.rlim_cur, data.rlim_cur));
}

bool input_may_take(struct input *input, uint64_t bytes, GError **error)
{
	input->unchecked_bytes += bytes;
	if (input->unchecked_bytes < BYTES_BETWEEN_CHECKS)
		return true;
	input->unchecked_bytes = 0;

	struct mallinfo2 heap = mallinfo2();
	uint64_t held = heap.uordblks + heap.hblkhd + bytes, limit = memory_limit();

	/* The last eighth is for code, stacks and the next few samples. */
	return held <= MIN(limit / 2 + input->passing_bytes, limit - limit / 8) ||
	       failed(error,
		      "it needs more than the limit of half the memory, which is %" PRIu64
		      " MiB here: read it on a larger machine, or raise ulimit -v",
		      limit >> 20);
}

static bool check_values(const struct profile *profile, const int64_t *values, GError **error)
{
	for (unsigned i = 0; i < profile->value_count; i++) {
		if (values[i] < 0)
			return failed(error, "a value is negative, as in a difference of profiles: "
					     "give the two profiles to 'wholestack diff'");
		if (values[i] > PROFILE_MAX_TOTAL - profile->totals[i])
			return failed(error, "the values add up to more than the limit of 2^62");
	}
	return true;
}

static bool check_depth(struct input *input, const struct profile *profile,
			const struct stack *stack, GError **error)
{
	uint32_t calls = 0;

	if (stack->depth <= READ_DEEP_STACK)
		return true;
	for (uint32_t i = 0; i < stack->depth; i++)
		calls += !(profile_frame(profile, stack->frames[i])->flags & FRAME_INLINED);
	if (calls > READ_MAX_DEPTH || stack->depth > READ_MAX_INLINED_DEPTH)
		return failed(
			error,
			"a stack is deeper than the limit of %d frames, or %d with inlined ones",
			READ_MAX_DEPTH, READ_MAX_INLINED_DEPTH);
	if (calls > READ_DEEP_STACK)
		input->frames_in_deep_stacks += stack->depth;
	return input->frames_in_deep_stacks <= READ_MAX_FRAMES_IN_DEEP_STACKS ||
	       failed(error,
		      "its stacks that are deeper than %d hold more than the limit of %d frames",
		      READ_DEEP_STACK, READ_MAX_FRAMES_IN_DEEP_STACKS);
}

static bool check_counts(const struct input *input, const struct profile *profile, GError **error)
{
	if (input->repeated_frames > READ_MAX_REPEATED_FRAMES)
		return failed(error,
			      "its repeated stacks hold more than the limit of %d frames: "
			      "add up their counts first",
			      READ_MAX_REPEATED_FRAMES);
	if (!input->is_saved_form &&
	    (profile->samples->len > READ_MAX_ENTRIES || profile->frames->len > READ_MAX_ENTRIES ||
	     input->frames_in_stacks > READ_MAX_FRAMES_IN_STACKS))
		return failed(error, "past the limit of %d stacks or names, or %d frames in all",
			      READ_MAX_ENTRIES, READ_MAX_FRAMES_IN_STACKS);
	return true;
}

bool input_add_sample(struct input *input, struct profile *profile, uint32_t thread,
		      const struct stack *stack, const int64_t *values, GError **error)
{
	guint known_samples = profile->samples->len;

	if (!check_depth(input, profile, stack, error) || !check_values(profile, values, error))
		return false;
	profile_add_sample(profile, thread, profile_add_stack(profile, stack->frames, stack->depth),
			   values);
	if (profile->samples->len > known_samples)
		input->frames_in_stacks += stack->depth;
	else
		input->repeated_frames += stack->depth;
	return check_counts(input, profile, error) &&
	       input_may_take(input, SAMPLE_BYTES + stack->depth * sizeof(*stack->frames), error);
}
