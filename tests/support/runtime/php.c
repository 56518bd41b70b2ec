#include "support/runtime/php.h"

#include "support/events.h"
#include "support/runtime/ruby.h"

/* It is also asked outside any test, where run cannot be used. */
int php_version(void)
{
	g_autofree char *command = g_strconcat(TEST_PHP, " -n -r 'echo PHP_VERSION_ID;'", NULL);
	g_autofree char *out = NULL;

	g_assert_true(g_spawn_command_line_sync(command, &out, NULL, NULL, NULL));
	return (int)strtol(out, NULL, 10);
}

int php_mode_count(void)
{
	return 1 + (php_version() < 80000 ? PHP_OPCACHE : PHP_TRACING_JIT);
}

const char *php_flags(enum php_mode mode)
{
	static const char *const names[] = { "plain", "opcache", "function", "tracing" };

	return run_ok("tests/programs/php/flags.sh %s %s", TEST_PHP, names[mode]).out;
}

const char *php_in(enum php_mode mode)
{
	g_autofree char *command = g_strconcat(TEST_PHP, " ", php_flags(mode), NULL);

	return g_intern_string(command);
}

static void assert_call_order(const struct recorded *places, enum php_mode mode)
{
	const char *all = folded_view(places, "--frames all");

	assert_matches(all, ";Shop\\\\Cart::total;usort;.*;zend_call_function;execute_ex;"
			    "(\\[jit\\];)?Shop\\\\Cart::{closure");
	assert_matches(all, ";zend_generator_resume[^;]*;([^;]*;)?execute_ex;(\\[jit\\];)?"
			    "Shop\\\\outermost;Shop\\\\middle;Shop\\\\innermost;here;");
	if (php_version() >= 80100)
		assert_matches(all,
			       "^php.*;__libc_start_main;.*;Fiber::start;.*make_fcontext;.*;"
			       "in_outer_fiber;Fiber::resume;.*make_fcontext;.*;in_inner_fiber;");
	ck_assert_int_eq(strstr(all, "[jit];") != NULL, mode >= PHP_FUNCTION_JIT);
}

void assert_php_places(const struct recorded *places, enum php_mode mode)
{
	const char *spinning = folded_select(places->folded, "^[^;]*;[^[].*;here [^;]*;spin ");
	/* The process, `here` with all below it, and the folders of each file are left out. */
	g_autofree char *ours = text_without(spinning, "^[^;\n]*;|;here .*|(?<= \\()[^();\n]*/");

	ck_assert_int_ge(strlen(places->run.out), 1200);
	assert_lines_within(ours, places->run.out, "recorded, but not debug_backtrace's");
	assert_lines_within(places->run.out, ours, "debug_backtrace's, but not recorded");
	assert_whole(places, 0.99);
	assert_call_order(places, mode);
}

void assert_php_collections(const struct recorded *gc)
{
	const char *counts = folded_view(gc, "--value collections");

	ck_assert_int_eq(folded_sum(counts, ";(make_cycles|collect_by_hand);"),
			 printed_number(gc->run.out, 0));
	ck_assert_int_eq(folded_sum(counts, ";collect_by_hand;gc_collect_cycles;.*\\[gc\\];"), 5);
	ck_assert_int_eq(folded_sum(counts, "\\[gc\\].*\\[gc\\]"), 0);
}
