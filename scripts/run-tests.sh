#!/bin/sh
# Usage: run-tests.sh PROGRAM...
# Runs every test program, and fails at the end if any of them did.
failed=
for program in "$@"; do
	"$program" || failed="$failed $program"
done
[ -z "$failed" ] || {
	echo "Failed:$failed" >&2
	exit 1
}
