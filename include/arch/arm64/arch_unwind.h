/*
 * A row of an unwind table on arm64. Shared code knows a rule's kind, offset and bits, and the
 * kinds NONE, STUB, REGISTER, END, UNSUPPORTED and CHILD.
 */
#pragma once

#include "types.h"

/* The CFA is the caller's stack pointer. */
enum rule_kind {
	/* No unwind information: try the frame pointer. */
	RULE_NONE,
	/* None either, but in a gap so short that the code probably has no frame. */
	RULE_STUB,
	/* CFA = register + 8 * offset */
	RULE_REGISTER,
	/* The same, but the return address must then follow a call. */
	RULE_CHECKED,
	/* CFA = SP + 8 * offset, and the return address is in the register. */
	RULE_RETURN_IN_REGISTER,
	RULE_SIGNAL,
	/* The thread begins here. */
	RULE_END,
	RULE_UNSUPPORTED,
	/* Not a rule: look in the node whose index is offset. */
	RULE_CHILD,
	/* The bits, but for the lowest four, are Go's own. */
	RULE_GO,
	/* The thread is on its way to the ucontext that X0 points to. */
	RULE_CONTEXT,
	/* It has all of that context but the pc, which is in X16. */
	RULE_RESUME,
	/* At a clone that gives the child, which has 0 in X0, a stack of its own. It has no frame.
	 */
	RULE_CLONE,
	/* Where the loader begins to bind a symbol: the PLT has pushed two words, and kept LR. */
	RULE_BINDING,
};

/* Where it is saved, the value is that of the words below the anchor. */
enum caller_frame_pointer {
	FP_UNCHANGED,
	/* In the word below the anchor, as in a frame record. */
	FP_SAVED,
	/* In the word below that, where clang pads. */
	FP_SAVED_APART,
	FP_LOST,
};

/*
 * Compilers save registers side by side, at one end of the frame or the other. The anchor is the
 * word among them that holds the return address, or any of them while that is in the link register.
 */
union unwind_rule {
	struct {
		u64 kind : 4;
		u64 offset : 21;
		u64 reg : 5;
		u64 returns_by_link : 1;
		/* Down from the CFA, or else up from the register. */
		u64 anchor_is_from_cfa : 1;
		u64 anchor_words : 8;
		u64 frame_pointer : 2;
		/* Which of X19 to X28 no longer hold the caller's value, a bit each. */
		u64 saved : 10;
		/*
		 * From the anchor to the place of X19. That of each next register is a word further
		 * up, or down, whether or not it is used. So many have a place; the rest are lost.
		 */
		s64 first_words : 6;
		u64 descending : 1;
		u64 placed : 4;
	};
	u64 bits;
};
