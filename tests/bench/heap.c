/* The time and memory of a snapshot of five million objects, and how long --pause stops them. */
#include <sys/resource.h>
#include <sys/wait.h>

#include "base/memory_room.h"
#include "support/bench.h"

enum {
	OBJECTS = 5000000,
	MAX_SECONDS = 5,
	MAX_BYTES_EACH = 100,
	/* For ten times the objects. */
	MAX_GROWTH = 13,
};

struct cost {
	double seconds, bytes;
};

static struct cost snapshot(int pid, const char *options, int objects)
{
	gint64 start = g_get_monotonic_time();
	struct child heap = child_start(WHOLESTACK " heap -p %d %s --value objects -o %s", pid,
					options, scratch_path("heap.folded"));
	struct rusage usage;
	int status;

	wait4(heap.pid, &status, 0, &usage);
	ck_assert_int_eq(status, 0);

	struct cost cost = { (double)(g_get_monotonic_time() - start) / 1e6,
			     (double)usage.ru_maxrss * 1024 };

	assert_between(folded_sum(read_file(scratch_path("heap.folded")), "(?i)kept"), objects - 5,
		       objects + 5, "");
	return cost;
}

static double stood_still(struct child *target)
{
	fputs("\n", target->in);
	fflush(target->in);
	return g_ascii_strtod(child_read_line(target), NULL);
}

/* The medians of the time, of the bytes for each object, and of the pause for each gigabyte. */
static void measure(const char *command, int objects, double medians[3])
{
	struct child target = child_start("%s %d", command, objects);
	double seconds[ROUNDS], bytes[ROUNDS], pauses[ROUNDS];

	child_read_line(&target);

	double gigabytes = (double)anonymous_memory_of(target.pid) / 1e9;

	for (int i = 0; i < ROUNDS; i++) {
		struct cost cost = snapshot(target.pid, "", objects);

		seconds[i] = cost.seconds;
		bytes[i] = cost.bytes / objects;
		stood_still(&target);
		snapshot(target.pid, "--pause", objects);
		pauses[i] = stood_still(&target) / gigabytes;
	}
	printf("%s %d: %.2f GB\n", command, objects, gigabytes);
	medians[0] = print_figure("  A snapshot", seconds, ROUNDS, "s");
	medians[1] = print_figure("  Peak memory", bytes, ROUNDS, "bytes an object");
	medians[2] = print_figure("  The pause", pauses, ROUNDS, "s a gigabyte");
}

START_TEST(five_million_objects_take_seconds)
{
	const char *interpreters[] = { TEST_RUBY, TEST_PYTHON, TEST_PERL };
	g_autofree char *command =
		g_strdup_printf("%s tests/programs/heap/many.%s", interpreters[_i],
				(const char *[]){ "rb", "py", "pl" }[_i]);
	double tenth[3], all[3];

	measure(command, OBJECTS / 10, tenth);
	measure(command, OBJECTS, all);
	fflush(stdout);
	ck_assert(all[0] < MAX_SECONDS && all[0] < MAX_GROWTH * tenth[0] &&
		  all[1] < MAX_BYTES_EACH && all[2] < 1);
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_loop_test(tests, five_million_objects_take_seconds, 0, 3);
}
