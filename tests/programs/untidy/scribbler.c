/*
 * For LD_PRELOAD into an interpreter. SIGUSR1 stops it where it is, for good: the handler says
 * "ready", and then spoils ever other words of its data while it uses the CPU.
 */
#include <pthread.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum {
	MAX_WORDS = 1 << 20,
	/* The kernel reads the thread's control block, and kills a thread that has spoiled it. */
	CONTROL_BLOCK_BYTES = 4096,
};

static struct {
	struct {
		uint64_t *address;
		uint64_t value;
	} words[MAX_WORDS];
	size_t count;
	uint64_t random;
	char line[4096];
} own = { .random = 1 };

static uint64_t next_random(void)
{
	own.random = own.random * 6364136223846793005ULL + 1442695040888963407ULL;
	return own.random >> 33;
}

static void note_words(uint64_t *word, const uint64_t *end)
{
	for (; word < end && own.count < MAX_WORDS; word++) {
		if ((uintptr_t)word - (uintptr_t)&own < sizeof(own) ||
		    (uintptr_t)word - pthread_self() < CONTROL_BLOCK_BYTES || !*word)
			continue;
		own.words[own.count].address = word;
		own.words[own.count++].value = *word;
	}
}

static void note_mappings(void)
{
	FILE *maps = fopen("/proc/self/maps", "re");
	void *start, *end;

	while (fgets(own.line, sizeof(own.line), maps))
		if (strstr(own.line, " rw-p ") && !strstr(own.line, "[stack]") &&
		    !strstr(own.line, "scribbler") && sscanf(own.line, "%p-%p", &start, &end) == 2)
			note_words(start, end);
}

static uint64_t nonsense(size_t index)
{
	switch (next_random() % 8) {
	case 0:
		return 0;
	case 1:
		return ~0ULL;
	case 2:
		return 0x7fffffff7fffffff; /* a huge length, whole or in halves */
	case 3:
		return next_random() << 16; /* a wild pointer */
	case 4:
		return own.words[next_random() % own.count].value;
	default:
		/* Perhaps the start of its own structure, which makes a cycle. */
		return (uintptr_t)(own.words[index].address - next_random() % 8);
	}
}

/* From the loop on it calls nothing, since the C library's data is spoiled too. */
static void scribble(__attribute__((unused)) int number)
{
	note_mappings();
	if (write(STDOUT_FILENO, "ready\n", strlen("ready\n")) < 0)
		return;
	for (;;) {
		size_t stride = 9 + next_random() % 120, first = next_random() % stride;

		for (size_t i = first; i < own.count; i += stride)
			*(volatile uint64_t *)own.words[i].address = nonsense(i);
		for (volatile int turn = 0; turn < 500000; turn++)
			;
		for (size_t i = first; i < own.count; i += stride)
			*(volatile uint64_t *)own.words[i].address = own.words[i].value;
	}
}

static __attribute__((constructor)) void install(void)
{
	struct sigaction action = { .sa_handler = scribble };

	sigfillset(&action.sa_mask);
	sigaction(SIGUSR1, &action, NULL);
}
