/*
 * Whether an open file still holds what it held. cp and its kin write over a file in place, which a
 * descriptor does not outlast; touch, chmod and rm change its times and nothing else.
 */
#pragma once

#include "elf/elf_file.h"
#include "process/process.h"

struct file_version {
	/* Of its size and times, when it was last seen to be the same. */
	_Atomic u64 stamp;
	/* Of its content; 0 until that has been read. */
	_Atomic u64 fingerprint;
};

u64 file_stamp(int fd);
/* From now on it is known by its content. It stays unknown if it has changed since the stamp. */
void file_version_read(struct file_version *version, int fd, const struct elf_file *elf);
bool file_version_holds(struct file_version *version, int fd);

/* On overlayfs, a change to a file makes a copy, and its mappings keep the original. */
bool may_be_copied_up(int fd);
/* The file has what the process has in that mapping of code. */
bool file_matches_mapping(int fd, const struct process *process,
			  const struct process_mapping *mapping);
