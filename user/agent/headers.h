/*
 * The headers of a server's requests, from the command line, a file and the environment. Of the
 * last two, a header is left out if one of its name was added before. No message shows their
 * values.
 */
#pragma once

#include "base/failure.h"

struct headers;

/* Each line is NAME: VALUE, and each array ends with NULL. */
struct headers *headers_new(const char *const *lines);
void headers_free(struct headers *headers);

/* The lines may be NULL. */
bool headers_add_lines(struct headers *headers, char *const *lines, GError **error);
/* It has a line for each, and is read again for each list. */
bool headers_add_file(struct headers *headers, const char *path, GError **error);
/* As split_pairs takes them. */
bool headers_add_pairs(struct headers *headers, const char *variable, const char *text,
		       GError **error);

/* The lines for the next request. They last until the next list. */
GPtrArray *headers_list(struct headers *headers);
/* Takes the secrets out of a text. */
void headers_hide(const struct headers *headers, GString *text);

/*
 * Splits a variable's KEY=VALUE,KEY=VALUE, which is percent-encoded and may be NULL. Gives keys and
 * values in turn, for g_strfreev.
 */
char **split_pairs(const char *variable, const char *text, GError **error);
