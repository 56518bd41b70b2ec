/* What a wait for I/O was for. */
#pragma once

#include <glib.h>

#include "raw_stack.h"

/* "port 5432", "file log/production.log". The symbol's flags are an enum peer_kind. For g_free. */
char *spell_peer(const struct raw_symbol *symbol);
