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

char *text_without(const char *text, const char *pattern)
{
	g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_MULTILINE, 0, NULL);

	return g_regex_replace(regex, text, -1, 0, "", 0, NULL);
}

struct recorded record_ruby_places(const char *mode)
{
	return record("-F 999 --frames lang --lines -- %s %s " RUBY_PROGRAM("places"), TEST_RUBY,
		      mode);
}

void assert_ruby_places(struct recorded places)
{
	const char *spinning = folded_select(places.folded, "^[^;]*;[^[].*;Object#spin ");
	/* The process, `here` with all below it, and the folders of each file are left out. */
	g_autofree char *bare =
		text_without(spinning, "^[^;\n]*;|;Object#here .*|(?<= \\()[^();\n]*/");
	g_autofree char *ours =
		ruby_version() >= 304 ? g_strdup(bare) : text_without(bare, "\\b[A-Z][\\w:]*[#.]");

	assert_lines_within(ours, places.run.out, "recorded, but not Ruby's own");
	assert_lines_within(places.run.out, ours, "Ruby's own, but not recorded");
}

#define REDMINE_PORT "39417"
#define REDMINE_PAGE "http://127.0.0.1:" REDMINE_PORT "/issues"

struct child redmine_start(void)
{
	return redmine_start_from("config.ru");
}

struct child redmine_start_from(const char *rackup_file)
{
	struct child puma = child_start("tests/bench/redmine.sh " REDMINE_PORT " %s", rackup_file);

	while (!strstr(child_read_line(&puma), "Listening on"))
		;
	run_ok("curl --silent --fail --noproxy '*' " REDMINE_PAGE);
	return puma;
}

struct child redmine_load(void)
{
	return child_start("wrk --threads 1 --connections 4 --duration 4m " REDMINE_PAGE);
}
