#!/bin/sh
# Usage: demo.sh BUILD_FOLDER
# Starts the example programs and records every process. `make demo` runs it as the first process
# of a PID namespace, so that they are all it sees, and all of them end with it.
set -eu

build=$1
[ $$ -eq 1 ] || {
	echo "Run this through: sudo make demo" >&2
	exit 2
}

for program in tests/programs/demo/*; do
	case $program in
	*.java) java "$program" >/dev/null & ;;
	*) "$program" >/dev/null & ;;
	esac
done
"$build/tests/programs/sorter" 60 >/dev/null &
dd if=/dev/urandom of=/dev/null bs=1M &

"$build/wholestack" record -d 6 -F 499 -o "$build/demo.pb.gz" -o "$build/demo.folded" -o "$build/demo.html"
"$build/wholestack" report -f summary "$build/demo.pb.gz"
stackprof-flamegraph.pl --title "wholestack demo" "$build/demo.folded" >"$build/demo.svg"
echo
echo "Open $build/demo.html, or flamegraph.pl's $build/demo.svg, in a browser."
