/* From the decoder's registers to ours. */
#pragma once

#include <Zydis/Zydis.h>
#include <glib.h>

#include "arch.h"

/* DWARF's number, or -1. */
static inline int register_number(ZydisRegister name)
{
	/* In the order of their encoding. */
	static const u8 first[] = { REGISTER_AX, REGISTER_CX, REGISTER_DX, REGISTER_BX,
				    REGISTER_SP, REGISTER_BP, REGISTER_SI, REGISTER_DI };
	int code = (int)ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, name) -
		   ZYDIS_REGISTER_RAX;

	if (code < 0 || code >= REGISTER_COUNT)
		return -1;
	return code < (int)G_N_ELEMENTS(first) ? first[code] : code;
}
