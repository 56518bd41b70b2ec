/*
 * Builds named stacks, one at a time and from the root. A raw frame is named once, into a
 * dictionary that outlasts the profiles, and only copied to each profile that has it.
 */
#pragma once

#include "symbolize/frame_names.h"

struct name_cache;

struct name_cache *name_cache_new(struct frame_names *names, struct jit_names *jit_names);
void name_cache_free(struct name_cache *cache);

/* Between profiles: the frames that it knows, after starting afresh if that is due. */
const struct profile *name_cache_dictionary(struct name_cache *cache);
/* Stacks go to this profile from now on. With lines, native frames are looked up in DWARF. */
void name_cache_use_profile(struct name_cache *cache, struct profile *profile, bool lines);

/* Generated code goes by the names that it had during the range. */
void name_cache_begin_stack(struct name_cache *cache, struct time_range range);
/*
 * runtime is the one that the frame belongs to, or NULL. False if it has no name: it is then
 * [unnamed] or [unknown].
 */
bool name_cache_push(struct name_cache *cache, const struct code_file *runtime,
		     const struct raw_frame *raw);
void name_cache_push_mark(struct name_cache *cache, const char *text);
const struct frame *name_cache_leaf(const struct name_cache *cache);
void name_cache_pop(struct name_cache *cache);
/* Gives the stack's id in the profile. */
uint32_t name_cache_end_stack(struct name_cache *cache);
