#include "base/memory_room.h"

#include <glib.h>
#include <malloc.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/files.h"

enum {
	LARGE_BYTES = 8 << 20
};

/* From a line such as "MemTotal:   123 kB". */
static uint64_t bytes_after(const char *text, const char *key)
{
	return proc_number(text, key, 0) << 10;
}

bool memory_has_room(uint64_t bytes)
{
	g_autofree char *text = NULL;

	return !g_file_get_contents("/proc/meminfo", &text, NULL, NULL) ||
	       bytes + bytes_after(text, "MemTotal") / 20 <= bytes_after(text, "MemAvailable");
}

uint64_t anonymous_memory_of(uint32_t tid)
{
	g_autofree char *text = proc_status(tid);

	return bytes_after(text, "RssAnon") + bytes_after(text, "VmSwap");
}

void volunteer_for_oom_killer(void)
{
	FILE *score = fopen("/proc/self/oom_score_adj", "we");

	if (score) {
		fputs("1000", score);
		fclose(score);
	}
}

/* All of the block's pages, since realloc cannot move a mapping that advice has split. */
void *in_huge_pages(void *block)
{
	size_t before = (uintptr_t)block % getpagesize(), size = malloc_usable_size(block);

	if (size >= LARGE_BYTES)
		madvise((char *)block - before, before + size, MADV_HUGEPAGE);
	return block;
}
