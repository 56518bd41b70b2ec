/* The parts of the Ruby runtime. */
#pragma once

#include "runtime/runtime.h"
#include "walk/ruby/layout.h"

/* versions.c. A version is 100 * (100 * major + minor) + patch. */

/* Those of the nearest minor version at or before this one; NULL if it is older than all. */
const struct ruby_traits *ruby_traits_for(unsigned version);
/* NULL if the table has no row for it. */
const struct ruby_offsets *ruby_offsets_for(unsigned version);
/* The rows are of builds for glibc. */
void ruby_adapt_to_musl(struct ruby_offsets *offsets, unsigned version);
/* They are also of builds whose mutexes have 40 bytes. */
u32 ruby_mutex_growth(bool is_for_musl);
void ruby_resize_mutexes(struct ruby_offsets *at, s32 growth);

/* dwarf.c. The error names the first field that the file does not describe. */
bool ruby_offsets_from_dwarf(const struct elf_file *file, const struct ruby_traits *traits,
			     struct ruby_offsets *offsets, GError **error);

char *ruby_describe_layout(struct elf_file *file, struct elf_file *debug_file, GError **error);

/* examine.c */
bool ruby_read_version(struct elf_file *file, char text[32], unsigned *version, GError **error);
bool ruby_is_for_musl(struct elf_file *file);
bool ruby_examine(struct runtime_image *image, struct elf_file *file, struct elf_file *debug_file,
		  GError **error);

/* code.c: finds what no exported symbol names, through the code of functions that are exported. */
bool ruby_read_code(struct runtime_image *image, struct elf_file *file, GError **error);

/* check.c */
enum check_result ruby_check(const struct runtime_image *image, struct walk *w, GError **error);

/* name.c */
void ruby_name_frame(const struct runtime_image *image, const struct raw_symbol *symbol,
		     struct language_name *out);

/* threads.c */
/* Gives the walk the frames of an execution context that no native thread is running. */
void ruby_walk_alone(struct walk *w, u64 ec);
/* What a Mutex knows that context's fiber by. */
u64 ruby_fiber_id(struct walk *w, u64 ec);
/* That id, for the fiber that holds it. 0 if it is no Mutex, or is not locked. */
u64 ruby_mutex_owner(struct walk *w, u64 mutex);
bool ruby_holds(struct walk *w, u64 thread, u64 holder);
void ruby_list_parked(struct walk *w, GArray *threads);
bool ruby_walk_parked(struct walk *w, u64 thread);

/* probes.c */
extern const struct runtime_probes ruby_probes;

/* heap/heap.c */
extern const struct runtime_heap ruby_heap;

/* heap/fibers.c */
extern const struct runtime_tasks ruby_tasks;
