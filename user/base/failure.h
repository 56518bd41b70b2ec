/* The GError domain of every wholestack error. A message names what failed, on what, and the
 * remedy. */
#pragma once

#include <glib.h>
#include <stdbool.h>

#define WHOLESTACK_ERROR g_quark_from_static_string("wholestack")

/* The codes are the command's exit statuses. */
enum error_code {
	ERROR_FAILED = 1,
	ERROR_USAGE = 2,
};

/* Each sets the error and is false, so that a function can `return failed(error, ...)`. */
#define failed(error, ...) (g_set_error(error, WHOLESTACK_ERROR, ERROR_FAILED, __VA_ARGS__), false)
#define misused(error, ...) (g_set_error(error, WHOLESTACK_ERROR, ERROR_USAGE, __VA_ARGS__), false)
