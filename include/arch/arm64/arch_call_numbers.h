/* The numbers of arm64's system calls: the generic ones, which any system's headers have. */
#pragma once

#define __ARCH_WANT_SYS_CLONE3 // NOLINT(bugprone-reserved-identifier): the header asks for it
#include <asm-generic/unistd.h>

#define CALL_NUMBER(name) __NR_##name
