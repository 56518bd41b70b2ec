/* Where tests/support/native/stepper.h begins and ends. */
#pragma once

#ifdef __aarch64__
#define BREAKPOINT() __asm__ volatile("brk 0")
#else
#define BREAKPOINT() __asm__ volatile("int3")
#endif
