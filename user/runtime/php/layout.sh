#!/bin/bash
# Usage: layout.sh INCLUDE_FOLDER
# Prints the row of offsets.inc for the PHP whose headers are in that folder, as php-config
# --include-dir gives it. It fails if a constant is not as the walker has it.
set -euo pipefail

headers=${1:?name the include folder of a PHP}
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

cat >"$work/layout.c" <<'END'
#include "walk/php/layout.h"

#include "php.h"
#include "SAPI.h"
#include "zend_generators.h"
#if PHP_VERSION_ID >= 80100
#include "zend_fibers.h"
#endif

#define CHECK(name, value, expression) _Static_assert((value) == (expression), #expression);
#define PRINT(field, expression) printf("." #field "_=_%d, ", (int)(expression));

PHP_CONSTANTS(CHECK)

int main(void)
{
	printf("{ \"%d.%d.\",\n{ ", PHP_MAJOR_VERSION, PHP_MINOR_VERSION);
	PHP_OFFSETS(PRINT)
#if PHP_VERSION_ID >= 80100
	PHP_FIBER_OFFSETS(PRINT)
#endif
#if PHP_VERSION_ID >= 80400
	PHP_FRAMELESS_OFFSETS(PRINT)
#endif
	return puts("} },") < 0;
}
END
top=$(dirname "$0")/../../..
"${CC:-gcc}" -w -O -D_GNU_SOURCE -I"$top/include" -I"$top/bpf" -I"$headers"{,/main,/Zend,/TSRM} \
	"$work/layout.c" -o "$work/layout"
"$work/layout" | fold -s -w 96 | sed 's/_=_/ = /g; s/ $//; 2s/^/  /; 3,$s/^/    /'
