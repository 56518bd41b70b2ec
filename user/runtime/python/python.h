/* The parts of the Python runtime. */
#pragma once

#include "runtime/runtime.h"
#include "walk/python/layout.h"

/* versions.c: sets the image's version, and its layout's offsets and traits. */

bool python_read_layout(struct runtime_image *image, struct elf_file *file, GError **error);

/* code.c: finds the interpreter's loop and the collector among the file's functions. */
bool python_find_functions(struct runtime_image *image, struct elf_file *file, GError **error);

/* check.c */
enum check_result python_check(const struct runtime_image *image, struct walk *w, GError **error);

/* name.c */
void python_name_frame(const struct runtime_image *image, const struct raw_symbol *symbol,
		       struct language_name *out);

/* probes.c */
extern const struct runtime_probes python_probes;

/* heap/heap.c */
extern const struct runtime_heap python_heap;

/* heap/tasks.c */
extern const struct runtime_tasks python_tasks;
