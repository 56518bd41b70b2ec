/* The events that -e knows. */
#pragma once

#include "trigger/event.h"

/* The type that an -e argument asks for, or NULL. */
const struct event_type *event_type_find(const char *name);

/* Every type's usage, for messages. */
const char *event_type_list(void);
