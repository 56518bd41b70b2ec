/* The Makefile reads the version from here too. */
#pragma once

#define WHOLESTACK_VERSION "0.1.0"
