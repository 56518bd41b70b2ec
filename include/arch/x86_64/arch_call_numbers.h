/* The numbers of x86-64's system calls. */
#pragma once

#include <asm/unistd_64.h>

#define CALL_NUMBER(name) __NR_##name
