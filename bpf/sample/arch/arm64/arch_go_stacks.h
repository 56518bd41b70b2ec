/* Where a thread of Go has its g on arm64. */
#pragma once

#include "go_rule.h"
#include "walk/walk.h"

enum {
	THREAD_LOCAL_WORDS = 16,
	/* From sp to lr. */
	GOBUF_BYTES_READ = 48,
	/* The thread pointer points to these, and the program's own variables follow. */
	THREAD_CONTROL_BYTES = 16,
};

/* It is among these only in a program with cgo. */
static __always_inline u64 thread_local_word(const struct walk *w, u64 index)
{
	return w->stack.registers.thread_pointer + THREAD_CONTROL_BYTES + 8 * index;
}

static __always_inline u64 g_in_register(struct walk *w)
{
	return preserved_register(w, GO_G - REGISTER_X19);
}
