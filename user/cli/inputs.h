/* The saved profiles that a command is given. */
#pragma once

#include "failure.h"
#include "profile/profile.h"

/* Reads one file, or stdin for "-", and prints the warnings about it. */
struct profile *read_input(const char *path, GError **error);

/* Drops the "--" that may stand before the operands, and returns their number. */
int count_operands(int argc, char **argv);
