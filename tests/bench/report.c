/* The time and memory of report on a million stacks, and the time that the page takes to open. */
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "support/browser.h"
#include "support/made_profile.h"

enum {
	STACKS = 1000000,
	MAX_SECONDS = 5,
	MAX_MEGABYTES = 500,
	/* For ten times the stacks. Caches hold less of the larger profile. */
	MAX_GROWTH = 15,
	OPENINGS = 7,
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

static double milliseconds_to_draw(const char *url)
{
	browser_open("about:blank");
	browser_open(url);
	return g_ascii_strtod(browser_eval("new Promise(done => requestAnimationFrame("
					   "() => setTimeout(() => done(performance.now()))))"),
			      NULL);
}

/* The first openings share the machine with the browser's own start. */
START_TEST(the_page_opens_100000_stacks_within_a_second)
{
	g_autofree char *url =
		g_filename_to_uri(made_file(made_large_profile(100000), "large.html"), NULL, NULL);
	int quick = 0;

	printf("The page of 100,000 stacks is drawn after, in ms:");
	for (int i = 0; i < OPENINGS; i++) {
		double milliseconds = milliseconds_to_draw(url);

		assert_contains(browser_text("#rows"), "Shop::Layer");
		printf(" %.0f", milliseconds);
		quick += milliseconds < 1000;
	}
	browser_close();
	printf("\n");
	fflush(stdout);
	ck_assert_msg(quick > OPENINGS / 2, "the median is above a second");
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_loop_test(tests, a_million_stacks_go_into_any_format, 0, 2);
	tcase_add_test(tests, the_page_opens_100000_stacks_within_a_second);
}
