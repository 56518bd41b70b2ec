#!/bin/sh
# Usage: flags.sh INTERPRETER plain | opcache | function | tracing
# Prints the options that run that PHP with no php.ini: alone, with opcache, or with one of its JITs.
set -eu

printf %s -n
[ "$2" != plain ] || exit 0

extension=$(dirname "$1")/../extensions/opcache.so
[ -e "$extension" ] || extension=opcache
# From 8.5 it is built in.
"$1" -n -r 'exit((int) !extension_loaded("Zend OPcache"));' || printf ' -dzend_extension=%s' "$extension"
printf ' -dopcache.%s' enable_cli=1 file_update_protection=0 memory_consumption=32
[ "$2" = opcache ] || printf ' -dopcache.%s' jit_buffer_size=8M "jit=$2" jit_hot_func=1 jit_hot_return=1
