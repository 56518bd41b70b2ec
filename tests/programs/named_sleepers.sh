#!/bin/bash
# Usage: named_sleepers.sh COUNT FOLDER
# Starts that many processes, each with a name of its own, and prints a line. They wait for its input
# to end.
set -eu

for ((i = 0; i < $1; i++)); do
	ln -s /bin/cat "$2/sleeper$i"
	"$2/sleeper$i" <&0 >/dev/null &
done
echo started
wait
