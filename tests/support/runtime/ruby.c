#include "support/runtime/ruby.h"

int ruby_version(void)
{
	const char *text = run_ok("%s --disable-gems -e 'print RUBY_VERSION'", TEST_RUBY).out;
	char *minor;
	int major = (int)strtol(text, &minor, 10);

	return 100 * major + (int)strtol(minor + 1, NULL, 10);
}

const char *const *ruby_modes(void)
{
	static const char *const jits[] = { "--yjit", "--zjit" };
	static const char *modes[G_N_ELEMENTS(jits) + 2] = { "" };
	size_t count = 1;

	for (size_t i = 0; i < G_N_ELEMENTS(jits); i++)
		if (strstr(run("%s %s -v", TEST_RUBY, jits[i]).out, "JIT"))
			modes[count++] = jits[i];
	return modes;
}

const char *ruby_library(void)
{
	return run_ok("%s -e 'print File.read(\"/proc/self/maps\")[%%r{/.*/libruby.*}]'", TEST_RUBY)
		.out;
}

#define REDMINE_PORT "39417"
#define REDMINE_PAGE "http://127.0.0.1:" REDMINE_PORT "/issues"

struct child redmine_start(void)
{
	struct child puma = child_start("tests/bench/redmine.sh " REDMINE_PORT);

	while (!strstr(child_read_line(&puma), "Listening on"))
		;
	run_ok("curl --silent --fail --noproxy '*' " REDMINE_PAGE);
	return puma;
}

struct child redmine_load(void)
{
	return child_start("wrk --threads 1 --connections 4 --duration 4m " REDMINE_PAGE);
}
