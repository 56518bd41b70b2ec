/* The commands. Each is one file in commands/ and one row in main.c. Only they print or exit. */
#pragma once

#include "base/failure.h"

/* argv[0] is the command's name. The result is the exit status, unless the error is set. */
int record_command(int argc, char **argv, GError **error);
int diff_command(int argc, char **argv, GError **error);
int report_command(int argc, char **argv, GError **error);
int top_command(int argc, char **argv, GError **error);
int agent_command(int argc, char **argv, GError **error);
int dump_command(int argc, char **argv, GError **error);
int heap_command(int argc, char **argv, GError **error);
int probes_command(int argc, char **argv, GError **error);
int doctor_command(int argc, char **argv, GError **error);
int layout_command(int argc, char **argv, GError **error);

/*
 * For work that goes on after a failure. Takes the next error, which may be NULL, and prints the
 * one before it, so that each is named once. The exit status stays that of the first.
 */
void add_failure(GError **error, GError *next);

/* One line on stderr, after the program's name, with control characters escaped. */
void say(const char *format, ...) G_GNUC_PRINTF(1, 2);
