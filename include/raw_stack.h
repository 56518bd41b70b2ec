/* A stack as the walkers leave it, before anything has a name. */
#pragma once

#include "arch.h"

enum {
	MAX_KERNEL_FRAMES = 127,
	MAX_NATIVE_FRAMES = 8192,
	MAX_LANGUAGE_FRAMES = 4096,
	/* The power of two above their sum. */
	FRAME_ROOM = 16384,
	TASK_NAME_BYTES = 16,
	/* In one stack. A power of two. Any further one is walked as native code. */
	MAX_RUNTIMES = 2,
};

enum raw_kind {
	RAW_KERNEL,      /* id: the address */
	RAW_NATIVE,      /* id: the file; position: the offset in it */
	RAW_ANONYMOUS,   /* code in no file. id: the address; position: the process */
	RAW_GENERATED,   /* code that a runtime generated. id: the runtime's file */
	RAW_LANGUAGE,    /* id: the symbol, or 0 if its name was lost; position: the line */
	RAW_MARK,        /* id: an enum raw_mark */
	RAW_THREAD_NAME, /* id: a symbol whose first part is the runtime's name for the thread */
};

enum raw_flag {
	/* The first frame that one native call of the interpreter runs. */
	RAW_ENTRY = 1 << 0,
	RAW_JIT = 1 << 1,
	RAW_INLINED = 1 << 2,
	/* Not shown. It only carries RAW_ENTRY. */
	RAW_HIDDEN = 1 << 3,
};

enum raw_mark {
	MARK_EXEC,
	MARK_EXIT,
	MARK_GC,
	MARK_MARKING,
	MARK_SWEEPING,
	MARK_NOT_SAMPLED,
};

struct raw_frame {
	u64 id;
	u32 position;
	u16 kind;
	u16 flags;
};

/* How a walk ended. Anything but END_WHOLE puts a mark at the stack's root. */
enum walk_end {
	END_WHOLE,
	END_TRUNCATED,
	END_UNREADABLE_STACK,
	END_NOT_CODE,
	END_UNKNOWN_FILE,
	END_NO_UNWIND_INFO,
	END_UNSUPPORTED_RULE,
	END_32_BIT,
	/* The runtime has no state for this thread, which is right for one that never entered it.
	 */
	END_NO_THREAD_STATE,
	END_BAD_LANGUAGE_FRAME,
	WALK_ENDS,
};

/* Ids are those of the profiler's PID namespace. */
struct raw_thread {
	u32 pid;
	u32 tid;
	char process_name[TASK_NAME_BYTES];
	char name[TASK_NAME_BYTES];
	/* The id of its cgroup v2. */
	u64 cgroup;
};

/* The first field of everything in the ring buffer. */
enum record_type {
	RECORD_WAKE_UP,
	RECORD_SYMBOL,
	/* The frames of a stack that the counts know by its id. */
	RECORD_STACK,
	/* The same, but user space must finish its native walk. Its id is used only once. */
	RECORD_UNFINISHED,
	/* The rest is up to the event. */
	RECORD_EVENT,
	/* Each is a struct raw_piece, of an unfinished sample. */
	RECORD_PAGE,
	RECORD_CODE_MAPPING,
	/* A struct raw_request. */
	RECORD_REQUEST,
};

/* The file of a runtime, and an address in its code in one process. All zeros for none. */
struct runtime_place {
	u64 file;
	u64 address;
};

/* The frames of one runtime. One that keeps them on the native stack puts them in that run. */
struct language_run {
	struct runtime_place place;
	u32 count;
	u32 end;
};

/* Runs of frames follow, each leaf first: kernel, native, and one for each runtime. */
struct raw_stack {
	u32 type;
	u64 id;
	/* In the order that the walk met their runtimes. Unused ones come last. */
	struct language_run runs[MAX_RUNTIMES];
	/* The file that stopped an unfinished sample, and when, by the monotonic clock. */
	u64 unknown_file;
	u64 stopped_ns;
	/* The first thread seen with this stack, and where its native walk stopped. */
	struct raw_thread thread;
	struct registers registers;
	/* What that walk had learnt of Go's stacks on its way. */
	struct {
		/* SP in the next callback from C, on the system stack; 0 before the first. */
		u64 callback_sp;
		/* The thread's goroutine is not the one that called the scheduler. */
		u64 has_moved_on;
	} go;
	u16 kernel_count;
	u16 native_count;
	/* Of all the language runs. */
	u16 language_count;
	u16 native_end;
};

static inline const struct raw_frame *raw_stack_frames(const struct raw_stack *stack)
{
	return (const struct raw_frame *)(stack + 1);
}

static inline u32 raw_stack_depth(const struct raw_stack *stack)
{
	return stack->kernel_count + stack->native_count + stack->language_count;
}

static inline bool raw_stack_has_anonymous_code(const struct raw_stack *stack)
{
	for (u32 i = 0; i < stack->native_count; i++)
		if (raw_stack_frames(stack)[stack->kernel_count + i].kind == RAW_ANONYMOUS)
			return true;
	return false;
}

enum {
	SYMBOL_PARTS = 6,
	/* A longer part is cut. */
	SYMBOL_PART_BYTES = 1024,
	SYMBOL_TEXT_BYTES = 4096,
};

/* The strings that name a language frame, copied while its code lives. The id is their hash. */
struct raw_symbol {
	u32 type;
	u32 text_bytes;
	u64 id;
	/* For a function written in C, where its native code starts. */
	u64 native_file;
	u32 native_offset;
	u32 first_line;
	/* What the flags and each part mean is up to the runtime. */
	u32 runtime;
	u32 flags;
	struct {
		u16 start;
		u16 bytes;
	} parts[SYMBOL_PARTS];
	/* Only text_bytes of it cross the ring buffer. The slack is for the verifier. */
	char text[SYMBOL_TEXT_BYTES + SYMBOL_PART_BYTES + 8];
};
