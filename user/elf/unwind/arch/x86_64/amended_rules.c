#include "elf/unwind/inference.h"

/* Compilers for x86-64 describe each push. */
GArray *amended_rules(G_GNUC_UNUSED const struct elf_file *file, G_GNUC_UNUSED const GArray *stated)
{
	return NULL;
}
