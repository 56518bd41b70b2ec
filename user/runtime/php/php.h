/* The parts of the PHP runtime. */
#pragma once

#include "runtime/probes.h"
#include "walk/php/layout.h"

/* examine.c */
bool php_examine(struct runtime_image *image, struct elf_file *file, struct elf_file *debug_file,
		 GError **error);

/* builtins.c */
void php_find_builtins(struct runtime_image *image, struct elf_file *file);

/* check.c */
enum check_result php_check(const struct runtime_image *image, struct walk *w, GError **error);

/* probes.c */
extern const struct runtime_probes php_probes;
