/* ELF files for arm64. */
#pragma once

#include <elf.h>

#define ARCH_NAME "arm64"

enum {
	ARCH_MACHINE = EM_AARCH64,
	RELOCATION_RELATIVE = R_AARCH64_RELATIVE,
	RELOCATION_INDIRECT = R_AARCH64_IRELATIVE,
	RELOCATION_GOT = R_AARCH64_GLOB_DAT,
	RELOCATION_TLS_MODULE = R_AARCH64_TLS_DTPMOD,
	/* A bit for each register that an entry of the PLT changes: X16 and X17. */
	PLT_REGISTERS = 3 << 16,
};
