#include "support/runtime/host.h"

static const char *record_crunching(const char *program)
{
	const char *crunching = folded_select(record("-F 499 -- %s", program).folded, ";crunch$");

	/* 100, less four standard deviations. */
	ck_assert_int_ge(folded_sum(crunching, ""), 60);
	return crunching;
}

void assert_host_program(const char *runtime, const char *build, const char *language_frames)
{
	const char *program = scratch_path("app"), *stripped = scratch_path("bare");
	g_autofree char *stack =
		g_strdup_printf(";main;serve;%s;([^;]*;)*callback;crunch$", language_frames);
	g_autofree char *warning = g_strdup_printf(
		"warning: the %s in .*/bare is profiled as native code: .* -rdynamic", runtime);

	run_ok("%s -o %s && strip -o %s %s", build, program, stripped, program);
	assert_share(record_crunching(program), stack, 1);
	assert_matches(record("-- %s", stripped).run.err, warning);
}
