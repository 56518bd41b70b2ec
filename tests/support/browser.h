/* Drives headless Chromium over its DevTools pipe, with real mouse and key events. */
#pragma once

#include "support/run.h"

/* Starts the test's browser if need be, opens the URL, and waits until it has loaded. */
void browser_open(const char *url);
void browser_close(void);

/* The value of a JavaScript expression, as text. The test fails once any script has thrown. */
const char *browser_eval(const char *format, ...) G_GNUC_PRINTF(1, 2);
/* The rendered text of the first element that the selector finds. */
const char *browser_text(const char *selector);

/* Clicks at a fraction of the element's width, and this many pixels below its top. */
void browser_click(const char *selector, double across, int down);
/* A key as KeyboardEvent.key names it. */
void browser_press(const char *key);
void browser_type(const char *text);
