/* Thread-local variables and pthread keys, as glibc and musl lay them out. */
#include "arch_pthread.h"

/* The argument of __tls_get_addr. */
struct tls_index {
	u64 module;
	u64 offset;
};

enum {
	/* An entry of the dtv. glibc has their number in entry -1, and musl in entry 0. */
	GLIBC_MODULE_BYTES = 16,
	MUSL_MODULE_BYTES = 8,
	/* PTHREAD_KEYS_MAX */
	MUSL_MAX_KEYS = 128,
	DESCRIPTOR_ARGUMENT = 8,
	/* No linker puts a program lower, and so no heap is. */
	LOWEST_POINTER = 2 << 20,
};

/* What __tls_get_addr does, without allocating. */
static ALWAYS_INLINE u64 module_variable(struct walk *w, u64 argument)
{
	struct libc_thread thread;
	struct tls_index index;

	if (!read_libc_thread(w, &thread) || !env_read(w, &index, sizeof(index), argument)) {
		w->fault = true;
		return 0;
	}

	bool glibc = thread.is_glibc;
	u64 entry =
		thread.modules + index.module * (glibc ? GLIBC_MODULE_BYTES : MUSL_MODULE_BYTES);
	u64 count = read_u64(w, glibc ? thread.modules - GLIBC_MODULE_BYTES : thread.modules);
	u64 start = index.module && index.module <= count ? read_u64(w, entry) : 0;

	/* In glibc, all ones until the thread first touches a module that was loaded late. */
	return start && start != ~0ULL ? start + index.offset : 0;
}

WALKER u64 tls_address(struct walk *w, u32 model, s64 value)
{
	if (!w)
		return 0;

	u64 entry = w->runtime.bias + value;

	switch (model) {
	case TLS_FIXED:
		return thread_pointer(w) + value;
	case TLS_OFFSET_IN_GOT:
		return thread_pointer(w) + read_u64(w, entry);
	case TLS_DESCRIPTOR:
		/* An offset, or for a library that was loaded late it may point to a tls_index. */
		entry = read_u64(w, entry + DESCRIPTOR_ARGUMENT);
		if (entry < LOWEST_POINTER)
			return thread_pointer(w) + entry;
		break;
	case TLS_MODULE_IN_GOT:
		break;
	default:
		return 0;
	}
	return module_variable(w, entry);
}

static ALWAYS_INLINE u64 glibc_key_value(struct walk *w, u64 thread, u32 key)
{
	if (key >= MAX_KEYS)
		return 0;

	u64 blocks = thread + FIRST_KEY_BLOCK + KEY_BLOCK_BYTES;
	u64 slots = read_u64(w, blocks + key / KEYS_PER_BLOCK * sizeof(u64));

	return slots ? read_u64(w, slots + key % KEYS_PER_BLOCK * KEY_SLOT_BYTES + KEY_SLOT_VALUE)
		     : 0;
}

static ALWAYS_INLINE u64 musl_key_value(struct walk *w, u64 thread, u32 key)
{
	u64 values = key < MUSL_MAX_KEYS ? read_u64(w, thread + MUSL_KEY_VALUES) : 0;

	return values ? read_u64(w, values + key * sizeof(u64)) : 0;
}

WALKER u64 thread_key_value(struct walk *w, u32 key)
{
	struct libc_thread thread;

	if (!w)
		return 0;
	if (!read_libc_thread(w, &thread)) {
		w->fault = true;
		return 0;
	}
	return thread.is_glibc ? glibc_key_value(w, thread.self, key)
			       : musl_key_value(w, thread.self, key);
}
