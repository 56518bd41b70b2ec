/* What is known of each version, for builds with no DWARF. `wholestack layout` prints a row. */
#include "arch_pthread.h"
#include "runtime/ruby/ruby.h"

enum {
	FLAG_PROMOTED = 1 << 5,   /* RUBY_FL_PROMOTED0, later RUBY_FL_PROMOTED */
	FLAG_PROMOTED_1 = 1 << 6, /* RUBY_FL_PROMOTED1 */
	FLAG_USER_0 = 1 << 12,
	FLAG_USER_1 = 1 << 13,
	FLAGS_USER_2_TO_6 = 0x1f << 14,

	FIRST_WITH_NATIVE_THREADS = 30200,
	CONDITION_BYTES = 48, /* pthread_cond_t */
	/* pthread_mutex_t, as the rows have it, and as musl has it on every processor. */
	MUTEX_BYTES = 40,
};

/* Newest first. */
static const struct {
	unsigned since;
	struct ruby_traits traits;
} traits[] = {
	{ 40000,
	  { .class_names = RUBY_NAMES_IN_FIELDS,
	    .singleton_flag = FLAG_USER_1,
	    .old_flags = FLAG_PROMOTED,
	    .folds_rescue = true,
	    .builtins = RUBY_BUILTINS_OPAQUE,
	    .has_fiber_serials = true,
	    .page_bytes = 64 << 10,
	    .class_super = 32 } },
	{ 30400,
	  { .class_names = RUBY_NAMES_IN_FIELDS,
	    .singleton_flag = FLAG_USER_1,
	    .old_flags = FLAG_PROMOTED,
	    .folds_rescue = true,
	    .builtins = RUBY_BUILTINS_REPLACE_C,
	    .page_bytes = 64 << 10,
	    .class_super = 16 } },
	{ 30300,
	  { .class_names = RUBY_NAMES_IN_FIELDS,
	    .singleton_flag = FLAG_USER_0,
	    .old_flags = FLAG_PROMOTED,
	    .page_bytes = 64 << 10,
	    .class_super = 16 } },
	{ 30200,
	  { .class_names = RUBY_NAMES_IN_SHAPES,
	    .singleton_flag = FLAG_USER_0,
	    .old_flags = FLAG_PROMOTED | FLAG_PROMOTED_1,
	    .page_bytes = 64 << 10,
	    .class_super = 16 } },
	{ 30100,
	  { .class_names = RUBY_NAMES_IN_TABLE,
	    .singleton_flag = FLAG_USER_0,
	    .old_flags = FLAG_PROMOTED | FLAG_PROMOTED_1,
	    .embedded_length_flags = FLAGS_USER_2_TO_6,
	    .first_line_shift = 1,
	    .page_bytes = 16 << 10,
	    .class_super = 16 } },
};

/* Newest first. A row holds for the rest of its minor version, up to the row above it. */
static const struct {
	unsigned since;
	struct ruby_offsets offsets;
} rows[] = {
#include "runtime/ruby/offsets.inc"
};

const struct ruby_traits *ruby_traits_for(unsigned version)
{
	for (size_t i = 0; i < G_N_ELEMENTS(traits); i++)
		if (traits[i].since <= version)
			return &traits[i].traits;
	return NULL;
}

const struct ruby_offsets *ruby_offsets_for(unsigned version)
{
	for (size_t i = 0; i < G_N_ELEMENTS(rows); i++)
		if (rows[i].since <= version && rows[i].since / 100 == version / 100)
			return &rows[i].offsets;
	return NULL;
}

/*
 * A thread's two condition variables share their place only under glibc. In 3.1 they lie among its
 * fields; later they are in rb_native_thread, after all that is read of it.
 */
void ruby_adapt_to_musl(struct ruby_offsets *offsets, unsigned version)
{
	if (version >= FIRST_WITH_NATIVE_THREADS)
		return;
	offsets->thread_blocking_region += CONDITION_BYTES;
	offsets->thread_unblock += CONDITION_BYTES;
	offsets->thread_mutex += CONDITION_BYTES;
	offsets->thread_name += CONDITION_BYTES;
}

u32 ruby_mutex_growth(bool is_for_musl)
{
	return is_for_musl ? 0 : GLIBC_MUTEX_BYTES - MUTEX_BYTES;
}

/* A thread has one mutex, and the VM and a ractor have two each before the last of their fields. */
void ruby_resize_mutexes(struct ruby_offsets *at, s32 growth)
{
	u32 *const after_one[] = { &at->thread_unblock,  &at->thread_mutex,   &at->thread_name,
				   &at->vm_lock_owner,   &at->ractor_threads, &at->ractor_gvl,
				   &at->ractor_gvl_owner };
	u32 *const after_two[] = { &at->vm_shapes, &at->ractor_gvl_queue, &at->ractor_running_ec,
				   &at->ractor_node };

	/* From 3.3 the GVL begins with its mutex, and no longer with its owner. */
	if (at->ractor_gvl_owner != at->ractor_gvl)
		at->ractor_gvl_owner += growth;
	for (size_t i = 0; i < G_N_ELEMENTS(after_one); i++)
		*after_one[i] += growth;
	for (size_t i = 0; i < G_N_ELEMENTS(after_two); i++)
		*after_two[i] += *after_two[i] ? 2 * growth : 0;
}
