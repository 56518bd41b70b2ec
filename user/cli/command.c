#include "cli/command.h"

#include <stdio.h>

#include "base/printable.h"

void say(const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	g_autofree char *message = g_strdup_vprintf(format, arguments);
	va_end(arguments);

	g_autofree char *line = printable(message);

	fprintf(stderr, "wholestack: %s\n", line);
}

void add_failure(GError **error, GError *next)
{
	if (!next)
		return;
	if (*error) {
		if (!g_str_equal((*error)->message, next->message))
			say("%s", (*error)->message);
		next->domain = (*error)->domain;
		next->code = (*error)->code;
		g_error_free(*error);
	}
	*error = next;
}
