/* HotSpot, the JVM of OpenJDK. */
#pragma once

#include "runtime/runtime.h"
#include "walk/hotspot/layout.h"

enum {
	/* The monitor was inflated by a thread that wants it, and its owner has not noticed yet. */
	ANONYMOUS_OWNER = 1
};

/* symbols.c: what the file alone gives. */
bool hotspot_examine(struct runtime_image *image, struct elf_file *file,
		     struct elf_file *debug_file, GError **error);
/* layout.c: the rest. The JVM fills in its vmStructs only once it is loaded. */
enum check_result hotspot_learn(struct runtime_image *image, const struct loaded_file *loaded,
				GError **error);
/* monitors.c */
struct vm_structs;
void hotspot_learn_headers(const struct vm_structs *structs, const struct loaded_file *loaded,
			   struct hotspot_layout *layout);
u64 hotspot_owner(struct walk *w, u64 holder);
bool hotspot_holds(struct walk *w, u64 thread, u64 holder);
char *hotspot_name_monitor(const struct raw_symbol *subject);
/* name.c */
void hotspot_name_frame(const struct runtime_image *image, const struct raw_symbol *symbol,
			struct language_name *out);

/* heap/heap.c */
extern const struct runtime_heap hotspot_heap;
/* virtual_threads.c */
extern const struct runtime_tasks hotspot_tasks;
/* probes.c */
extern const struct runtime_probes hotspot_probes;
