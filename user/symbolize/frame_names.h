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

/* Generated code goes by the names that it had during this range, from now on. */
void frame_names_use_range(struct frame_names *names, struct time_range range);

/* Reads the symbols of the stack's files now, since a file may be written over before it is named.
 */
void frame_names_prepare(struct frame_names *names, const struct raw_stack *stack);

/* The link-time address of the function that holds this offset of a file. */
u64 frame_names_function(struct frame_names *names, u64 file, u32 offset);

/* An empty stack, for the functions below. One is built at a time. */
GArray *frame_names_new_stack(struct frame_names *names);
/*
 * Appends the ids of the frames that a raw frame stands for to a stack that is being built from the
 * root. runtime is the one that the frame belongs to, or NULL. False if it has no name: it is then
 * [unnamed] or [unknown].
 */
bool frame_names_append(struct frame_names *names, const struct code_file *runtime,
			const struct raw_frame *raw, GArray *ids);
void frame_names_append_mark(struct frame_names *names, const char *text, GArray *ids);
