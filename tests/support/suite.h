/* Each test file is a program of its own: it defines add_tests, and suite.c has its main. */
#pragma once

#include <check.h>
#include <glib.h>
#include <stdbool.h>
#include <string.h>

/* Tests start in the top of the checkout. BUILD_DIR comes from the Makefile. */
#define WHOLESTACK BUILD_DIR "/wholestack"
#define BUILT_PROGRAM(name) BUILD_DIR "/tests/programs/" name

void add_tests(TCase *tests);

/* Each test counts as a case of its own, so that CK_RUN_CASE=NAME runs that one alone. */
void add_test_turns(TCase *tests, const TTest *test, int start, int end);
#undef tcase_add_test
#undef tcase_add_loop_test
#define tcase_add_test(tests, test) add_test_turns(tests, test, 0, 1)
#define tcase_add_loop_test add_test_turns

/* A path in an empty folder that belongs to the running test, and is removed after it. */
const char *scratch_path(const char *name);

#define assert_between(value, least, most, context)                                                \
	do {                                                                                       \
		double found = (double)(value), low = (double)(least), high = (double)(most);      \
		ck_assert_msg(found >= low && found <= high,                                       \
			      "%s is %.0f, not %.0f to %.0f: %.3000s", #value, found, low, high,   \
			      context);                                                            \
	} while (0)
#define assert_contains(text, part)                                                                \
	ck_assert_msg(strstr(text, part), "no '%s' in: %.2000s", part, text)
#define assert_matches(text, pattern)                                                              \
	do {                                                                                       \
		const char *matched_text = (text);                                                 \
		ck_assert_msg(g_regex_match_simple(pattern, matched_text, G_REGEX_MULTILINE, 0),   \
			      "no /%s/ in: %.2000s", pattern, matched_text);                       \
	} while (0)
