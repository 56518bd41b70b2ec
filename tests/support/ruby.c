#include "support/ruby.h"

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
