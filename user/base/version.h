/* The man page and the Debian package take it from `wholestack --version`. */
#pragma once

#define WHOLESTACK_VERSION "0.1.0"
