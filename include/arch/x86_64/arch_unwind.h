/*
 * A row of an unwind table on x86-64. Shared code knows a rule's kind, offset and bits, and the
 * kinds NONE, STUB, REGISTER, END, UNSUPPORTED and CHILD.
 */
#pragma once

#include "types.h"

/* The CFA is the caller's stack pointer. The return address lies just below it. */
enum rule_kind {
	/* No unwind information: try the frame pointer. */
	RULE_NONE,
	/* None either, but in a gap so short that the code probably has no frame. */
	RULE_STUB,
	RULE_REGISTER,    /* CFA = register + offset */
	RULE_LOAD,        /* CFA = *(register + offset) */
	RULE_LOAD_PLUS_8, /* CFA = *(register + offset) + 8 */
	/* CFA = SP + offset, and 8 more after the push in a 16-byte entry. */
	RULE_PLT,
	/* CFA = SP + offset, and the return address is in the register. */
	RULE_RETURN_IN_REGISTER,
	RULE_SIGNAL,
	/* The thread begins here. */
	RULE_END,
	RULE_UNSUPPORTED,
	/* Not a rule: look in the node whose index is offset. */
	RULE_CHILD,
	/* The offset is a union cfa_formula. The return address must then follow a call. */
	RULE_CHECKED,
	/* The bits are a union go_rule. */
	RULE_GO,
	/* The thread is on its way to the ucontext that DX points to. */
	RULE_CONTEXT,
	/* It has all of that context but the pc, which is at SP and need not follow a call. */
	RULE_RESUME,
	/*
	 * At a clone that gives the child a stack of its own. The child, which has 0 in AX, begins
	 * here. The parent's return address is at SP + offset.
	 */
	RULE_CLONE,
};

/* CFA = register + displacement, or if it loads, *(register + displacement + 8 * index) + addend */
union cfa_formula {
	struct {
		s32 displacement : 19;
		u32 loads : 1;
		u32 addend_words : 6;
		u32 has_index : 1;
		u32 index : 4;
		/* The caller's frame may be anywhere, and not only a little above SP. */
		u32 changes_stack : 1;
	};
	s32 bits;
};

/* Where a register was saved: a negative number of words from the CFA, or one of these. */
enum {
	SAVED_NOWHERE = 0,
	SAVED_AT_FRAME_POINTER = 1,
	SAVED_UNKNOWN = 2,
};

union unwind_rule {
	struct {
		s32 offset;
		u8 kind : 4;
		u8 reg : 4;
		/*
		 * Which of R12 to R15 were saved, a bit each. Compilers push them in a row from the
		 * highest, and the first is this many words below the CFA; 0 if they lie otherwise.
		 */
		u8 pushed : 4;
		u8 pushed_from : 4;
		s8 saved_bp;
		s8 saved_bx;
	};
	u64 bits;
};
