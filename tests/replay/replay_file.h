/*
 * A replay on disk: one GVariant, compressed with xz, for all the runs of one build of a runtime.
 * It holds none of our own structures, so they can change. `xz -dc FILE | strings` shows its text.
 */
#pragma once

#include "base/failure.h"

/* An address or a file offset, and the bytes that begin there. Memory is in order. */
#define PIECES_TYPE "a(tay)"
/* Its base name, and the pieces of an ELF file that stands in for it. See record/stub_file.h. */
#define FILE_TYPE "(s" PIECES_TYPE ")"
/* Start, end, offset, whether it is executable, and its file, counted from 1, or 0. */
#define MAPPING_TYPE "(tttbu)"
/*
 * One place where a program was stopped: the name of the run, the runtime's own backtrace, struct
 * ptrace_registers, whether it is the main thread, the mappings, and the memory that was read.
 */
#define STOP_TYPE "(ssayba" MAPPING_TYPE PIECES_TYPE ")"
/* See code_facts.h. */
#define FACTS_TYPE "a{sat}"
#define REPLAY_TYPE "(a" FILE_TYPE FACTS_TYPE "a" STOP_TYPE ")"

enum replay_part {
	REPLAY_FILES,
	REPLAY_FACTS,
	REPLAY_STOPS,
};

/* For a build such as ruby-3.4. The caller frees it. */
char *replay_path(const char *build);
bool replay_save(const char *build, GVariant *replay, GError **error);
GVariant *replay_load(const char *build, GError **error);

void add_piece(GVariantBuilder *pieces, guint64 start, const void *bytes, size_t size);
