/*
 * HotSpot keeps Java frames on the native stack, so they are walked in place, as steps out of
 * generated code. A frame is first located, which finds its methods and its caller. Then its
 * methods are pushed, one a turn of the native loop, and only then do the registers move.
 */
#pragma once

#include "walk/hotspot/layout.h"
#include "walk/hotspot/look_ahead.h"
#include "walk/walk.h"

enum {
	/* A method is being entered or left, and has no current bytecode. */
	HOTSPOT_NO_BCI = 1 << 16,
};

/* What is to be pushed for the located frame. */
enum hotspot_frame {
	HOTSPOT_NOTHING,
	HOTSPOT_INTERPRETED, /* method, at bcp */
	HOTSPOT_COMPILED,    /* blob's methods, from scope outwards */
	HOTSPOT_IN_STUB,     /* blob */
};

struct hotspot_caller {
	/* 0 if it was not found. */
	u64 pc;
	u64 sp;
	u64 fp;
};

struct hotspot_state {
	/* Zero at the start of a walk. */
	u64 loaded;
	u64 code_start, code_bytes;
	u64 interpreter_start, interpreter_bytes;
	u64 call_stub_return;
	/* Changes before the memory of an unloaded class can be used again. */
	u64 collections;

	u32 frame;
	u32 scope;
	u32 compile_id;
	u32 bci;
	u64 blob;
	u64 method;
	u64 bcp;
	u64 mirror;
	struct hotspot_caller caller;
	/* The last return address that came from a method's frame. */
	u64 reached;
	/* Where the stack was before the frame's first push. */
	u32 count_before;
	u32 in_progress;
	/* A read failed on the way to the caller. */
	u64 lost;
	/* The first address that could not be read for this frame. */
	u64 unread;

	/* A virtual thread's ContinuationEntry, and the StackChunk being walked, or 0. */
	u64 entry, chunk, chunk_end;
	/* The nmethod of Continuation.doYield, and whether the walk has been through it. */
	u64 yield_stub, yielding;

	/* A reference was followed that ZGC has yet to bring up to date. */
	u64 may_have_moved;

	/* For loops, one at a time. */
	u64 cursor, low, high, wanted;
	u32 at_bci, at_line, best_bci, line;

	struct path_ahead path;
	struct look_ahead ahead;
};

_Static_assert(sizeof(struct hotspot_state) <= RUNTIME_STATE_BYTES, "the state must fit");

static ALWAYS_INLINE struct hotspot_state *hotspot_state(struct walk *w)
{
	return (struct hotspot_state *)w->runtime.state;
}

static ALWAYS_INLINE const struct hotspot_layout *hotspot_layout(const struct walk *w)
{
	return (const struct hotspot_layout *)w->runtime.raw.layout;
}

static ALWAYS_INLINE const struct hotspot_fields *hotspot_at(const struct walk *w)
{
	return &hotspot_layout(w)->at;
}

/* reading.c. As in walk.h, a failed read gives 0 and sets fault. */

/* Reads what a walk needs to know of the process. False until the JVM has generated code. */
int hotspot_load(struct walk *w);
/* A naturally aligned value, through the walk's blocks. */
u64 hotspot_read(struct walk *w, u64 address, u32 bytes);
/* The next eight bytes of code or text, or 0. It does not set fault. */
u64 hotspot_code_at(struct walk *w, u64 address);
/* The UNSIGNED5 number at the state's cursor, which moves past it. */
u32 hotspot_next_number(struct walk *w);

/* blobs.c */

/* The CodeBlob that holds the address, or 0. */
u64 hotspot_find_blob(struct walk *w, u64 address);
/* An address in or of the state's blob. Takes the two halves of a struct hotspot_place. */
u64 hotspot_blob_address(struct walk *w, u32 base, u32 offset);
/* The symbol for this address in the state's blob, which is not an nmethod. */
u64 hotspot_stub_symbol(struct walk *w, u64 address);

/* scopes.c */

/* The first PcDesc of the state's nmethod from pc on, or 0. */
u64 hotspot_find_desc(struct walk *w, u64 pc);
/* Sets the state's method and bci from its scope. Gives the scope that it is inlined in, or 0. */
u32 hotspot_read_scope(struct walk *w);

/* flow.c: the PcDesc that best describes an interrupted pc, given the next one; or 0. */
u64 hotspot_choose_desc(struct walk *w, u64 pc, u64 next);

/* methods.c */

/* The state's bci for a bytecode pointer of its method, or -1 if it is not one. */
int hotspot_bci_of(struct walk *w, u64 bcp);
/* Adds the text of a Symbol as a part of the walk's symbol. */
int hotspot_add_text(struct walk *w, u32 part, u64 symbol);
/* The symbol of the state's method, or 0. Sets the state's line from its bci. */
u64 hotspot_method_symbol(struct walk *w);

/* The address in a pointer to an object that is not compressed. Each processor has its own. */
u64 hotspot_uncolour(u64 pointer);

/* Each of these locates the frame at the registers: it sets the state's frame and caller. */

/* interpreter.c, in the arch folder */
int hotspot_locate_interpreted(struct walk *w);
/* compiled.c. The first is false unless this return address was located before. */
int hotspot_recall_compiled(struct walk *w);
int hotspot_locate_compiled(struct walk *w);
/* stubs.c, in the arch folder */
int hotspot_locate_stub(struct walk *w);

/* continuations.c */

/* False unless the state's blob is the stubs that put a virtual thread's frames back. */
int hotspot_leave_continuation_stub(struct walk *w);
/* If the located frame is the last in the state's chunk, changes its caller to the real one. */
int hotspot_follow_chunk(struct walk *w);
/* Makes the state's caller the newest frame in that chunk or its parents, or else the carrier's. */
int hotspot_leap_to_chunk(struct walk *w, u64 chunk);

/* objects.c. A variable is the link-time address of one that holds a field's offset. */

/* What an object's field holds, widened if it is compressed, but with ZGC's colours. */
u64 hotspot_reference(struct walk *w, u64 object, u64 variable);
/* The address in a reference. Sets the state's may_have_moved if its colours are out of date. */
u64 hotspot_follow(struct walk *w, u64 reference);
/* The Klass, or 0. */
u64 hotspot_class_of(struct walk *w, u64 object);

/* strings.c */

/* Makes a String the only part of the walk's symbol. False if it is not one. */
int hotspot_add_string(struct walk *w, u64 string);
/* Where an array has its length. */
u64 hotspot_length_offset(struct walk *w);

/* threads.c */

/* The JVM's Thread for the walked one, or 0. */
u64 hotspot_own_thread(struct walk *w);
/* The java.lang.Thread of a JavaThread, or 0. */
u64 hotspot_thread_object(struct walk *w, u64 thread);

/* waits.c */

enum {
	/* A wait's holder is an ObjectMonitor or, above this bit, the id of a java.lang.Thread. */
	HOLDER_IS_ID = 1
};

/* The object that an ObjectMonitor belongs to. */
u64 hotspot_monitor_object(struct walk *w, u64 monitor);
/* The virtual thread that a JavaThread carries, or else its own java.lang.Thread, or 0. */
u64 hotspot_running_object(struct walk *w, u64 thread);
/* Each corrects the walk's wait: to one for this monitor; or if this Thread is parked on a lock. */
int hotspot_inspect_monitor(struct walk *w, u64 monitor);
int hotspot_inspect_blocker(struct walk *w, u64 object);

static ALWAYS_INLINE u64 hotspot_get(struct walk *w, u64 object, union hotspot_field field)
{
	return hotspot_read(w, object + field.offset, field.bytes);
}

/* These two need no hotspot_load. A variable that this version lacks reads as 0. */

static ALWAYS_INLINE u64 hotspot_pointer(struct walk *w, u64 object, union hotspot_field field)
{
	return read_u64(w, object + field.offset);
}

static ALWAYS_INLINE u64 hotspot_global(struct walk *w, u64 address, u32 bytes)
{
	return address ? read_unsigned(w, w->runtime.bias + address, bytes) : 0;
}

static ALWAYS_INLINE u64 hotspot_thread_id(struct walk *w, u64 object)
{
	return read_u64(w, object + hotspot_global(w, hotspot_layout(w)->locks.thread_id, 4));
}

static ALWAYS_INLINE u64 hotspot_word(struct walk *w, u64 address)
{
	return hotspot_read(w, address, 8);
}

static ALWAYS_INLINE u64 hotspot_blob_get(struct walk *w, union hotspot_field field)
{
	return hotspot_get(w, hotspot_state(w)->blob, field);
}

static ALWAYS_INLINE u64 hotspot_place(struct walk *w, struct hotspot_place place)
{
	return hotspot_blob_address(w, place.base.bits, place.offset.bits);
}

static ALWAYS_INLINE bool hotspot_in_prologue(struct walk *w, u64 pc)
{
	s64 offset = (s64)(pc - hotspot_place(w, hotspot_at(w)->code));

	/* -1 if the blob does not say. */
	return offset < (s16)hotspot_blob_get(w, hotspot_at(w)->blob_frame_complete);
}

static ALWAYS_INLINE u64 hotspot_stack_word(struct walk *w, u64 address)
{
	return window_u64(w, 0, address);
}

static ALWAYS_INLINE u64 hotspot_register(const struct walk *w, u32 number)
{
	return w->stack.registers.general[number];
}

static ALWAYS_INLINE bool hotspot_in_code(struct walk *w, u64 address)
{
	return address - hotspot_state(w)->code_start < hotspot_state(w)->code_bytes;
}

static ALWAYS_INLINE bool hotspot_in_interpreter(struct walk *w, u64 address)
{
	return address - hotspot_state(w)->interpreter_start < hotspot_state(w)->interpreter_bytes;
}

/* The interpreter and the call stub find their frames by the frame pointer alone. */
static ALWAYS_INLINE bool hotspot_needs_no_sp(struct walk *w, u64 pc)
{
	return hotspot_in_interpreter(w, pc) || pc == hotspot_state(w)->call_stub_return;
}

/* It is true, so that a search can end with it. */

static ALWAYS_INLINE bool hotspot_set_caller(struct walk *w, u64 pc, u64 sp, u64 fp)
{
	hotspot_state(w)->caller = (struct hotspot_caller){ pc, sp, fp };
	return true;
}

#define TEXT_OF(a, b, c, d) ((a) << 24 | (b) << 16 | (c) << 8 | (d))

/* Whether the code begins with that many bytes. The pattern has them in the order of a listing. */
static ALWAYS_INLINE bool code_begins(u64 code, u64 pattern, u32 bytes)
{
	return __builtin_bswap64(code) >> (64 - 8 * bytes) == pattern;
}

#include "arch_hotspot.h"

/* The interpreter calls by giving the address of a return entry, and jumping. */
static ALWAYS_INLINE bool hotspot_is_return(struct walk *w, u64 address)
{
	return hotspot_in_code(w, address) &&
	       (hotspot_in_interpreter(w, address) || hotspot_follows_call(w, address));
}

/* The return address is in this slot, and the caller's frame pointer in the word below. */
static ALWAYS_INLINE bool hotspot_return_from_frame(struct walk *w, u64 slot)
{
	u64 fp = hotspot_stack_word(w, slot - 8);

	return hotspot_set_caller(w, hotspot_saved_return(w, slot), slot + 8, fp);
}

/* The state's blob is not an nmethod. Its name's first bytes, for code_begins. */
static ALWAYS_INLINE u64 hotspot_blob_name(struct walk *w)
{
	return hotspot_code_at(w, hotspot_blob_get(w, hotspot_at(w)->blob_name));
}

static ALWAYS_INLINE bool hotspot_is_adapter(u64 name)
{
	return code_begins(name, TEXT_OF('I', '2', 'C', '/'), 4) || /* I2C/C2I adapters */
	       code_begins(name, TEXT_OF('M', 'e', 't', 'h'), 4);   /* MethodHandles adapters */
}
