/* The time and memory of report on a million stacks. */
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "support/made_profile.h"
#include "support/run.h"

enum {
	STACKS = 1000000,
	MAX_SECONDS = 5,
	MAX_MEGABYTES = 500,
	/* For ten times the stacks. Caches hold less of the larger profile. */
	MAX_GROWTH = 15,
};

struct cost {
	double seconds, megabytes;
};

static const char *const formats[] = {
	"folded",
	"pprof",
	"html",
	"speedscope",
	"stackprof",
	"nytprof",
	"hprof",
	"callgrind",
	"top",
	"summary",
	"top --own",
	"tree",
	"callers --function Layer3",
	"source --function Layer3",
};

/* CPU time, since report has one thread and the machine may be busy. */
static struct cost measure(const char *input, const char *format)
{
	struct child child = child_start(WHOLESTACK " report %s -f %s -o /dev/null", input, format);
	struct rusage usage;
	int status;

	wait4(child.pid, &status, 0, &usage);
	ck_assert_int_eq(status, 0);
	return (struct cost){ (double)(usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) +
				      (double)(usage.ru_utime.tv_usec + usage.ru_stime.tv_usec) /
					      1e6,
			      (double)usage.ru_maxrss * 1024 / 1e6 };
}

/* In a process of its own, or its memory would count as that of every later child. */
static const char *make_input(unsigned stacks, const char *name)
{
	const char *path = scratch_path(name);
	int pid = check_fork();

	if (!pid) {
		made_file(made_large_profile(stacks), name);
		_exit(0);
	}
	waitpid(pid, NULL, 0);
	return path;
}

START_TEST(a_million_stacks_go_into_any_format)
{
	const char *small = make_input(STACKS / 10, _i ? "small.folded" : "small.pb.gz");
	const char *large = make_input(STACKS, _i ? "large.folded" : "large.pb.gz");
	bool fits = true;

	printf("From %s: 100,000 stacks, 1,000,000 stacks\n", _i ? "folded" : "pprof");
	for (size_t i = 0; i < G_N_ELEMENTS(formats); i++) {
		if (_i && g_str_has_prefix(formats[i], "source"))
			continue;

		struct cost tenth = measure(small, formats[i]), all = measure(large, formats[i]);

		printf("%-26s %5.2f s %4.0f MB  %5.2f s %4.0f MB  %4.1f times\n", formats[i],
		       tenth.seconds, tenth.megabytes, all.seconds, all.megabytes,
		       all.seconds / tenth.seconds);
		fits &= all.seconds <= MAX_SECONDS && all.megabytes <= MAX_MEGABYTES &&
			all.seconds <= MAX_GROWTH * tenth.seconds;
	}
	fflush(stdout);
	ck_assert(fits);
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_loop_test(tests, a_million_stacks_go_into_any_format, 0, 2);
}
