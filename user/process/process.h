/* A look into another process: its mappings as they were, its memory as it is, and its files. */
#pragma once

#include "base/failure.h"
#include "base/ranges.h"

struct process_mapping {
	struct address_range range;
	u64 offset;
	bool executable;
	bool is_readable, is_shared;
	/* It is writable, and not shared. */
	bool is_private_data;
	/* 0 for anonymous memory, and for generated code wherever it is kept. */
	u64 inode;
	u64 device;
	/* As the process sees it, or a name such as [vdso], or "". */
	const char *path;
	/* The id that the walkers know the file by. catalog_scan fills it in for code. */
	u64 file;
};

struct process;

/*
 * With the mappings, this is all that a host walk reads: unwind rules, runtime layouts and native
 * names come from the files. process_open reads /proc; a test can put a recording in its place.
 */
struct process_source {
	/* As process_read, process_open_mapped_file and process_open_root. The last may be NULL. */
	bool (*read)(const struct process *process, u64 address, void *buffer, size_t size);
	int (*open_mapped_file)(const struct process *process,
				const struct process_mapping *mapping);
	int (*open_root)(const struct process *process);
};

struct process {
	/* The thread that it was opened through, which need not be the main one: that may be gone.
	 */
	u32 tid;
	GArray *mappings; /* sorted struct process_mapping */
	const struct process_source *source;
	/* For a source that was given to process_new. */
	void *context;
	/* For /proc. */
	int memory;
	char *maps_text;
	_Atomic unsigned references;
};

/* It takes a reference to the mappings. Their paths and the context must outlive it. */
struct process *process_new(u32 tid, GArray *mappings, const struct process_source *source,
			    void *context);
/* One that has no mappings, and of which nothing can be read. */
struct process *process_new_ended(u32 tid);
struct process *process_open(u32 tid, GError **error);
/* If the main thread has exited, the process can be read only through another. */
struct process *process_open_any_thread(u32 pid);
/* Takes another reference. Once its mappings have their ids, threads may share it. */
struct process *process_acquire(struct process *process);
void process_release(struct process *process);

/* Of one that was opened: it has exited, or run another program. */
bool process_has_ended(const struct process *process);

/* All or nothing. It fails for good once the process has exited or run another program. */
bool process_read(const struct process *process, u64 address, void *buffer, size_t size);
/* Little-endian, of 1 to 8 bytes; or 0 if it cannot be read. */
u64 process_read_number(const struct process *process, u64 address, u32 bytes);

enum {
	MAPPING_LINK_BYTES = 64
};

/* The path in /proc that leads to the mapped file, for as long as it is mapped. */
void process_mapping_link(const struct process *process, const struct process_mapping *mapping,
			  char link[MAPPING_LINK_BYTES]);
/* The mapped file itself, though deleted, replaced or in another mount namespace; or -1. */
int process_open_mapped_file(const struct process *process, const struct process_mapping *mapping);
/* A handle on its root folder, or -1. */
int process_open_root(const struct process *process);

typedef struct process Process;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Process, process_release)
