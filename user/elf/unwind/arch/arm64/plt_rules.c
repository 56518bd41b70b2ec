/* Rules for the entries of a PLT, which linkers leave out of .eh_frame. */
#include "elf/unwind/frame_state.h"
#include "elf/unwind/inference.h"

enum {
	MAX_PLT_BYTES = 16 << 20,
	MAX_ENTRY_INSTRUCTIONS = 16,
};

/* Each entry runs straight to a jump through a register. Those for the loader push two words. */
GArray *plt_rules(const struct elf_file *file, struct address_range section)
{
	if (section.end - section.start > MAX_PLT_BYTES)
		return NULL;

	g_autoptr(GArray) rules = g_array_new(FALSE, FALSE, sizeof(struct ruled_range));
	g_autofree struct code *code = code_read(file, section);
	struct frame_state state = frame_at_entry();
	u32 instructions = 0;

	for (u64 at = section.start; at < section.end; at += CODE_ALIGNMENT) {
		struct effect effect = effect_at(code, at);

		if (effect.action > ACTION_PADDING && effect.action != ACTION_INDIRECT_JUMP)
			return NULL;
		if (instructions++ > MAX_ENTRY_INSTRUCTIONS)
			return NULL;
		ruled_ranges_append(
			rules,
			(struct ruled_range){ effect.range, frame_rule(&state, TRUST_NOTHING) });
		frame_apply(&state, &effect);
		if (!goes_on(&effect)) {
			state = frame_at_entry();
			instructions = 0;
		}
	}
	return g_steal_pointer(&rules);
}
