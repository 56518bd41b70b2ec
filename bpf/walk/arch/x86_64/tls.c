/* Thread-local variables and pthread keys on x86-64, as glibc and musl lay them out. */
#include "arch_pthread.h"
#include "walk/walk.h"

/* The start of glibc's tcbhead_t and of musl's struct pthread. */
struct control_block {
	u64 self;
	u64 modules; /* dtv */
	union {
		struct {
			u64 self;
			u32 multiple_threads;
			u32 gscope_flag;
		} glibc;
		struct {
			u64 previous;
			u64 next;
		} musl;
	};
};

/* The argument of __tls_get_addr. */
struct tls_index {
	u64 module;
	u64 offset;
};

enum {
	/* An entry of the dtv. glibc has their number in entry -1, and musl in entry 0. */
	GLIBC_MODULE_BYTES = 16,
	MUSL_MODULE_BYTES = 8,
	/* pthread.tsd, from musl 1.2.2, and PTHREAD_KEYS_MAX. */
	MUSL_KEY_VALUES = 128,
	MUSL_MAX_KEYS = 128,
};

static ALWAYS_INLINE bool read_control_block(struct walk *w, struct control_block *block)
{
	u64 address = w->stack.registers.thread_pointer;

	if (address >= PAGE_BYTES && env_read(w, block, sizeof(*block), address))
		return true;
	w->fault = true;
	return false;
}

/*
 * One file may be loaded by either library, so the thread itself has to tell. A lone thread of musl
 * is its own previous one, but the pointer to its next is neither 0 nor 1.
 */
static ALWAYS_INLINE bool is_glibc(const struct control_block *block)
{
	return block->glibc.self == block->self && block->glibc.multiple_threads <= 1;
}

/* What __tls_get_addr does, without allocating. */
static ALWAYS_INLINE u64 module_variable(struct walk *w, u64 got)
{
	struct control_block block;
	struct tls_index index;

	if (!read_control_block(w, &block))
		return 0;
	if (!env_read(w, &index, sizeof(index), got)) {
		w->fault = true;
		return 0;
	}

	bool glibc = is_glibc(&block);
	u64 entry = block.modules + index.module * (glibc ? GLIBC_MODULE_BYTES : MUSL_MODULE_BYTES);
	u64 count = read_u64(w, glibc ? block.modules - GLIBC_MODULE_BYTES : block.modules);
	u64 start = index.module && index.module <= count ? read_u64(w, entry) : 0;

	/* In glibc, all ones until the thread first touches a module that was loaded late. */
	return start && start != ~0ULL ? start + index.offset : 0;
}

WALKER u64 tls_address(struct walk *w, u32 model, s64 value)
{
	if (!w)
		return 0;
	switch (model) {
	case TLS_FIXED:
		return w->stack.registers.thread_pointer + value;
	case TLS_OFFSET_IN_GOT:
		return w->stack.registers.thread_pointer + read_u64(w, w->runtime.bias + value);
	case TLS_MODULE_IN_GOT:
		return module_variable(w, w->runtime.bias + value);
	default:
		return 0;
	}
}

static ALWAYS_INLINE u64 glibc_key_value(struct walk *w, u64 thread, u32 key)
{
	if (key >= MAX_KEYS)
		return 0;

	u64 slots = read_u64(w, thread + KEY_BLOCKS + key / KEYS_PER_BLOCK * sizeof(u64));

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
	struct control_block block;

	if (!w || !read_control_block(w, &block))
		return 0;
	return is_glibc(&block) ? glibc_key_value(w, block.self, key)
				: musl_key_value(w, block.self, key);
}
