/* The agent under the real systemd, with all of its unit's restrictions. */
#include "support/recorded.h"

START_TEST(the_service_gives_whole_stacks)
{
	const char *journal = run_ok("tests/programs/service.sh " WHOLESTACK).out;

	assert_contains(journal, " delivered, 0 refused, 0 given up");

	const char *ruby =
		run_ok(WHOLESTACK " report /var/lib/wholestack --label process=ruby").out;

	assert_share(ruby, "^ruby;_start;[^[]*;Kernel#loop;block in <main>.*;Busy#work", 0.9);
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_test(tests, the_service_gives_whole_stacks);
}
