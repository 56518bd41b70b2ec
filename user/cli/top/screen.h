/* The terminal of the live view: the only code that knows curses. */
#pragma once

#include "cli/top/tables.h"

/* Keys that are no character. */
enum top_key {
	TOP_NO_KEY = 0x110000,
	TOP_UP,
	TOP_DOWN,
	TOP_PAGE_UP,
	TOP_PAGE_DOWN,
	TOP_ENTER,
	TOP_ESCAPE,
	TOP_BACKSPACE,
};

bool top_screen_open(GError **error);
void top_screen_close(void);

/* A character or an enum top_key. It does not wait. */
gunichar top_screen_key(void);
/* The number of functions that fit below this many tasks. */
guint top_screen_function_rows(const struct top_tables *tables);
/* A notice, unless NULL, takes the place of the list of keys. */
void top_screen_draw(const struct top_tables *tables, const struct top_choices *choices,
		     const char *notice);
