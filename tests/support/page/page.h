/* The html format in a browser, used as a person would use it. */
#pragma once

#include "support/browser.h"
#include "support/made_profile.h"

/* A sample of the process "app". */
struct sketch {
	/* Names and numbers the thread. */
	unsigned tid;
	/*
	 * Frames with semicolons, root first: NAME@PATH:LINE is a Ruby method, NAME@@PATH:LINE one
	 * with no first line, as when it is built in, [NAME] a mark, and any other is native.
	 */
	const char *stack;
	int64_t value;
};

/* A cpu profile of these, which end with one that has no stack. */
struct profile *sketched_profile(const struct sketch *sketches);

/* The URL of a page that `wholestack report` or `diff` writes with these arguments. */
const char *page_from(const char *format, ...) G_GNUC_PRINTF(1, 2);
/* The same for a profile, which it frees. */
const char *page_of(struct profile *profile, const char *options);
/* Opens the page of made_shop_profile. */
void page_open_shop(const char *event);

/* A frame is at a fraction of the graph's width, in a level that counts from 0 at the top. */
struct point page_frame(double across, int level);
void page_click_frame(double across, int level);
/* Points at it, and gives the tooltip on one line; "" where there is no frame. */
const char *page_tip(double across, int level);
/* As "RED,GREEN,BLUE,ALPHA". */
const char *page_colour(double across, int level);

/* Replaces the query, and gives what the page says of its matches. */
const char *page_search(const char *query);
/* A closed menu picks the entry that starts with what is typed. */
void page_choose(const char *id, const char *start);
/* A line for each shown element that has the selector: its text, with single spaces. */
const char *page_lines(const char *selector);
/* Those of the table's rows. */
const char *page_rows(void);

#define assert_lacks(text, part)                                                                   \
	ck_assert_msg(!strstr(text, part), "'%s' is in: %.2000s", part, text)
