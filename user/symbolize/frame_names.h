/* Names single raw frames. It keeps the symbols that it loads, and serves one thread. */
#pragma once

#include "profile/profile.h"
#include "stack/catalog.h"
#include "stack/sample_store.h"

struct frame_names;

struct frame_names *frame_names_new(struct catalog *catalog, struct sample_store *store);
void frame_names_free(struct frame_names *names);
void frame_names_forget_file(struct frame_names *names, const struct code_file *file);

/* Frames go to this profile from now on. With lines, native frames are looked up in DWARF. */
void frame_names_use_profile(struct frame_names *names, struct profile *profile, bool lines);

/* True, every few minutes, if the names that it has given may be out of date. */
bool frame_names_expire(struct frame_names *names);

/* Reads the symbols of the stack's files now, since a file may be written over before it is named.
 */
void frame_names_prepare(struct frame_names *names, const struct raw_stack *stack);

/* The link-time address of the function that holds this offset of a file. */
u64 frame_names_function(struct frame_names *names, u64 file, u32 offset);

/* The first two are those of struct language_name. */
struct frame_traits {
	bool at_callers_line;
	bool hides_callees;
	/* It is [unknown], for now. */
	bool is_unknown;
};

/*
 * Appends the ids of the frames that a raw frame stands for, outermost first: none for a language
 * frame whose symbol has not come. runtime is the one that the frame belongs to, or NULL.
 */
void frame_names_append(struct frame_names *names, const struct code_file *runtime,
			const struct raw_frame *raw, struct frame_traits *out, GArray *ids);
