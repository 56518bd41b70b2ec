/* Puts one runtime's frames among the rest of a stack, in the order that they were called. */
#pragma once

#include <glib.h>

#include "raw_stack.h"

struct code_file;

/* What a native frame is to a runtime. See struct runtime_image. */
enum role {
	ROLE_FOREIGN,
	ROLE_RUNTIME,
	ROLE_RESUME,
	ROLE_ENTRY,
	/* The interpreter's loop, or generated code that runs in its stead. */
	ROLE_LOOP,
};

struct link {
	const struct raw_frame *raw;
	/* The runtime that the frame belongs to, or NULL, and its role there. */
	const struct code_file *runtime;
	enum role own_role;
	/* Its role for the runtime whose frames are being placed. */
	enum role role;
	/* A native frame's function; for a language frame, the native one that implements it. */
	u64 file;
	u64 function;
	/* It is an entry of its own, even if an entry function called it. */
	bool enters_anew;
};

/* Arrays are of struct link, root first. */

/* True if any frame is one that runs language frames. */
bool is_in_interpreter(const GArray *native);
/* How many times the interpreter was entered: by the native frames, and by the language frames. */
guint count_native_entries(const GArray *native);
guint count_language_entries(const GArray *language);

/* The two counts are matched up from the root if both runs reach it, and else from the leaf. */
GArray *interleave(const GArray *native, const GArray *language, bool from_root);
