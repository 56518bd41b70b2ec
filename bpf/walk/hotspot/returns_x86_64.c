/* Recognising return addresses where no finished frame says which word is one. */
#include "walk/hotspot/hotspot.h"

enum {
	/* A sender's SP further off than the arguments and locals of most methods is not one. */
	MAX_SENDER_BYTES = 2048
};

WALKER u64 hotspot_code_at(struct walk *w, u64 address)
{
	u64 code = 0;

	return w && env_read(w, &code, sizeof(code), address) ? code : 0;
}

/*
 * Adapters and the interpreter's method entries have the caller's SP in R13. They pop the return
 * address into RAX, make room for arguments or locals, and push it again.
 */
WALKER int hotspot_find_sender(struct walk *w)
{
	if (!w)
		return false;

	u64 sp = hotspot_register(w, REGISTER_SP), bp = hotspot_register(w, REGISTER_BP);
	u64 sender = hotspot_register(w, REGISTER_R13), popped = hotspot_register(w, REGISTER_AX);
	u64 top = hotspot_stack_word(w, sp);

	if (sender - sp > MAX_SENDER_BYTES)
		return false;
	if (top != popped && hotspot_is_return(w, top))
		return hotspot_set_caller(w, top, sp + 8, bp);
	return hotspot_is_return(w, popped) && hotspot_set_caller(w, popped, sender, bp);
}
