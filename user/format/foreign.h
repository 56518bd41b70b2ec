/* Other profilers' files that are not read, and could be mistaken for something that is. */
#pragma once

#include "base/failure.h"

/* False, with what the file is and how to get one that is read, if it starts like one of them. */
bool check_not_foreign(const char *start, size_t size, GError **error);
