/* What the current thread's I/O is waiting for. */
#pragma once

#include "types.h"

/* The id of a symbol whose flags are an enum peer_kind; 0 if it cannot be told. */
u64 name_peer(void);
