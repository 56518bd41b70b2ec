/* Language runtimes. Each is a folder here, one in bpf/walk and a row in runtime_list.h. */
#pragma once

#include "elf/elf_file.h"
#include "process/process.h"
#include "walk/walk.h"

struct embedded_function {
	struct address_range range;
	char *name;
};

/* What was learned from one file that holds a runtime. */
struct runtime_image {
	const struct runtime *runtime;
	char version[32];
	/* For the walker. examine fills in its layout. */
	struct raw_runtime raw;
	/*
	 * Native functions, as struct address_range at link time. Each call of an entry function
	 * runs the language frames from one RAW_ENTRY to the next; they are shown below it and
	 * below any loop functions that it calls. Both stay empty if frames are walked in place.
	 */
	GArray *entry_functions;
	GArray *loop_functions;
	/* [gc] is shown above a call of these. It stays empty if the walker pushes that mark. */
	GArray *collector_functions;
	/*
	 * An entry function that one of these calls is no new entry: it goes on with the frames
	 * that are there. Frames before any RAW_ENTRY are shown below the first of these.
	 */
	GArray *resuming_functions;
	/* Those of an application that the runtime is linked into. They are not the runtime's. */
	GArray *host_functions;
	/* The struct embedded_function of raw's embedded code, for a file that is stripped. */
	GArray *embedded_functions;
	/* By the file offset of its code, the name of a built-in whose symbol may lack that. */
	GHashTable *builtin_names;
};

/* The strings are the caller's to free. */
struct language_name {
	/* If it is left NULL, so are the other strings, and the frame is unnamed. */
	char *name;
	/* The source file as the runtime gives it, and its absolute path if that differs. */
	char *file;
	char *absolute_file;
	/* The name alone says too little. */
	bool needs_file;
	/* It has no source, and the runtime's own backtraces show it at its caller's line. */
	bool at_callers_line;
	/* The runtime made it for its own use, so it is shown as the runtime's native frames are.
	 */
	bool is_internal;
	/* Those backtraces also leave out the frames below it that have no source. */
	bool hides_callees;
	/*
	 * If not 0, its source is at this offset in the runtime's file, in characters of so many
	 * bytes. What the walker gave for lines then count those characters, from 1.
	 */
	u32 source_offset, source_width;
};

enum check_result {
	/* The process is still booting, or already gone. */
	CHECK_NOT_YET,
	CHECK_PASSED,
	CHECK_FAILED,
};

/* A file as one live process has it. Add bias to a link-time address. */
struct loaded_file {
	struct elf_file *elf;
	const struct process *process;
	u64 bias;
};

#define RUNTIME_NAME_ROW(KIND, prefix, name, ...)                                                  \
	G_GNUC_UNUSED static const char prefix##_name[] = name;

RUNTIMES(RUNTIME_NAME_ROW)

/* Each defines one as PREFIX_runtime. */
struct runtime {
	/* PREFIX_name, and what messages call it. */
	const char *name;
	const char *title;
	enum runtime_kind kind;
	/* A function that only this runtime defines. */
	const char *signature;
	/*
	 * These two are NULL unless it can be linked into an application. How the names of its
	 * public functions begin, ending in NULL; and how one of its messages begins, short of the
	 * end, so that the profiler does not take itself for the runtime.
	 */
	const char *const *function_prefixes;
	const char *message_start;
	/* A regular expression for the folders that libraries live in, which short paths leave out.
	 */
	const char *library_folders;
	/* Entry functions that call one another are as many entries, not the parts of one. */
	bool entry_calls_itself;
	/*
	 * NULL, or how the file name of a library begins that runs coroutines on the thread's own
	 * stack. What lies above the frame where it started one is not that coroutine's callers.
	 */
	const char *stack_switcher;

	/* NULL, or what it calls the lock that a thread must hold to run its code. */
	const char *gvl_name;
	/* NULL, or the paths where it may be, from the folder of a program that loads it late. */
	const char *const *paths_from_launcher;
	/* The functions that it makes for its own use are called like any other. */
	bool calls_internal_functions;
	const struct runtime_probes *probes;
	/* NULL if it cannot be read. */
	const struct runtime_heap *heap;
	/* NULL if it has none that can be read. */
	const struct runtime_tasks *tasks;

	/* Fills in the image. debug_file may be NULL. The error says why it cannot be walked. */
	bool (*examine)(struct runtime_image *image, struct elf_file *file,
			struct elf_file *debug_file, GError **error);
	/* NULL, or fills in those of raw and version that only a live process can tell. */
	enum check_result (*learn)(struct runtime_image *image, const struct loaded_file *loaded,
				   GError **error);
	/* Tries the layout on a live process, to which the host walk is bound. The error says what
	 * failed. */
	enum check_result (*check)(const struct runtime_image *image, struct walk *w,
				   GError **error);
	void (*name_frame)(const struct runtime_image *image, const struct raw_symbol *symbol,
			   struct language_name *out);

	/* NULL, or appends the u64 ids of the threads that no native thread is running. */
	void (*list_parked)(struct walk *w, GArray *threads);
	/* Walks one of them, and fills in the walk's wait. False if it has begun to run. */
	bool (*walk_parked)(struct walk *w, u64 thread);
	/* NULL, or whether this thread is the one that a wait's holder stands for. */
	bool (*holds)(struct walk *w, u64 thread, u64 holder);
	/* Spells the subject of a wait, if its walker gives any. The caller frees it. */
	char *(*name_subject)(const struct raw_symbol *subject);

	/*
	 * NULL, or gives a row of its table of offsets, for g_free, from a file's DWARF. It is NULL
	 * with no error for a file that does not hold this runtime. debug_file may be NULL.
	 */
	char *(*describe_layout)(struct elf_file *file, struct elf_file *debug_file,
				 GError **error);
};

/* In the order of the list, ending in NULL. */
extern const struct runtime *const runtimes[];

/* The kind is not RUNTIME_NONE. */
static inline const struct runtime *runtime_of_kind(enum runtime_kind kind)
{
	return runtimes[kind - 1];
}

/* NULL if the file holds no runtime. It may hold one and have no symbol of it. */
const struct runtime *runtime_recognise(struct elf_file *file);
struct runtime_image *runtime_examine(const struct runtime *runtime, struct elf_file *file,
				      struct elf_file *debug_file, GError **error);
void runtime_image_free(struct runtime_image *image);

bool runtime_find_global(struct elf_file *file, const char *name, struct global_variable *global,
			 GError **error);

/* A part of a symbol as a string, "" if it is absent. The caller frees it. */
char *symbol_part(const struct raw_symbol *symbol, unsigned part);

typedef struct runtime_image RuntimeImage;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RuntimeImage, runtime_image_free)
