/* Probes on puma in cluster mode, with fibers, beside a Ruby that shares its library. */
#include "support/events.h"

enum {
	REQUESTS = 30
};

/* A breakpoint gives a process its own copy of that page of code. */
static int64_t changed_code_kb(int pid)
{
	return printed_number(run_ok("awk '/ r-xp .*libruby/ { code = 1 } /^Anonymous/ && code "
				     "{ sum += $2; code = 0 } END { print sum }' /proc/%d/smaps",
				     pid)
				      .out,
			      0);
}

static const char *await_line(struct child *puma, const char *text)
{
	for (;;) {
		const char *line = child_read_line(puma);

		if (strstr(line, text))
			return strstr(line, text) + strlen(text);
	}
}

/* "Worker 0 (PID: 4312) booted" */
static int await_worker(struct child *puma)
{
	return (int)printed_number(await_line(puma, "(PID: "), 0);
}

/* Gives the pids that answered, one a line. */
static const char *make_requests(int port)
{
	return run_ok("ruby -rnet/http -e '%d.times { print Net::HTTP.get(\"127.0.0.1\", \"/\", %d) }'",
		      REQUESTS, port)
		.out;
}

static void assert_counted(const char *folded, const char *answers, int worker)
{
	g_autofree char *own =
		g_strdup_printf("/%d;.*;Array#each;.*refuse;.*\\[KeyError\\]$", worker);
	g_auto(GStrv) pids = g_strsplit(answers, "\n", 0);
	int answered = 0;

	for (char **pid = pids; *pid; pid++)
		answered += strtol(*pid, NULL, 10) == worker;
	ck_assert_int_eq(folded_sum(folded, own), answered);
}

START_TEST(workers_are_counted_and_a_bystander_is_untouched)
{
	struct child bystander =
		child_start("ruby -e 'puts; $stdout.flush; gets; "
			    "begin; raise; rescue; puts; $stdout.flush; end; gets'");
	struct child puma = child_start(
		"puma -w 2 -t 2:2 -b tcp://127.0.0.1:0 tests/programs/ruby/fibers.ru 2>&1");
	int port = (int)printed_number(await_line(&puma, "http://127.0.0.1:"), 0);
	int first = await_worker(&puma), second = await_worker(&puma);

	child_read_line(&bystander);

	struct recorder recorder =
		recorder_start("-e usdt:ruby:raise --arg 1:str --pids -p %d", puma.pid);
	const char *before = make_requests(port);

	/* Only a worker that is forked during the recording is left to answer. */
	kill(first, SIGKILL);
	kill(second, SIGKILL);

	int third = await_worker(&puma), fourth = await_worker(&puma);
	const char *after = make_requests(port);

	fputs("\n", bystander.in);
	fflush(bystander.in);
	child_read_line(&bystander);
	ck_assert_int_gt(changed_code_kb(third), 0);
	ck_assert_int_eq(changed_code_kb(bystander.pid), 0);

	struct recorded raises = recorder_finish(&recorder, SIGINT);

	ck_assert_int_eq(folded_sum(raises.folded, "refuse;.*\\[KeyError\\]$"), 2 * REQUESTS);
	assert_counted(raises.folded, before, first);
	assert_counted(raises.folded, before, second);
	assert_counted(raises.folded, after, third);
	assert_counted(raises.folded, after, fourth);
	assert_whole(&raises, 1);
	make_requests(port);
	ck_assert_int_eq(child_finish(&puma, SIGINT), 0);
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_test(tests, workers_are_counted_and_a_bystander_is_untouched);
}
