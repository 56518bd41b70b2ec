/* The names of requests: paths without what identifies a person or a thing, and only so many. */
#pragma once

#include <glib.h>

#include "request.h"

struct endpoints;

/* Replaces each segment that docs/security.md says it does with :id. The caller frees the result.
 */
char *mask_path(const char *path);
/* "GET /issues/:id". The caller frees the result. */
char *spell_request_line(const struct request_line *line);

/* Beyond the limit there are only a few names, for all the rest. */
struct endpoints *endpoints_new(u16 limit);
void endpoints_free(struct endpoints *endpoints);

/* The number, from 0, of the name that such a request goes under. */
u16 endpoints_find(struct endpoints *endpoints, const char *line, u16 status);
const char *endpoints_name(const struct endpoints *endpoints, u16 number);
