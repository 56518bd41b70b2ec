#!/bin/bash
# Usage: layout.sh CORE_FOLDER [heap]
# Prints the row of offsets.inc, or of heap/offsets.inc, for the Perl whose headers are in that folder.
# The row serves builds with and without threads. It fails if a constant is not as the walker has it.
set -euo pipefail

core=${1:?name the CORE folder of a Perl}
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

cat >"$work/layout.c" <<'END'
#include "heap/layout.h"

#include "config.h"
#undef I_XLOCALE
#ifndef USE_ITHREADS
#define cop_file cop_filegv
#endif
#ifndef MULTIPLICITY
#define MULTIPLICITY
#endif
#define PERL_CORE
#include "EXTERN.h"
#include "perl.h"
#include "regcomp.h"

#if PERL_VERSION < 34
#define CXp_TRY EVAL_IS_TRY
#endif
#if PERL_VERSION < 36
#define CXt_DEFER CONTEXT_DEFER
#define HASH_EXTRA 0
#define SVppv_STATIC VALUE_STRING_IS_STATIC
#else
#define HASH_EXTRA offsetof(struct xpvhv_with_aux, xhv_aux)
#endif
#ifndef PADNAMEf_OUTER
#define PADNAMEf_OUTER PADNAMEt_OUTER
#define PADNAMEf_STATE PADNAMEt_STATE
#endif
#ifndef HVhek_NOTSHARED
#define HVhek_NOTSHARED HVhek_UNSHARED
#endif
#ifdef OpSLOToff
#define SLAB_ORIGIN offsetof(OPSLAB, opslab_slots)
#else
#define SLAB_ORIGIN 0
#endif
#define CODE_BITS_WITH(field, value) (*(U32 *)((char *)&(OP){ .field = value } + CODE_BITS))

#define CHECK(name, value, expression)                                                             \
	if (value != (expression))                                                                 \
		changes += !!dprintf(2, "%s is no longer %s\n", #expression, #value);
#define PRINT(field, expression) dprintf(1, "." #field "_=_%d, ", (int)(expression));
#define PRINT_VARIABLE(field, name) PRINT(field, offsetof(PerlInterpreter, I##name))

static int changes;

static int print_heap_row(void)
{
	PERL_HEAP_CONSTANTS(CHECK)
	dprintf(1, "{ %d,\n{ ", PERL_VERSION);
	PERL_HEAP_VARIABLES(PRINT_VARIABLE)
	dprintf(1, "}, ");
	PERL_HEAP_OFFSETS(PRINT)
#if PERL_VERSION >= 38
	PERL_CLASS_OFFSETS(PRINT)
#endif
	return dprintf(1, "},\n") < 0 || changes;
}

int main(int argc, char **argv)
{
	PERL_CONSTANTS(CHECK)
	if (argc > 1)
		return print_heap_row();
	dprintf(1, "{ %d,\n{ ", PERL_VERSION);
	PERL_OFFSETS(PRINT)
	return dprintf(1, "} },\n") < 0 || changes;
}
END
here=$(dirname "$0")
"${CC:-gcc}" -w -O -D_GNU_SOURCE -I"$here/../../../include" -I"$here/../../../bpf" -I"$core" -I"$here" \
	"$work/layout.c" -o "$work/layout"
"$work/layout" "${@:2}" | fold -s -w 96 | sed 's/_=_/ = /g; s/ $//; 2s/^/  /; 3,$s/^/    /'
