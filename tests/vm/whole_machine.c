/* Runs in the guest, where every process is ours. */
#include "support/recorded.h"

START_TEST(records_the_whole_guest)
{
	struct child ruby = child_start("ruby tests/programs/ruby/busy.rb");
	struct child dd = child_start("dd if=/dev/urandom of=/dev/null bs=1M");

	child_read_line(&ruby);

	struct recorded all = record("-d 5");

	child_finish(&ruby, SIGKILL);
	child_finish(&dd, SIGKILL);
	assert_whole(&all, 0.95);
	assert_share(folded_select(all.folded, "^ruby;"),
		     ";Kernel#loop;block in <main>.*;Busy#work", 0.9);
	assert_share(folded_select(all.folded, "^dd;"), ";read;.*;vfs_read_\\[k\\]", 0.8);
}
END_TEST

START_TEST(counts_a_usdt_probe)
{
	struct recorded raises = record("-e usdt:ruby:raise -- ruby --disable-gems "
					"tests/programs/ruby/raises.rb");

	ck_assert_int_eq(folded_sum(raises.folded, ";Object#seldom;"), 300);
	ck_assert_int_eq(folded_sum(raises.folded, ";Object#often;"), 700);
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_test(tests, records_the_whole_guest);
	tcase_add_test(tests, counts_a_usdt_probe);
}
