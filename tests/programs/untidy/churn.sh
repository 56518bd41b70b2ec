#!/bin/bash
# Usage: churn.sh BINARIES RUNS FOLDER FOUR_PARTS SECONDS
# Runs so many new copies of a program, each so many times and for so long. It prints a line
# after each copy, and at the end the CPU time that it and they have used, as `times` does.
set -eu

for ((binary = 0; binary < $1; binary++)); do
	cp "$4" "$3/copy$binary"
	for ((run = 0; run < $2; run++)); do
		"$3/copy$binary" "$5" 100
	done
	echo "$binary"
done
times
