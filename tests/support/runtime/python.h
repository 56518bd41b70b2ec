/* Records the programs in tests/programs/python. */
#pragma once

#include "support/recorded.h"
#include "walk/python/python.h"

#define PYTHON_PROGRAM(name) "tests/programs/python/" name

/*
 * Starts the program, records it from when it says "ready", and gives what it then printed as
 * run.out. The interpreter is a shell word or several.
 */
struct recorded record_python(const char *options, const char *interpreter, const char *program);

/* Records places.py, and holds each stack against the traceback that Python gave there. */
void assert_python_places(const char *interpreter, int hertz);

/* `dump` shows where each thread of asleep.py is. */
void assert_python_sleepers(void);

/* Records lib2to3 at work on two packages of the standard library. */
struct recorded record_lib2to3(const char *options);

/* A host walk that is bound to the Python in a child process. Needs no root. */
struct walk *walk_python(int pid);
