/* Rules for code that has no unwind information, or not enough. */
#pragma once

#include "elf/unwind_rule.h"

/* Sorted struct ruled_range if the section is nothing but entries of a PLT; else NULL. */
GArray *plt_rules(const struct elf_file *file, struct address_range section);

/*
 * Sorted struct ruled_range for a function whose rows in .eh_frame, which are given as those too,
 * are right only at its calls. NULL for any other.
 */
GArray *amended_rules(const struct elf_file *file, const GArray *stated);

/* Works out the frames of code that has no unwind information, from its instructions. */
struct inference;

/* The file must outlive it. */
struct inference *inference_new(struct elf_file *file);
void inference_free(struct inference *inference);
/* Sorted struct ruled_range, for the parts of the code whose frames could be proved. */
GArray *inference_rules(struct inference *inference, struct address_range range);

typedef struct inference Inference;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Inference, inference_free)
