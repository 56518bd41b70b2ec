/* The sources of an unwind table's rules. Each processor has them in its arch folder. */
#pragma once

#include <elfutils/libdw.h>

#include "elf/go_functions.h"
#include "unwind.h"

/* From a row of DWARF call frame information. */
union unwind_rule unwind_rule_for(Dwarf_Frame *frame);
/* For code that keeps SP so many bytes below its return address, and says no more. */
union unwind_rule unwind_rule_for_depth(s64 bytes);

struct ruled_range {
	struct address_range range;
	union unwind_rule rule;
};

/* Joins it to the last, if that ends where it starts and has the same rule. */
static inline void ruled_ranges_append(GArray *ranges, struct ruled_range next)
{
	struct ruled_range *last =
		ranges->len ? &g_array_index(ranges, struct ruled_range, ranges->len - 1) : NULL;

	if (last && last->range.end == next.range.start && last->rule.bits == next.rule.bits)
		last->range.end = next.range.end;
	else
		g_array_append_val(ranges, next);
}

/* Sorted struct ruled_range if the section is nothing but entries of a PLT; else NULL. */
GArray *plt_rules(const struct elf_file *file, struct address_range section);

/* Works out the frames of code that has no unwind information, from its instructions. */
struct inference;

/* The file must outlive it. */
struct inference *inference_new(struct elf_file *file);
void inference_free(struct inference *inference);
/* Sorted struct ruled_range, for the parts of the code whose frames could be proved. */
GArray *inference_rules(struct inference *inference, struct address_range range);

/* What a file's Go runtime keeps where, read off its code. The caller frees it with g_free. */
struct go_runtime *go_runtime_read(const struct elf_file *file, const GArray *go_functions);
/* Sorted struct ruled_range if the function's depths do not tell the whole story; else NULL. */
GArray *go_special_rules(struct go_runtime *runtime, const struct go_function *function);

typedef struct inference Inference;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Inference, inference_free)
