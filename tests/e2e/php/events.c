/* PHP under the other events and commands. */
#include <signal.h>

#include "support/events.h"
#include "support/runtime/php.h"

#define COLLECTS "%s -dmemory_limit=-1" PHP_PROGRAM("collects")

START_TEST(collections_agree_with_gc_status)
{
	struct recorded gc = record("-e gc -- " COLLECTS, php_in(PHP_PLAIN));
	const char *running = folded_view(&gc, "--value running_time");

	assert_php_collections(&gc);
	assert_ran_for(&gc, folded_sum(running, ";collect_by_hand;"),
		       printed_number(gc.run.out, 1));
}
END_TEST

START_TEST(the_collectors_time_is_marked)
{
	struct recorded cpu = record("-F 1999 --frames lang -- " COLLECTS, php_in(PHP_PLAIN));

	assert_share(folded_select(cpu.folded, ";collect_by_hand"), ";gc_collect_cycles;\\[gc\\]$",
		     0.9);
}
END_TEST

START_TEST(a_sleep_is_in_wall_time)
{
	struct recorded wall =
		record("-e wall --frames lang -- %s -r 'function nap() { usleep(300000); } nap();'",
		       php_in(PHP_PLAIN));

	ck_assert_int_ge(folded_sum(wall.folded, ";nap;usleep;\\[sleep\\]"), 290000);
}
END_TEST

START_TEST(dump_and_doctor_read_a_sleeping_process)
{
	struct child php = child_start("%s" PHP_PROGRAM("asleep"), php_in(php_mode_count() - 1));
	const char *dump;

	child_read_line(&php);
	do
		dump = run_ok(WHOLESTACK " dump --frames lang -p %d", php.pid).out;
	while (!strstr(dump, "fgets"));
	assert_matches(dump, "    fgets .*:12\\)\n    Shop.Cart::wait .*:12\\)\n.*{closure.*\n"
			     "    array_map .*\n    Shop.Cart::items .*:17\\)\n"
			     "    Shop.Cart::total .*:22\\)\n(.*\n){2,3}    {main} .*:27\\)$");
	assert_matches(run(WHOLESTACK " doctor -p %d", php.pid).out,
		       "ok +runtime +php [78]\\..*\n +ok +layout ");

	struct run heap = run(WHOLESTACK " heap -p %d", php.pid);

	ck_assert_int_eq(heap.status, 1);
	assert_contains(heap.err, "the heap of PHP cannot be read");
	child_finish(&php, SIGKILL);
}
END_TEST

START_TEST(other_events_refuse_with_an_alternative)
{
	static const char *const cases[][2] = { { "alloc", "USE_ZEND_ALLOC=0 and use -e malloc" },
						{ "calls", "use -e cpu" } };
	g_autofree char *arguments =
		g_strdup_printf("-e %s -- %s -r ''", cases[_i][0], php_in(PHP_PLAIN));

	assert_contains(refusal(1, arguments), cases[_i][1]);
}
END_TEST

START_TEST(memory_is_charged_to_the_function_that_takes_it)
{
	struct recorded growth = record(
		"-e %s -- env USE_ZEND_ALLOC=%d %s -r 'function plant($size) { for ($i = 0; $i < 200; "
		"$i++) $kept[] = str_repeat(\"x\", $size); return $kept; } $kept = plant(500000);'",
		_i ? "rss" : "malloc -i 1", _i, php_in(PHP_PLAIN));

	assert_near(folded_sum(folded_view(&growth, "--value bytes"), ";plant;str_repeat(;|$)"),
		    100e6, 0.1);
}
END_TEST

START_TEST(own_code_is_charged_with_its_libraries)
{
	run_ok("mkdir -p %s", scratch_path("vendor/acme/digest"));
	write_file(scratch_path("vendor/acme/digest/Digest.php"),
		   "<?php function digest($text) { for ($i = 0; $i < 100; $i++) md5($text); }");
	write_file(scratch_path("shop.php"),
		   "<?php require __DIR__ . '/vendor/acme/digest/Digest.php';\n"
		   "function sign() { digest(str_repeat('x', 1000000)); } sign();");

	struct recorded shop =
		record("-F 499 -- %s %s", php_in(PHP_PLAIN), scratch_path("shop.php"));

	assert_contains(folded_view(&shop, "--lines"), ";digest (acme/digest/Digest.php:1);md5 ");
	assert_share(folded_select(folded_view(&shop, "--own"), ";sign"), ";sign$", 1);
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_test(tests, collections_agree_with_gc_status);
	tcase_add_test(tests, the_collectors_time_is_marked);
	tcase_add_test(tests, a_sleep_is_in_wall_time);
	tcase_add_test(tests, dump_and_doctor_read_a_sleeping_process);
	tcase_add_loop_test(tests, other_events_refuse_with_an_alternative, 0, 2);
	tcase_add_loop_test(tests, memory_is_charged_to_the_function_that_takes_it, 0, 2);
	tcase_add_test(tests, own_code_is_charged_with_its_libraries);
}
