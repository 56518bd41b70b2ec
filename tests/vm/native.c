/* Go, and code that has no unwind information. */
#include "support/native/go_places.h"
#include "support/native/stepper.h"
#include "support/recorded.h"

#define TABLELESS BUILT_PROGRAM("native/tableless")
#define LIBRARIES BUILT_PROGRAM("native/libraries")

#define TO_COMPARE "large;growing;([^;]*(sort|libc)[^;]*;)+compare"

START_TEST(each_instruction_without_a_table_has_the_callers_that_called_it)
{
	struct stepped stepped = step_through(TABLELESS " 0");

	assert_every_step_whole(stepped);
	ck_assert_int_gt(folded_sum(stepped.whole_stacks, TO_COMPARE ";in_vdso;[^;]*;"), 20);
}
END_TEST

/* How many ticks an emulated timer misses goes by the machine's speed, so those do not count. */
static const char *whole_stacks_of(const struct recorded *recorded, const char *program)
{
	const char *folded = folded_select(recorded->folded, program);

	assert_share(folded, "^(?!.*\\[(unwind failed|truncated|unknown))", 0.99);
	return folded;
}

static void assert_tableless_callers(const struct recorded *recorded)
{
	const char *own = whole_stacks_of(recorded, "^tableless;");
	const char *libraries = whole_stacks_of(recorded, "^libraries;");

	assert_share(folded_select(own, ";(leaf|compare|in_vdso)(;|$)"),
		     "^tableless;_start;[^[]*;main;by_table;(leaf|" TO_COMPARE ")(;|$)", 0.99);
	assert_some(own, ";in_vdso;[^;]*clock_gettime;");
	assert_some(libraries, ";main;.*;__gmpn_");
	assert_some(libraries, ";main;.*;libjpeg");
}

/* Go's own backtrace leaves out C, the way there and back, and its wrappers. */
#define HIDDEN_BY_GO                                                                               \
	"enter_c|backInGo|crosscall2|_cgo\\w+|"                                                    \
	"runtime.(asmcgocall|cgocallbackg|runOpenDeferFrame|deferCallSave)"

static const char *pattern_of(const char *backtrace)
{
	g_autofree char *escaped = g_regex_escape_string(backtrace, -1);
	g_autoptr(GString) pattern = g_string_new(escaped);

	g_string_replace(pattern, "systemstack_switch", "asmcgocall", 0);
	g_string_replace(pattern, ";", ";((" HIDDEN_BY_GO ");)*", 0);
	g_string_prepend(pattern, "^switches;");
	return g_intern_string(g_string_append(pattern, "main.burn$")->str);
}

static void assert_go_callers(const struct recorded *recorded)
{
	const char *folded = plain_names(whole_stacks_of(recorded, "^switches;"));
	const char *burning = folded_select(folded, ";main.burn$");
	g_auto(GStrv) backtraces = g_strsplit(recorded->run.out, "\n", 0);
	double share = 0;

	ck_assert_uint_eq(g_strv_length(backtraces), 3 + 1);
	for (int i = 0; i < 3; i++) {
		assert_some(burning, pattern_of(backtraces[i]));
		share += folded_share(burning, pattern_of(backtraces[i]));
	}
	ck_assert_msg(share >= 0.99, "%s%.6000s", recorded->run.out, burning);
}

/* One recording serves for all, since its start takes as long as the rest. */
START_TEST(samples_are_whole_and_have_the_programs_own_callers)
{
	g_autoptr(GString) script =
		g_string_new(TABLELESS " 0.7 && for work in gmp jpeg sha512; do " LIBRARIES
				       " $work 0.4; done && " PURE_GO " traced 0.7 && " PURE_GO
				       " traced_fault 0.7 && " GO_WITH_C " traced_callback 0.7");

	add_go_places(script, PURE_GO, places_in_runtime, 0.1);
	add_go_places(script, GO_WITH_C, places_in_c, 0.1);

	struct recorded recorded = record("-F 299 -- sh -c '%s'", script->str);

	ck_assert_int_eq(recorded_losses(&recorded), 0);
	assert_tableless_callers(&recorded);
	assert_go_callers(&recorded);
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_test(tests, each_instruction_without_a_table_has_the_callers_that_called_it);
	tcase_add_test(tests, samples_are_whole_and_have_the_programs_own_callers);
}
