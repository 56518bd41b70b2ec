/* HotSpot, the JVM of OpenJDK. */
#pragma once

#include "hotspot_layout.h"
#include "runtime/runtime.h"

/* symbols.c: what the file alone gives. */
bool hotspot_examine(struct runtime_image *image, struct elf_file *file,
		     struct elf_file *debug_file, GError **error);
/* layout.c: the rest. The JVM fills in its vmStructs only once it is loaded. */
enum check_result hotspot_learn(struct runtime_image *image, const struct loaded_file *loaded,
				GError **error);
/* name.c */
void hotspot_name_frame(const struct runtime_image *image, const struct raw_symbol *symbol,
			struct language_name *out);
