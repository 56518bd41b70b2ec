/* V8, the JavaScript engine, as Node.js builds it. */
#pragma once

#include "runtime/runtime.h"
#include "walk/v8/layout.h"

/* What a stripped file has to be searched for. Addresses are link-time ones, or 0. */
struct v8_findings {
	u64 builtins, builtin_bytes;
	/* Among the builtins. */
	u64 interpreter_start, interpreter_bytes, entry_start;
	/* Heap::PerformGarbageCollection */
	struct address_range collector;
	u8 bytecode_sizes[V8_MAX_BYTECODES];
};

/* search.c. Each builtin takes so many words in the table of them, and is added to `functions`. */
struct v8_findings v8_search_file(struct elf_file *file, u32 builtin_words, GArray *functions);

/* layout.c */
bool v8_examine(struct runtime_image *image, struct elf_file *file, struct elf_file *debug_file,
		GError **error);

/* name.c */
void v8_name_frame(const struct runtime_image *image, const struct raw_symbol *symbol,
		   struct language_name *out);

/* probes.c */
extern const struct runtime_probes v8_probes;
