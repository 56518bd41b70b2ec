/* Profiles that a test spells out, stack by stack. */
#pragma once

#include "support/made_profile.h"

/*
 * The event is cpu, at 100 Hz, or wall. Each line is "NAME/PID/TID;FRAME;...;FRAME VALUE", where
 * a blank and the thread's name may follow TID. A frame is one of:
 *   LANGUAGE|NAME|PATH|LINE  where a name that starts with & is built in, and with < needs its file
 *   native|NAME|FILE|PATH, or vm|NAME for the interpreter's own
 *   kernel|NAME
 *   [MARK]
 * Fields at the end may be left out. It starts at 1,700,000,000 s, and takes 10 s.
 */
struct profile *spelled_profile(const char *event, const char *lines);

/* The text with runs of blanks as one, and none at the start of a line. */
const char *squeezed(const char *text);
