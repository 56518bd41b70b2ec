/* Records the programs in tests/programs/java. */
#pragma once

#include "support/recorded.h"

enum {
	FIRST_WITH_ZGC = 11
};

/* The first is the default. */
extern const char *const java_modes[3];

/* The major version. It may be asked for outside a test. */
int java_version(const char *java);
/* Whether its libjvm.so has one. */
bool java_has_symbol_table(const char *java);
/* A command line up to the name of the class. */
const char *java_command(const char *java, const char *flags);

/*
 * Starts the class, with its arguments, and attaches once it is running. What it prints from then
 * on is run.out.
 */
struct recorded record_java(const char *options, const char *command, const char *program);

/*
 * Of a recording with --lines. The callers of Harness.here, less what the pattern matches at their
 * root, must be exactly the traces that the program printed.
 */
void assert_java_places(const struct recorded *recorded, const char *root);
/* A virtual thread's frames, on a JVM from 21 on that has its symbol table. */
void assert_virtual_places(const char *java, const char *flags);

/* Flags for Stress.java: interpreted, compiled by C1 and by C2, and every other frame of each. */
extern const char *const stress_modes[4];
/* No whole stack of its work has a frame too many or too few. Gives the sum of those. */
int64_t assert_stress_callers(const char *folded);

/* Intrinsics.java at those kinds of work: its stacks are whole, and have the JVM's own callers. */
void assert_java_intrinsics(const char *java, const char *flags, const char *kinds);

/* A command line that compiles a part of that JDK's own sources. The caller frees it. */
char *javac_command(const char *java, const char *flags);

/* Records the JVM's own javac at work on the sources of java.net.http, or in 8 of java.util. */
struct recorded record_javac(const char *options);
/* The same for any JVM, with flags for javac. */
struct recorded record_javac_of(const char *java, const char *flags, const char *options);
/* The stacks of javac's Java threads, in a recording with --threads. */
const char *java_threads(const struct recorded *recorded);
