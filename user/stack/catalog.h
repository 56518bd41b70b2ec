/*
 * Everything that is known about the files of code that targets run, kept once per file. Files are
 * held open, and stay until they are removed. It is the one structure that threads share: a field
 * of a file is set once, before any other thread can see it, or is atomic, or is the catalog's own.
 */
#pragma once

#include "base/thread.h"
#include "process/process.h"
#include "runtime/runtime.h"
#include "stack/file_version.h"

struct catalog;

struct code_file {
	u64 id;
	int fd;
	/* As the first process that mapped it saw them. */
	char *path;
	char *name;

	/* NULL, or why its frames have offsets for names. Read it with catalog_warning. */
	const char *_Atomic flaw;

	/* Set by catalog_examine. A runtime with no image cannot be walked: see catalog_problem.
	 */
	int debug_fd, shared_dwarf_fd;
	const struct runtime *runtime;
	struct runtime_image *image;
	/* Set by catalog_set_verdict. A pass, by any process, is final. */
	_Atomic enum check_result verdict;

	/* The catalog's own. */
	int root;
	GArray *table;
	char *problem;
	_Atomic bool examined, compiled;
	pthread_mutex_t examining, compiling, learning;
	bool learned;
	/* By the address that a process has the file at: what came of learning from it. */
	GHashTable *lessons;
	GArray *own_layouts;
	struct file_info info;
	/* When it was last looked up, by the clock of catalog_idle_files. */
	gint64 last_use;
	/* The link in /proc of the last mapping of it that was seen. */
	char last_mapping[MAPPING_LINK_BYTES];
	/* Of fd and debug_fd. */
	struct file_version version, debug_version;
	u64 inode;
	/* The ids that it got when its times changed. */
	GPtrArray *aliases;
};

/* How the catalog reaches the kernel's copy of what it knows. */
struct catalog_hooks {
	void *context;
	/* The id that the walkers compute for this file, or NO_FILE. */
	u64 (*identify)(void *context, int fd);
	bool (*publish_runtime)(void *context, u64 file, const struct raw_runtime *runtime);
	bool (*publish_table)(void *context, u64 file, const GArray *nodes);
	void (*publish_info)(void *context, u64 file, const struct file_info *info);
	/* Undoes the three above. */
	void (*withdraw)(void *context, u64 file);
	/* The id that they compute at an address of that thread. May be NULL. */
	u64 (*identify_mapping)(void *context, u32 tid, u64 address);
};

struct catalog *catalog_new(const struct catalog_hooks *hooks);
void catalog_free(struct catalog *catalog);

/* Opens the files of the process's code and fills in its mappings' ids. Quick: it parses none. */
void catalog_scan(struct catalog *catalog, struct process *process);
/* The same, but quick about the files that an earlier scan of that process found, if any. */
void catalog_scan_again(struct catalog *catalog, struct process *process,
			const struct process *earlier);
/* The same for a file that the profiler itself can see. NULL if it cannot be opened. */
struct code_file *catalog_add_path(struct catalog *catalog, const char *path);
/* Adds the file of this id, if that is what the profiler finds at the path. */
void catalog_add_if_at(struct catalog *catalog, u64 id, const char *path);
struct code_file *catalog_find(struct catalog *catalog, u64 id);
/* All the files, in a new array. */
GPtrArray *catalog_files(struct catalog *catalog);

struct catalog_counts {
	u32 files;
	/* Times that a file was left out, for want of descriptors or past MAX_FILES. */
	u32 refused_files;
	/* Unwind tables that the kernel had no room for. */
	u32 refused_tables;
};

struct catalog_counts catalog_counts(struct catalog *catalog);

/*
 * Sets the catalog's clock, and gives the files that have not been of use for long, or that
 * nobody maps any more and are not among the most recent of those.
 */
GPtrArray *catalog_idle_files(struct catalog *catalog, gint64 now);
/* Takes the file from the kernel: later samples that meet it find it unknown. */
void catalog_withdraw(struct catalog *catalog, const struct code_file *file);
/* Frees it, so no other thread may be using the catalog. */
void catalog_remove(struct catalog *catalog, struct code_file *file);
/* A copy of the file's problem, or NULL. */
char *catalog_problem(struct catalog *catalog, const struct code_file *file);
/* A copy of the version of its runtime, which has an image; "" if that is not yet known. */
char *code_file_version(struct code_file *file);
/* A sentence about its problem or its flaw, or NULL. The caller frees it. */
char *catalog_warning(struct catalog *catalog, const struct code_file *file);
/* False, with the flaw set, if it or its debug file has other content than when it was opened. */
bool code_file_is_intact(struct code_file *file);

/* Each of these does its work once, and waits if another thread is doing it. */

/* Looks for a debug file and a runtime. */
void catalog_examine(struct catalog *catalog, struct code_file *file);
/* Examines the file and compiles its unwind table: struct unwind_node. */
const GArray *catalog_compile(struct catalog *catalog, struct code_file *file);

/* The examined file's runtime, for a walk of a process that maps its offset 0 at this address. */
struct raw_runtime catalog_load_runtime(struct catalog *catalog, struct code_file *file,
					const struct process *process, u64 origin);

/* The process that has the file at this address described a runtime that cannot be walked. */
bool code_file_refuses(struct code_file *file, u64 origin);

void catalog_set_verdict(struct catalog *catalog, struct code_file *file, enum check_result verdict,
			 const char *problem);

/* The file's runtime, unless it cannot be walked or failed its check. */
static inline const struct runtime_image *code_file_trusted_image(const struct code_file *file)
{
	return file && file->verdict != CHECK_FAILED ? file->image : NULL;
}

typedef struct catalog Catalog;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Catalog, catalog_free)
