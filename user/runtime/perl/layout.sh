#!/bin/bash
# Usage: layout.sh CORE_FOLDER
# Prints the row of user/runtime/perl/offsets.inc for the Perl whose headers are in that folder.
# The row serves builds with and without threads. It fails if a constant is not as the walker has it.
set -euo pipefail

core=${1:?name the CORE folder of a Perl}
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

cat >"$work/layout.c" <<'END'
#include "walk/perl/layout.h"

#include "config.h"
#undef I_XLOCALE
#ifndef USE_ITHREADS
#define cop_file cop_filegv
#endif
#ifndef MULTIPLICITY
#define MULTIPLICITY
#endif
#include "EXTERN.h"
#include "perl.h"

#if PERL_VERSION < 34
#define CXp_TRY EVAL_IS_TRY
#endif
#if PERL_VERSION < 36
#define CXt_DEFER CONTEXT_DEFER
#define HASH_EXTRA 0
#else
#define HASH_EXTRA offsetof(struct xpvhv_with_aux, xhv_aux)
#endif
#define CODE_BITS_WITH(field, value) (*(U32 *)((char *)&(OP){ .field = value } + CODE_BITS))

int main(void)
{
#define X(name, value, expression)                                                                 \
	if (value != (expression))                                                                 \
		return !!fprintf(stderr, "%s is no longer %s\n", #expression, #value);
	PERL_CONSTANTS(X)
#undef X
	printf("{ %d,\n{ ", PERL_VERSION);
#define X(field, expression) printf("." #field "_=_%d, ", (int)(expression));
	PERL_OFFSETS(X)
	return puts("} },") < 0;
}
END
"${CC:-gcc}" -w -O -D_GNU_SOURCE -I"$(dirname "$0")/../../../include" -I"$(dirname "$0")/../../../bpf" -I"$core" \
	"$work/layout.c" -o "$work/layout"
"$work/layout" | fold -s -w 96 | sed 's/_=_/ = /g; s/ $//; 2s/^/  /; 3,$s/^/    /'
