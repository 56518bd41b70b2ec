/* The parts of a walker that read what its runtime knows at a probe. The walk is bound to it. */
#pragma once

#include "event/alloc.h"
#include "event/gc.h"
#include "walk/runtimes.h"

/* The symbol of a new object's class, or 0. The thread has just been walked. */
DECLARE_PART(u64, allocation_leaf, struct walk *w, u64 klass, u64 flags)

/* The same for an object that has been made already. It needs no walk. */
DECLARE_PART(u64, object_leaf, struct walk *w, u64 object)

/* How many slots are free in the page of this one. */
DECLARE_PART(u32, free_slots, struct walk *w, u64 slot, u32 slot_bytes)

/* An enum collector_state. */
DECLARE_PART(int, collector_state, struct walk *w)

/* A number that stays the same for as long as an object lives. It is 0 for a free slot. */
DECLARE_PART(u32, object_type, struct walk *w, u64 object)

/* The size of a new object's slot; 0 if that is no object of this class. */
DECLARE_PART(u32, object_bytes, struct walk *w, u64 object, u64 klass)

/* True if the last collection has freed all that it will. */
DECLARE_PART(int, read_collections, struct walk *w, struct collections *collections)

DECLARE_PART(int, begin_pause, struct walk *w, struct pause *pause)

/* Fills in the symbol that has been begun. False if the pause was no part of a collection. */
DECLARE_PART(int, end_pause, struct walk *w, struct pause *pause)

/* Whether the code that is to run next is the start of the thread's newest function. */
DECLARE_PART(int, starts_call, struct walk *w, u64 next)

/* The symbol of a function that is written in C, or 0. */
DECLARE_PART(u64, native_symbol, struct walk *w, u64 function)
