/* A row of an unwind table for the places where Go's runtime changes stacks. */
#pragma once

#include "arch_unwind.h"
#include "go_runtime.h"

union go_rule {
	struct {
		/*
		 * Where the current g is, from the thread pointer. With g_in_got, where that
		 * distance is kept, from the address that offset 0 has in the mapping of the code.
		 */
		s32 g_place;
		u8 kind : 4;
		u8 step : 3;
		u8 g_in_got : 1;
		/* From the frame's own SP to its return address. */
		u8 depth_words;
		/* m.curg */
		u8 curg_words;
		/*
		 * GO_CALL_OF_C: from SP to the distance, which the goroutine follows. GO_RESUME:
		 * from BX to the pc, or 0 if BX is the pc.
		 */
		u8 slot_words;
	};
	u64 bits;
};
