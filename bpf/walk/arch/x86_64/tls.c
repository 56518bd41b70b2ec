/* Thread-local storage on x86-64. */
#include "walk/walk.h"

enum {
	/* glibc's tcbhead_t.dtv, and the size of an entry there. Entry -1 holds their number. */
	TCB_MODULES = 8,
	MODULE_BYTES = 16,
};

/* What __tls_get_addr does, without allocating. */
static inline u64 module_variable(struct walk *w, u64 got)
{
	u64 module = read_u64(w, got);
	u64 modules = read_u64(w, w->stack.registers.thread_pointer + TCB_MODULES);

	if (!module || module > read_u64(w, modules - MODULE_BYTES))
		return 0;

	u64 block = read_u64(w, modules + module * MODULE_BYTES);

	/* All ones until the thread first touches a module that was loaded late. */
	return block && block != ~0ULL ? block + read_u64(w, got + 8) : 0;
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
