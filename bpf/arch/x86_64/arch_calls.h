/* Following a call from a probe at its function's entry. The return address is then at SP. */
#pragma once

#include "arch.h"
#include "prelude.h"

struct call_frame {
	u64 stack_pointer;
	u64 return_address;
};

static __always_inline struct call_frame frame_at_entry(const struct registers *registers)
{
	u64 sp = registers->general[REGISTER_SP];

	return (struct call_frame){ sp, user_word(sp) };
}

/* As far as the stack shows. */
static __always_inline bool call_is_under_way(const struct call_frame *frame)
{
	return user_word(frame->stack_pointer) == frame->return_address;
}

/* At a return or a tail call: false if that ends another call, such as one inside this. */
static __always_inline bool call_is_returning(const struct call_frame *frame,
					      const struct registers *registers)
{
	return registers->general[REGISTER_SP] == frame->stack_pointer;
}

/* Of the registers that a function leaves as it found them. */
static __always_inline u64 hash_preserved(const struct registers *registers)
{
	const u64 *general = registers->general;
	u64 hash = hash_mix(hash_mix(hash_mix(0, general[REGISTER_SP]), general[REGISTER_BP]),
			    general[REGISTER_BX]);

	for (u32 i = REGISTER_R12; i <= REGISTER_R15; i++)
		hash = hash_mix(hash, general[i]);
	return hash;
}
