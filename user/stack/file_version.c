#include "stack/file_version.h"

#include <elfutils/libdwelf.h>
#include <libdeflate.h>
#include <linux/magic.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "base/files.h"
#include "raw_stack.h"

enum {
	/* A larger file with no build id goes by its times alone. */
	MAX_SUMMED_BYTES = 256 << 20,
};

u64 file_stamp(int fd)
{
	struct stat status;

	if (fstat(fd, &status))
		return 0;
	return hash_mix(
		hash_mix(hash_mix(status.st_size, status.st_ctim.tv_sec), status.st_ctim.tv_nsec),
		status.st_mtim.tv_nsec);
}

/* With the symbols' names, which a linker leaves out of it. 0 if the file has no build id. */
static u64 hash_build_id(const struct elf_file *elf)
{
	const void *id = NULL;
	ssize_t bytes = elf ? dwelf_elf_gnu_build_id(elf_file_handle(elf), &id) : 0;
	GElf_Shdr header;
	const Elf_Data *names = bytes > 0 ? elf_file_section(elf, ".strtab", &header) : NULL;
	u64 hash = names && names->d_buf ? libdeflate_crc32(0, names->d_buf, names->d_size) : 0;

	for (ssize_t i = 0; i < bytes; i++)
		hash = hash_mix(hash, ((const u8 *)id)[i]);
	return hash;
}

static u64 fingerprint_of(int fd, const struct elf_file *elf)
{
	u64 build_id = hash_build_id(elf);
	struct stat status;

	if (fstat(fd, &status) || (!build_id && status.st_size > MAX_SUMMED_BYTES))
		return 0;
	return hash_mix(hash_mix(build_id, build_id ? 0 : file_checksum(fd, status.st_size)),
			status.st_size);
}

void file_version_read(struct file_version *version, int fd, const struct elf_file *elf)
{
	u64 fingerprint = fingerprint_of(fd, elf);

	if (file_stamp(fd) == version->stamp)
		version->fingerprint = fingerprint;
}

bool file_version_holds(struct file_version *version, int fd)
{
	u64 stamp = file_stamp(fd);

	if (stamp == version->stamp)
		return true;

	g_autoptr(ElfFile) elf = version->fingerprint ? elf_file_open(fd, NULL) : NULL;

	if (!elf || fingerprint_of(fd, elf) != version->fingerprint)
		return false;
	version->stamp = stamp;
	return true;
}

bool may_be_copied_up(int fd)
{
	struct statfs system;

	return fstatfs(fd, &system) == 0 && system.f_type == OVERLAYFS_SUPER_MAGIC;
}

static bool has_same_bytes(int fd, const struct process *process,
			   const struct process_mapping *mapping, u64 bytes)
{
	u8 own[PAGE_BYTES], mapped[PAGE_BYTES];

	for (u64 at = 0; at < bytes; at += PAGE_BYTES) {
		ssize_t count = pread(fd, own, PAGE_BYTES, (off_t)(mapping->offset + at));

		if (count <= 0 ||
		    !process_read(process, mapping->range.start + at, mapped, count) ||
		    memcmp(own, mapped, count) != 0)
			return false;
	}
	return true;
}

/* The first page has the build id, and spares the target the paging in of all its code. */
bool file_matches_mapping(int fd, const struct process *process,
			  const struct process_mapping *mapping)
{
	const struct process_mapping *all = (const struct process_mapping *)process->mappings->data;
	const struct process_mapping *first = mapping;

	while (first > all && first->offset && first[-1].inode == mapping->inode)
		first--;

	g_autoptr(ElfFile) elf = first->offset ? NULL : elf_file_open(fd, NULL);

	if (hash_build_id(elf))
		return has_same_bytes(fd, process, first, PAGE_BYTES);
	return has_same_bytes(fd, process, mapping, mapping->range.end - mapping->range.start);
}
