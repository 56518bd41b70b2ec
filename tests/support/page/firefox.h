/* Drives headless Firefox over Marionette, its own protocol for WebDriver's commands. */
#pragma once

#include "support/run.h"

void firefox_start(void);
/* The test fails if a page has written anything to the console. */
void firefox_finish(void);

/* Waits until it has loaded. */
void firefox_open(const char *url);
void firefox_back(void);
/* The value of a JavaScript expression, as text. */
const char *firefox_eval(const char *expression);
/* Clicks the middle of the first element that the selector finds. */
void firefox_click(const char *selector);
void firefox_type(const char *text);
