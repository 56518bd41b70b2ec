/* The host build of the Python walker, on a process that is asleep while its memory is spoiled. */
#include <fcntl.h>
#include <pthread.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "runtime/python/python.h"
#include "support/runtime/python.h"
#include "walk/runtimes.h"

static struct child python;
static struct walk *w;
static int memory;

static bool is_reading(void)
{
	g_autofree char *path = g_strdup_printf("/proc/%d/syscall", python.pid);

	return g_str_has_prefix(read_file(path), G_STRINGIFY(SYS_read) " 0x0 ");
}

static void start(void)
{
	python = child_start("/usr/bin/python3 -B " PYTHON_PROGRAM("asleep.py"));

	u64 thread = strtoull(child_read_line(&python), NULL, 10);
	g_autofree char *path = g_strdup_printf("/proc/%d/mem", python.pid);

	while (!is_reading())
		g_usleep(1000);
	w = walk_python(python.pid);
	/* It has the same C library as this test. */
	w->stack.registers.thread_pointer =
		thread + (u64)__builtin_thread_pointer() - pthread_self();
	memory = open(path, O_RDWR | O_CLOEXEC);
}

static void poke(u64 address, u64 value)
{
	ck_assert_int_eq(pwrite(memory, &value, sizeof(value), (off_t)address), sizeof(value));
}

static enum walk_end walk(void)
{
	w->frame_count = 0;
	for (int i = 0; i < WINDOWS; i++)
		w->windows[i].address = ~0ULL;
	return python_walk(w);
}

/* Sets the state's frame and code to the leaf's, and gives that frame's address. */
static u64 find_leaf(void)
{
	ck_assert_int_eq(walk(), END_WHOLE);

	u64 leaf = python_state(w)->threads[0].newest_frame;

	ck_assert(python_read_frame(w, leaf) && python_read_code(w, python_state(w)->frame.code));
	return leaf;
}

START_TEST(a_sleeping_thread_has_its_frames)
{
	start();
	ck_assert_int_eq(walk(), END_WHOLE);
	ck_assert_int_eq(w->frame_count, 3);
	ck_assert_int_eq(w->frames[0].position, 8);
	ck_assert_int_eq(w->frames[1].position, 13);
	ck_assert_int_eq(w->frames[2].position, 16);
	w->stack.registers.thread_pointer += PAGE_BYTES;
	ck_assert_int_eq(walk(), END_NO_THREAD_STATE);
}
END_TEST

START_TEST(a_cycle_of_threads_or_interpreters_ends)
{
	start();

	u64 interpreter = python_newest_interpreter(w);
	u64 head = read_u64(w, interpreter + python_at(w)->interpreter_threads);

	poke(interpreter + python_at(w)->interpreter_next, interpreter);
	walk();
	ck_assert_int_le(w->frame_count, 3 * PYTHON_MAX_STATES);
	poke(head + python_at(w)->thread_next, head);
	ck_assert_int_eq(walk(), END_NO_THREAD_STATE);
}
END_TEST

START_TEST(a_cycle_of_frames_with_a_huge_table_ends_within_its_budget)
{
	start();

	u64 leaf = find_leaf();
	const struct python_offsets *at = python_at(w);

	/* Of three frames, since a walk looks for the line of each only once. */
	for (u64 frame = leaf, left = 3; left--;) {
		u64 caller = left ? read_u64(w, frame + at->frame_previous) : leaf;

		ck_assert(python_read_frame(w, frame) &&
			  python_read_code(w, python_state(w)->frame.code));
		poke(python_state(w)->code.lines + at->bytes_length, 1 << 29);
		poke(frame + at->frame_position, python_state(w)->frame.code + (1ULL << 40));
		poke(frame + at->frame_previous, caller);
		frame = caller;
	}
	ck_assert_int_eq(walk(), END_TRUNCATED);
	ck_assert_int_eq(w->frame_count, MAX_LANGUAGE_FRAMES);
	ck_assert_int_lt(python_state(w)->table_budget, PYTHON_MAX_TABLE_BYTES);
	ck_assert_int_eq(w->frames[0].position, 0);
}
END_TEST

/* The callers' frames must come out as they were, or the walk must say that it failed. */
START_TEST(random_words_in_the_code_leave_other_frames_alone)
{
	start();
	find_leaf();

	const struct python_code *code = &python_state(w)->code;
	const u64 objects[] = { python_state(w)->frame.code, code->name, code->lines };
	const struct raw_frame root = w->frames[2];
	g_autoptr(GRand) random = g_rand_new_with_seed(1);

	for (int turn = 0; turn < 3000; turn++) {
		u64 address =
			objects[turn % 3] + 8 * g_rand_int_range(random, 0, turn % 3 ? 7 : 18);
		u64 kept = read_u64(w, address);
		u64 noise = (u64)g_rand_int(random) << 32 | g_rand_int(random);

		poke(address, kept ^ noise >> g_rand_int_range(random, 0, 64));
		if (walk() != END_BAD_LANGUAGE_FRAME) {
			ck_assert_int_eq(w->frame_count, 3);
			ck_assert_mem_eq(&w->frames[2], &root, sizeof(root));
		}
		poke(address, kept);
	}
}
END_TEST

START_TEST(names_become_utf8)
{
	static const struct {
		size_t width;
		const void *characters;
		size_t count;
		const char *expected;
	} cases[] = {
		{ 1, "gr\xf6\xdf", 4, "größ" },
		{ 2, u"цена", 4, "цена" },
		{ 4, U"𠮷田", 2, "𠮷田" },
		{ 1, "a\0b", 3, "a�b" },
		/* Bytes that os.fsdecode escaped, a lone surrogate, and no code point at all. */
		{ 2, u"\xdcc3\xdca9\xd800", 3, "é�" },
		{ 4, U"\x7fffffff", 1, "�" },
	};
	static struct raw_symbol symbol;
	struct language_name name = { 0 };

	symbol.flags = cases[_i].width;
	symbol.parts[PYTHON_NAME].bytes = cases[_i].width * cases[_i].count;
	memcpy(symbol.text, cases[_i].characters, symbol.parts[PYTHON_NAME].bytes);
	python_name_frame(NULL, &symbol, &name);
	ck_assert_str_eq(name.name, cases[_i].expected);
	g_free(name.name);
	g_free(name.file);
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_test(tests, a_sleeping_thread_has_its_frames);
	tcase_add_test(tests, a_cycle_of_threads_or_interpreters_ends);
	tcase_add_test(tests, a_cycle_of_frames_with_a_huge_table_ends_within_its_budget);
	tcase_add_test(tests, random_words_in_the_code_leave_other_frames_alone);
	tcase_add_loop_test(tests, names_become_utf8, 0, 6);
}
