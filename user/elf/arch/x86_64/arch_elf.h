/* ELF files for x86-64. */
#pragma once

#include <elf.h>

#define ARCH_NAME "x86-64"

enum {
	ARCH_MACHINE = EM_X86_64,
	RELOCATION_RELATIVE = R_X86_64_RELATIVE,
	RELOCATION_INDIRECT = R_X86_64_IRELATIVE,
	RELOCATION_GOT = R_X86_64_GLOB_DAT,
	RELOCATION_TLS_MODULE = R_X86_64_DTPMOD64,
	/* A bit for each register that an entry of the PLT changes. */
	PLT_REGISTERS = 0,
};
