/* JSON is written as a stream, since a million stacks do not fit in memory as json-c objects. */
#pragma once

#include <stdio.h>

/* The text as a JSON string that is also safe inside an HTML script element. */
void json_write_string(const char *text, FILE *out);
