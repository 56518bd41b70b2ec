/* What the targets that spoil the memory of real interpreters share. */
#pragma once

#include "fuzz.h"

#include <signal.h>
#include <sys/prctl.h>

#include "types.h"

#define ASLEEP "tests/programs/untidy/"
/* Each prints a line, and then reads its input. */
#define SLEEPING_RUBY "/usr/bin/ruby --disable-gems " ASLEEP "asleep.rb"
#define SLEEPING_PERL "/usr/bin/perl " ASLEEP "asleep.pl"
#define SLEEPING_PYTHON "/usr/bin/python3 -B tests/programs/python/asleep.py"

enum change_kind {
	SET,
	ADD,
	FLIP_BIT,
	POINT_AT_READ,
	SET_HALF,
	MAKE_UNREADABLE,
	CHANGE_KINDS,
};

/* What becomes of a word. The addresses are those of some reads. */
static inline u64 changed_word(u32 kind, u64 value, u64 old, const u64 *addresses, u32 count)
{
	switch (kind % CHANGE_KINDS) {
	case ADD:
		return old + (s16)value;
	case FLIP_BIT:
		return old ^ 1ULL << value % 64;
	case POINT_AT_READ:
		return addresses[value % count] + 8 * (s8)(value >> 16);
	case SET_HALF:
		return old >> 32 << 32 | (u32)value;
	default:
		return value;
	}
}

static inline void die_with_fuzzer(G_GNUC_UNUSED gpointer data)
{
	prctl(PR_SET_PDEATHSIG, SIGKILL);
}

/* Gives its pid once it has printed something. Its input stays open. */
static inline int start_sleeper(const char *command)
{
	g_auto(GStrv) argv = g_strsplit(command, " ", 0);
	int pid, in, out;
	char byte;

	g_assert_true(g_spawn_async_with_pipes(NULL, argv, NULL, G_SPAWN_DO_NOT_REAP_CHILD,
					       die_with_fuzzer, NULL, &pid, &in, &out, NULL, NULL));
	g_assert_cmpint(read(out, &byte, 1), ==, 1);
	return pid;
}
