/* Following a call from a probe at its function's entry. The return address is then in LR. */
#pragma once

#include "arch_task.h"

enum {
	/* In a larger frame, the return address is taken to be there. */
	MAX_SEARCHED_WORDS = 2048
};

struct call_frame {
	u64 stack_pointer;
	u64 return_address;
};

static __always_inline struct call_frame frame_at_entry(const struct registers *registers)
{
	return (struct call_frame){ registers->general[REGISTER_SP],
				    without_signature(registers, registers->general[REGISTER_LR]) };
}

struct return_search {
	struct call_frame frame;
	bool found;
};

static __always_inline bool is_return_of(const struct call_frame *frame, u64 word)
{
	/* A signature may take the highest bits of any address. */
	return (word ^ frame->return_address) << 25 == 0;
}

static inline long try_saved_word(u32 index, struct return_search *search)
{
	search->found = is_return_of(&search->frame,
				     user_word(search->frame.stack_pointer - 8 - 8ULL * index));
	return search->found;
}

/* As far as the stack shows. A function may save its return address anywhere in its frame. */
static __always_inline bool call_is_under_way(const struct call_frame *frame)
{
	const struct pt_regs *now = saved_registers(bpf_get_current_task_btf());
	struct return_search search = { *frame, is_return_of(frame, now->regs[REGISTER_LR]) };
	u64 words = (frame->stack_pointer - now->sp) / 8;

	if (!search.found)
		bpf_loop(words < MAX_SEARCHED_WORDS ? words : MAX_SEARCHED_WORDS, try_saved_word,
			 &search, 0);
	return search.found || words > MAX_SEARCHED_WORDS;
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
	u64 hash = hash_mix(0, registers->general[REGISTER_SP]);

	for (u32 i = REGISTER_X19; i <= REGISTER_FP; i++)
		hash = hash_mix(hash, registers->general[i]);
	return hash;
}
