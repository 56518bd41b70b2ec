/*
 * What an unfinished sample takes along, so that it can be finished when its thread has moved on
 * or its process has ended. Each piece is a record, and goes ahead of the sample's own.
 */
#pragma once

#include "raw_stack.h"

enum {
	/* Both sides remember the bytes that were last sent for each place. */
	PAGE_PLACES = 1024,
	PATH_PLACES = 256,
	PIECE_PLACES = PAGE_PLACES + PATH_PLACES,
	/* The kernel does not count on a place that has gone unused for so long. */
	PLACE_LIFE_NS = 2000000000,
};

/* The record ends before the bytes if its place has them already, or if none are needed. */
struct raw_piece {
	/* RECORD_PAGE or RECORD_CODE_MAPPING. */
	u32 type;
	u32 place;
	/* The id and the stopped_ns of its sample. */
	u64 sample;
	u64 stopped_ns;
	/* A page's hash, or a mapping's file. */
	u64 content;
	u64 start;
	u64 end;
	/* In the file. */
	u64 offset;
	/* The page, or the names in the file's path, from its own to the top, each with its NUL. */
	union {
		char bytes[PAGE_BYTES];
		u64 words[PAGE_BYTES / 8];
	};
};

enum {
	PIECE_HEAD_BYTES = offsetof(struct raw_piece, bytes)
};
