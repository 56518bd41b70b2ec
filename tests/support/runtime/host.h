/* The applications in tests/programs/hosts, which have a runtime linked into them. */
#pragma once

#include "support/recorded.h"

/*
 * Builds the application with this command, to which the output is added. Its own functions must
 * show around the language's frames, which the pattern matches. Stripped, it must get a warning.
 */
void assert_host_program(const char *runtime, const char *build, const char *language_frames);
