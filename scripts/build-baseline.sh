#!/bin/sh
# Prints the path of the earlier release that the benchmarks compare with, and builds it from git's
# history if it is not there yet. WHOLESTACK_BASELINE names a program that is built already.
set -eu

commit=a02c2f9
folder=${WHOLESTACK_CACHE:-/var/cache/wholestack}/baseline-$commit
program=${WHOLESTACK_BASELINE:-$folder/build/wholestack}

if [ -z "${WHOLESTACK_BASELINE:-}" ] && [ ! -x "$program" ]; then
	mkdir -p "$folder"
	git -c safe.directory="$PWD" archive --output "$folder/source.tar" $commit
	tar -C "$folder" -xf "$folder/source.tar"
	MAKEFLAGS='' make -s -C "$folder" -j"$(nproc)" BUILD=build >&2
fi
echo "$program"
