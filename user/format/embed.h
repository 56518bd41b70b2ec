/* Files that are built into the program. The Makefile must name them among the object's sources. */
#pragma once

/* Defines `name` as the bytes of the files, one after another, and `name_end` as a 0 after them. */
#define EMBED(name, files)                                                                         \
	__asm__(".pushsection .rodata\n.balign 16\n" #name ":\n" files #name                       \
		"_end:\n.byte 0\n.popsection");                                                    \
	extern const char name[] __attribute__((visibility("hidden"))),                            \
		name##_end[] __attribute__((visibility("hidden")))

/* The path starts at the top of the checkout. */
#define FILE_BYTES(path) ".incbin \"" path "\"\n"
