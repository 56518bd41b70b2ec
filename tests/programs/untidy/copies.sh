#!/bin/bash
# Usage: copies.sh PROGRAM ARGUMENT...
# For each path that it reads, it copies the program there, starts the copy, prints its pid and
# waits for it. After an empty line it prints the CPU time that all have used, as `times` does.
set -eu

while read -r copy && [ "$copy" ]; do
	cp "$1" "$copy"
	"$copy" "${@:2}" &
	echo $!
	wait $! || true
done
times
