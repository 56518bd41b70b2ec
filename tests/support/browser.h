/* Drives headless Chromium over its DevTools pipe, with real mouse and key events. */
#pragma once

#include "support/run.h"

/* In the window, in CSS pixels. */
struct point {
	double x, y;
};

/*
 * The program's tests use one browser, which none of them closes. Each starts with a light, empty
 * window of 1280 by 800, and fails if anything is written to the console.
 */
void browser_share(TCase *tests);

/* Starts the test's browser if need be, opens the URL, and waits until it has loaded. */
void browser_open(const char *url);
void browser_reload(void);
void browser_close(void);

void browser_resize(int width, int height);
/* The system's colour scheme: "light" or "dark". */
void browser_prefer(const char *scheme);

/* The value of a JavaScript expression, as text. The test fails once any script has thrown. */
const char *browser_eval(const char *format, ...) G_GNUC_PRINTF(1, 2);
/* Until the expression is true. */
void browser_wait(const char *format, ...) G_GNUC_PRINTF(1, 2);
/* Until what is due has been drawn, along with what that drawing set off. */
void browser_settle(void);
/* The rendered text of the first element that the selector finds. */
const char *browser_text(const char *selector);
const char *browser_clipboard(void);
/* The CPU time that the page's main thread has used since the page was opened. */
double browser_busy_ms(void);

/*
 * Scrolls to the first shown element that has the selector and holds the text. Gives the point at a
 * fraction of its width, and this many pixels below its top.
 */
struct point browser_locate(const char *selector, const char *text, double across, int down);
void browser_point(struct point point);
/* Between equal points it is a click. */
void browser_drag(struct point from, struct point to);
void browser_click(const char *selector, const char *text);

/* A key as KeyboardEvent.key names it, perhaps after "Shift+". */
void browser_press(const char *key);
void browser_type(const char *text);
/* Enters any text at once. */
void browser_paste(const char *text);
