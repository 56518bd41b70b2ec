/* PHP's real workloads: how many stacks are whole, and what a sample takes. */
#include <signal.h>

#include "support/bench.h"
#include "support/events.h"
#include "support/runtime/php.h"

#define PORT "39418"
#define SITE "http://127.0.0.1:" PORT
#define FETCH "curl --silent --fail --noproxy '*' "

static void print_result(const char *workload, const struct recorded *recorded)
{
	print_quality(workload, recorded);
	printf("  %.1f us of BPF for a sample\n  %s", bpf_us_per_sample(recorded),
	       recorded->run.err);
	g_debug("%.20000s",
		folded_select(recorded->folded, "\\[(unwind failed|truncated|unnamed)"));
}

/* Each worker is replaced after 50 requests, and opcache is reset after each 300. */
START_TEST(wordpress_under_php_fpm)
{
	static const char *const jits[] = { "disable", "function", "tracing" };
	struct child servers = child_start(
		"unshare --pid --fork --kill-child tests/bench/wordpress.sh " PORT " $(dirname %s) "
		"-dopcache.jit_buffer_size=64M -dopcache.jit=%s -dopcache.file_update_protection=0",
		scratch_path("site"), jits[_i]);

	child_read_line(&servers);
	time_bpf_programs();

	struct recorder recorder = recorder_start(
		"-F 499 --requests -p $(pgrep --ns $(pgrep -P %d) --oldest php-fpm)", servers.pid);

	for (int round = 0; round < 2; round++)
		run_ok(FETCH "--parallel --parallel-max 4 '" SITE
			     "/{,archives/1,feed,wp-json/wp/v2/posts}"
			     "?visit=[1-75]' && " FETCH SITE "/reset.php");

	struct recorded serving = recorder_finish(&recorder, SIGINT);
	g_autofree char *name = g_strconcat("WordPress, opcache.jit=", jits[_i], NULL);

	child_finish(&servers, SIGKILL);
	print_result(name, &serving);
	puts(folded_view(&serving, "-f requests"));
}
END_TEST

START_TEST(composer_makes_a_class_map)
{
	run_ok("scripts/need-packages.sh wordpress");
	write_file(
		scratch_path("composer.json"),
		"{ \"autoload\": { \"classmap\": [\"/usr/share/php\", \"/usr/share/wordpress\"] } }");
	g_setenv("COMPOSER_DISABLE_NETWORK", "1", TRUE);
	g_setenv("COMPOSER_HOME", scratch_path("home"), TRUE);
	time_bpf_programs();

	struct recorded composer =
		record("-F 999 -- php8.2 /usr/bin/composer -nq -d $(dirname %s) dump-autoload -o",
		       scratch_path("composer.json"));

	print_result("composer", &composer);
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_loop_test(tests, wordpress_under_php_fpm, 0, 3);
	tcase_add_test(tests, composer_makes_a_class_map);
}
