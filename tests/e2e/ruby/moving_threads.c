/* A dump during which one M:N thread is parked and another woken. Before 3.3 they stay native. */
#include <fcntl.h>
#include <signal.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "support/runtime/ruby.h"

enum {
	FIRST_WITH_M_N = 303
};

struct relay {
	struct child ruby;
	const char *fifo;
	/* The addresses of two threads that are older, and so are read ahead of the runners. */
	const char *bystanders[2];
};

static struct relay start_relay(void)
{
	struct relay relay = { .fifo = scratch_path("baton") };

	ck_assert_int_eq(mkfifo(relay.fifo, 0600), 0);
	relay.ruby = child_start(
		"env RUBY_MN_THREADS=1 %s --disable-gems tests/programs/dump/relay.rb %s",
		TEST_RUBY, relay.fifo);
	relay.bystanders[0] = child_read_line(&relay.ruby);
	relay.bystanders[1] = child_read_line(&relay.ruby);
	child_read_line(&relay.ruby);
	return relay;
}

static void change_places(struct relay *relay)
{
	close(open(relay->fifo, O_WRONLY));
	child_read_line(&relay->ruby);
}

/* The runners change places at that visit to the bystanders. False if there were not so many. */
static bool dump_across_a_change(struct relay *relay, const char *preload, int visit,
				 const char **dump)
{
	struct child dumper = child_start(
		"env LD_PRELOAD=%s STOP_ADDRESS=%s NEXT_ADDRESS=%s STOP_VISIT=%d " WHOLESTACK
		" dump --frames lang -p %d >%s",
		preload, relay->bystanders[0], relay->bystanders[1], visit, relay->ruby.pid,
		scratch_path("dump"));
	siginfo_t event;

	ck_assert_int_eq(waitid(P_PID, dumper.pid, &event, WSTOPPED | WEXITED | WNOWAIT), 0);
	if (event.si_code == CLD_STOPPED)
		change_places(relay);
	ck_assert_int_eq(child_finish(&dumper, SIGCONT), 0);
	*dump = read_file(scratch_path("dump"));
	return event.si_code == CLD_STOPPED;
}

static void assert_once(const char *dump, const char *frame, int visit)
{
	const char *first = strstr(dump, frame);

	ck_assert_msg(first, "at visit %d, no %s in: %s", visit, frame, dump);
	ck_assert_msg(!strstr(first + 1, frame), "at visit %d, %s twice in: %s", visit, frame,
		      dump);
}

START_TEST(each_thread_is_dumped_once_whenever_they_change_places)
{
	const char *preload = scratch_path("stop_at_read.so"), *dump;
	bool parks = ruby_version() >= FIRST_WITH_M_N;
	struct relay relay = start_relay();
	int changes = 0;

	run_ok("gcc -O2 -shared -fPIC -o %s tests/programs/dump/stop_at_read.c", preload);
	while (dump_across_a_change(&relay, preload, changes + 1, &dump)) {
		changes++;
		assert_once(dump, "    Object#first_runner ", changes);
		assert_once(dump, "    Object#second_runner ", changes);
		ck_assert_msg(!!strstr(dump, "parked thread") == parks, "%s", dump);
	}
	/* A parked thread is at least listed and walked. */
	ck_assert_int_ge(changes, parks ? 2 : 1);
	ck_assert_int_eq(child_finish(&relay.ruby, 0), 0);
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_test(tests, each_thread_is_dumped_once_whenever_they_change_places);
}
