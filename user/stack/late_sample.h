/* An unfinished sample, with the pieces that it took along. Threads may share a complete one. */
#pragma once

#include "base/ranges.h"
#include "raw_piece.h"

/* The bytes of a piece. Samples share those that the kernel sent only once. */
struct piece_bytes;

struct sample_piece {
	struct address_range range;
	/* For a mapping. */
	u64 offset, file;
	/* NULL for a mapping that came with no path. */
	struct piece_bytes *bytes;
};

struct late_sample {
	struct raw_stack *stack;
	/* Sorted struct sample_piece. The mappings are those of code, and may be only some, or
	 * none. */
	GArray *pages, *mappings;
	/* The memory that it takes, beyond what earlier samples do. */
	size_t bytes;
	_Atomic unsigned references;
};

/* One with no pieces. It copies these bytes of the stack. */
struct late_sample *late_sample_new(const struct raw_stack *stack, size_t bytes);
struct late_sample *late_sample_acquire(struct late_sample *sample);
void late_sample_release(struct late_sample *sample);

/* From its copy of memory. All or nothing. */
bool late_sample_read(const struct late_sample *sample, u64 address, void *to, size_t bytes);
/* From the top of its process's mounts, or NULL. The caller frees it. */
char *mapping_piece_path(const struct sample_piece *mapping);

/* Puts samples together from their records. One serves one thread. */
struct sample_joiner;

struct sample_joiner *sample_joiner_new(void);
void sample_joiner_free(struct sample_joiner *joiner);
/* Takes a piece, or the RECORD_UNFINISHED after them, for which it gives the sample. */
struct late_sample *sample_joiner_add(struct sample_joiner *joiner, const void *record,
				      size_t size);

typedef struct late_sample LateSample;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LateSample, late_sample_release)
