/* Where a walk in user space sends its symbols and stacks, laid out as in the kernel's ring. */
#pragma once

#include "raw_stack.h"

/* One that is all zeros drops them. */
struct record_sink {
	/* It copies the record. */
	void (*take)(void *context, const void *record, size_t size);
	void *context;
};

static inline void sink_add(const struct record_sink *sink, const void *record, size_t size)
{
	if (sink->take)
		sink->take(sink->context, record, size);
}

/* Without any copy of stack memory. */
static inline size_t raw_stack_bytes(const struct raw_stack *stack)
{
	return sizeof(*stack) + raw_stack_depth(stack) * sizeof(struct raw_frame);
}

static inline size_t raw_symbol_bytes(const struct raw_symbol *symbol)
{
	return offsetof(struct raw_symbol, text) + symbol->text_bytes;
}
