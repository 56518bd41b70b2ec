/* The parts of the Perl runtime. */
#pragma once

#include "runtime/heap.h"
#include "walk/perl/layout.h"

/* examine.c */

/* For Perl 5.minor, all of whose releases are binary compatible. NULL if the table has no row. */
const struct perl_offsets *perl_offsets_for(unsigned minor);
bool perl_examine(struct runtime_image *image, struct elf_file *file, struct elf_file *debug_file,
		  GError **error);

/* code.c: finds the interpreter's loop, the functions that call it, and the calls of XS subs. */
bool perl_read_code(struct runtime_image *image, struct elf_file *file, GError **error);
/* The link-time address of the function that runs ops of this type, or 0. */
u64 perl_op_function(struct elf_file *file, u32 type);

/* check.c */
enum check_result perl_check(const struct runtime_image *image, struct walk *w, GError **error);

/* name.c */
void perl_name_frame(const struct runtime_image *image, const struct raw_symbol *symbol,
		     struct language_name *out);

/* heap/read.c */
extern const struct runtime_heap perl_heap;

/* probes.c */
extern const struct runtime_probes perl_probes;
