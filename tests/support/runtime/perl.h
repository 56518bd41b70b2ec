/* The Perl under test, and the programs that it runs. */
#pragma once

#include "support/recorded.h"

/* What follows the interpreter in a command. */
#define PERL_PROGRAM(name) " -Itests/programs/perl tests/programs/perl/" name ".pl"

/* A value of its Config module; "" if that is undefined. */
const char *perl_config(const char *name);
/* Builds Native.xs for it, and gives the library's path. */
const char *perl_native_library(void);
/* Every stack that caller printed in places.pl was recorded with its lines, and no other. */
void assert_perl_places(const struct recorded *places);
/* Records perltidy at work on a large module. */
struct recorded record_perltidy(const char *options);
