#include "support/runtime/scribble.h"

#include <fcntl.h>
#include <signal.h>
#include <unistd.h>

#include "process/process.h"

/* The addresses, as u64, of the words of its anonymous memory that are not 0. */
static GArray *words_in_use(const struct process *process)
{
	GArray *addresses = g_array_new(FALSE, FALSE, sizeof(u64));
	g_autofree char *path = g_strdup_printf("/proc/%u/pagemap", process->tid);
	int pagemap = open(path, O_RDONLY);
	u64 words[512], entry;

	for (guint i = 0; i < process->mappings->len; i++) {
		const struct process_mapping *mapping =
			&g_array_index(process->mappings, struct process_mapping, i);

		for (u64 at = mapping->range.start;
		     mapping->is_private_data && !mapping->inode && at < mapping->range.end;
		     at += sizeof(words)) {
			if (pread(pagemap, &entry, sizeof(entry),
				  (off_t)(at / sizeof(words) * sizeof(entry))) <= 0 ||
			    !(entry >> 63) || !process_read(process, at, words, sizeof(words)))
				continue;
			for (u64 word = 0; word < G_N_ELEMENTS(words); word++)
				if (words[word])
					g_array_append_vals(addresses, &(u64){ at + word * 8 }, 1);
		}
	}
	close(pagemap);
	return addresses;
}

static u64 any_of(GRand *random, const GArray *addresses)
{
	return g_array_index(addresses, u64, g_rand_int_range(random, 0, (gint32)addresses->len));
}

/* A word from elsewhere, noise, a small number, a pointer to itself, one bit flipped, and extremes.
 */
static bool scribble(int memory, GRand *random, const GArray *addresses)
{
	u64 address = any_of(random, addresses), word = 0;
	int kind = g_rand_int_range(random, 0, 8);

	if (pread(memory, &word, 8, (off_t)(kind ? address : any_of(random, addresses))) != 8)
		return false;

	u64 choices[] = { word,
			  (u64)g_rand_int(random) << 32 | g_rand_int(random),
			  g_rand_int(random) >> g_rand_int_range(random, 0, 32),
			  address,
			  word ^ UINT64_C(1) << g_rand_int_range(random, 0, 64),
			  word + 8,
			  0,
			  ~0ULL };

	return pwrite(memory, &choices[kind], 8, (off_t)address) == 8;
}

void assert_heap_reads_when_scribbled(struct child *target, guint32 seed)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(seed);
	g_autoptr(Process) process = process_open(target->pid, NULL);
	g_autoptr(GArray) addresses = words_in_use(process);
	g_autofree char *path = g_strdup_printf("/proc/%d/mem", target->pid);
	int memory = open(path, O_RDWR);

	kill(target->pid, SIGSTOP);
	for (int words = 100; words <= 51200; words *= 8) {
		int written = 0;

		while (written < words && scribble(memory, random, addresses))
			written++;
		ck_assert_int_eq(written, words);

		struct run heap = run(WHOLESTACK " heap -p %d", target->pid);

		ck_assert_msg(heap.status <= 1, "%d: %s", heap.status, heap.err);
		assert_contains(heap.status ? heap.err : heap.out,
				heap.status ? "cannot read the heap of process" : ";[live ");
	}
	close(memory);
	child_finish(target, SIGKILL);
}
