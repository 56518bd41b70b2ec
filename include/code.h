/* What user space tells the walkers about a file of code, once for all the processes that map it.
 */
#pragma once

#include "runtime_list.h"
#include "types.h"

/* A file's id is a hash of its inode, size and the time that its inode last changed. */
enum {
	NO_FILE,
	VDSO_FILE,
};

struct file_info {
	u16 has_table;
	u16 runtime;
	/* The runtime's layout is not yet checked, so user space wants to see its stacks at once.
	 */
	u16 unchecked;
	/* A process may have a layout of its own: see own_layout_key. */
	u16 has_own_layouts;
	/* If not 0 it stands alone: the id that the file had before its times changed. */
	u64 same_as;
};

enum {
	LAYOUT_BYTES = 608
};

struct raw_runtime {
	/* A link-time address in its code, less the file offset of the same byte. */
	u64 code_displacement;
	u64 kind;
	/* Code in its file that it generated when it was built. It is walked as generated code. */
	u32 embedded_offset, embedded_bytes;
	/* The runtime's own layout structure. */
	u64 layout[LAYOUT_BYTES / 8];
};

enum tls_model {
	TLS_NONE,
	/* value is the offset from the thread pointer. */
	TLS_FIXED,
	/* value is the link-time address of a GOT entry that holds that offset. */
	TLS_OFFSET_IN_GOT,
	/* value is the link-time address of two GOT entries: a module and an offset. */
	TLS_MODULE_IN_GOT,
	/* value is the link-time address of a descriptor: a function and its argument. */
	TLS_DESCRIPTOR,
};

/* Where a thread-local variable is. */
struct tls_variable {
	u32 model;
	s32 addend;
	s64 value;
};

/* Code reaches an exported variable through the GOT, as a program may have moved it. */
struct global_variable {
	u64 address; /* at link time */
	u64 in_got;
};

/* In the map of runtimes, for the process that has the file's offset 0 at this address. */
static inline u64 own_layout_key(u64 file, u64 origin)
{
	return file ^ origin;
}
