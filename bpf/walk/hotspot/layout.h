/* Where one build of HotSpot keeps what the walker reads. Names follow the JVM's own. */
#pragma once

#include "code.h"

/* An unsigned, naturally aligned field. One of no bytes is not in this version, and reads as 0. */
union hotspot_field {
	struct {
		u16 offset;
		u16 bytes;
	};
	u32 bits;
};

/* An address that a CodeBlob gives: the pointer in base, or else the blob, plus offset. */
struct hotspot_place {
	union hotspot_field base;
	union hotspot_field offset;
};

struct hotspot_fields {
	/* GrowableArray, of the CodeHeaps. 8 has only one of those, and no array. */
	union hotspot_field array_length, array_items;
	/* CodeHeap, each the VirtualSpace in it; then VirtualSpace */
	union hotspot_field heap_memory, heap_segment_map, heap_segment_shift;
	union hotspot_field space_low, space_high;
	/* HeapBlock */
	union hotspot_field block_used;
	/* StubQueue, which holds the interpreter */
	union hotspot_field queue_start, queue_bytes;
	/* CollectedHeap */
	union hotspot_field collections;

	/* CodeBlob */
	union hotspot_field blob_name, blob_bytes, blob_header_bytes;
	union hotspot_field blob_frame_words, blob_frame_complete;
	struct hotspot_place code;
	/* nmethod */
	union hotspot_field compiled_method, compile_id, original_pc, osr_entry;
	struct hotspot_place stubs, deopt_handler, deopt_method_handle_handler;
	struct hotspot_place pc_descs, pc_descs_end, scopes, metadata;
	/* PcDesc */
	union hotspot_field desc_pc, desc_scope;

	/* Method. Its flags have the hidden bit up to 17; then that moves to ConstMethod. */
	union hotspot_field method_const, method_flags;
	/* ConstMethod. The bytecodes follow it, and then the line table. */
	union hotspot_field const_pool, const_flags, const_code_bytes, const_name;
	/* ConstantPool, whose entries follow it. The source file's index moved here from Klass. */
	union hotspot_field pool_holder, pool_source;
	union hotspot_field class_name, class_pool, class_source;
	/* Symbol */
	union hotspot_field symbol_bytes, symbol_text;
};

/* Link-time addresses of static variables. */
struct hotspot_globals {
	u64 code_heaps, code_low, code_high;
	u64 interpreter;
	u64 call_stub_return;
	u64 java_heap;
	u64 oop_base, oop_shift;
};

/* Link-time addresses that only .symtab gives, or 0. */
struct hotspot_private {
	/* StubCodeDesc::_list */
	u64 stub_list;
	/* MemoryService::_major_gc_manager, in 8, whose managers do not hold their names. */
	u64 major_manager;
	struct tls_variable current_thread;
	/* For virtual threads, but for compressed_oops. */
	u64 return_barrier, entry_return, yield_stub, compressed_oops;
	/* Each of these holds the offset of a field in a Java object. */
	u64 continuation_tail, chunk_parent, chunk_size, chunk_sp, chunk_stack;
	u64 chunk_argument_words, chunk_bottom;
};

/* For waits. A JVM that lacks some of it is walked all the same. */
struct hotspot_monitors {
	/* JavaThread */
	union hotspot_field pending, state, stack_base, stack_bytes, owner_id, lock_stack;
	/* LockStack */
	union hotspot_field lock_stack_top, lock_stack_base;
	/* ObjectMonitor */
	union hotspot_field object, owner, stack_locker;
	/* Link-time addresses of the variables that say how an object's header holds its class. */
	u64 class_base, class_shift, compressed_classes, compact_headers;
};

/* For java.util.concurrent's locks. From .symtab, or 0: each holds the offset of a field. */
struct hotspot_locks {
	/* Thread's parkBlocker and tid, and AbstractOwnableSynchronizer's exclusiveOwnerThread. */
	u64 blocker, thread_id, owner;
};

/* For the names of threads. */
struct hotspot_threads {
	/* JavaThread::_threadObj, which after 11 is a handle, and NamedThread::_name */
	union hotspot_field object, own_name;
	/* JavaThread::_vthread: the virtual thread that it carries, or else its own object. */
	union hotspot_field carried;
	/* From .symtab, or 0. Each holds the offset of a field: Thread's name and eetop, String's.
	 */
	u64 name, java_thread, string_value;
	/* 0 in 8, whose strings are all of UTF-16 in a char[]. */
	u64 string_coder;
	/* Each holds the colours that are out of date for one generation of ZGC, if that is in use.
	 */
	u64 bad_masks[2];
};

enum {
	/* In an interpreted frame. Before that, a full collection also turns its bcp into a bci. */
	FIRST_WITH_FRAME_MIRRORS = 9,
	FIRST_WITH_MONITOR_HANDLES = 16,
	FIRST_WITH_COMPACT_HEADERS = 24,
};

struct hotspot_layout {
	/* The rest is read from the first live process. Until then this is 0. */
	u32 major_version;
	u32 block_bytes, nmethod_bytes, desc_bytes, const_bytes, pool_bytes;
	u32 has_lines_flag, method_hidden_flag, const_hidden_flag;
	/* How many byte values UNSIGNED5 leaves out: from 20 on, zero is one. */
	u32 excluded_bytes;
	struct hotspot_fields at;
	struct hotspot_globals globals;
	struct hotspot_private symbols;
	struct hotspot_monitors monitors;
	struct hotspot_threads threads;
	struct hotspot_locks locks;
};

_Static_assert(sizeof(struct hotspot_layout) <= LAYOUT_BYTES, "the layout must fit");

enum hotspot_symbol_part {
	HOTSPOT_METHOD,
	HOTSPOT_CLASS,
	HOTSPOT_SOURCE,
};

enum hotspot_symbol_flag {
	/* Left out of the JVM's own stack traces: lambda classes, method handles' forms. */
	HOTSPOT_HIDDEN = 1 << 0,
	/* Not a method. The first part is a C string, with whatever follows its end. */
	HOTSPOT_STUB = 1 << 1,
};
