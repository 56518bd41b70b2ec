/* The time and memory of report on a JVM's dump of five million objects. */
#include <sys/resource.h>
#include <sys/wait.h>

#include "support/bench.h"
#include "support/runtime/java.h"

enum {
	OBJECTS = 5000000,
	MAX_SECONDS = 5,
	MAX_BYTES_EACH = 100,
};

START_TEST(five_million_objects_are_read_quickly)
{
	/* Each link has an array. */
	struct child jvm =
		child_start("%s Holders %d", java_command(TEST_JAVA, "-Xmx512m"), OBJECTS / 2);
	const char *dump = scratch_path("heap.hprof");
	double seconds[ROUNDS], bytes[ROUNDS];

	child_read_line(&jvm);
	run_ok(WHOLESTACK " heap --pause -p %d --keep-dump %s", jvm.pid, dump);
	child_finish(&jvm, 0);
	for (int round = 0; round < ROUNDS; round++) {
		struct child report = child_start(WHOLESTACK " report %s -o /dev/null", dump);
		struct rusage usage;
		int status;

		wait4(report.pid, &status, 0, &usage);
		ck_assert_int_eq(status, 0);
		seconds[round] = (double)(usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) +
				 (double)(usage.ru_utime.tv_usec + usage.ru_stime.tv_usec) / 1e6;
		bytes[round] = (double)usage.ru_maxrss * 1024 / OBJECTS;
	}
	ck_assert_double_lt(print_figure("CPU time for a JVM's dump", seconds, ROUNDS, "s"),
			    MAX_SECONDS);
	ck_assert_double_lt(print_figure("Memory for each of its objects", bytes, ROUNDS, "B"),
			    MAX_BYTES_EACH);
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_test(tests, five_million_objects_are_read_quickly);
}
