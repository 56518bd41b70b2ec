#!/bin/sh
# Usage: crowd.sh COUNT JAVA_COMMAND...
# Starts COUNT processes of each runtime, which work now and then, and prints a line for each. They
# end with this script's input.
count=$1
shift
pids=

for _ in $(seq "$count"); do
	ruby -e 'puts :ready; STDOUT.flush; loop { 20_000.times { |n| n.to_s }; sleep 1 }' &
	pids="$pids $!"
	/usr/bin/perl -le '$| = 1; print "ready"; while (1) { my %h = map { $_ => 1 } 1 .. 10000; sleep 1 }' &
	pids="$pids $!"
	/usr/bin/python3 -uc 'import time; print("ready")
while True: [str(n) for n in range(40000)]; time.sleep(1)' &
	pids="$pids $!"
	"$@" Dozing &
	pids="$pids $!"
done
cat >/dev/null
# shellcheck disable=SC2086 # one word for each pid
kill $pids
wait
