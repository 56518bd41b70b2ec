/* The system calls that the agent makes, against those that its systemd unit allows. */
#include "support/agent/periods.h"
#include "support/receiver.h"
#include "support/recorded.h"

/* A name on each line, with systemd's groups spelled out. */
static const char *allowed_calls(void)
{
	return run_ok("spell() { for name; do case $name in "
		      "@*) spell $(systemd-analyze syscall-filter $name | sed '1d; /#/d');; *) echo $name;; esac; done; }; "
		      "spell $(sed -n 's/^SystemCallFilter=//p' packaging/wholestack.service.in)")
		.out;
}

static const char *const events[] = {
	"-e cpu -e wall -e rss -e page-faults -e tracepoint:sched:sched_process_exec",
	"-e gc -e alloc -e malloc -e calls -e usdt:ruby:raise -e uprobe:libc.so.6:getppid",
};

START_TEST(the_unit_allows_what_every_event_needs)
{
	struct receiver server = receiver_start(NULL);
	struct child ruby =
		child_start("/usr/bin/ruby -e 'puts; $stdout.flush; loop { GC.start; sleep 0.1 }'");

	child_read_line(&ruby);
	run_ok("strace -f -c -U name -o %s " WHOLESTACK
	       " agent %s -p %d -d 500ms --metrics 127.0.0.1:0 --dir %s --otlp %s",
	       scratch_path("calls"), events[_i], ruby.pid, PERIODS, server.url);

	const char *made =
		run_ok("grep -oE '^\\w+' %s | grep -vxE 'syscall|total'", scratch_path("calls"))
			.out;

	assert_contains(made, "fsopen\n");
	assert_lines_within(made, allowed_calls(), "the unit forbids");
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_loop_test(tests, the_unit_allows_what_every_event_needs, 0, G_N_ELEMENTS(events));
}
