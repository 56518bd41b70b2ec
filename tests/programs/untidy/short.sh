#!/bin/bash
# Usage: short.sh ROUNDS FOLDER
# Runs Perl, Ruby and Python once each under the name "first", and then for so many rounds.
# Each lives about 50 ms. At the end it prints the CPU time of the rounds, as `times` does.
# FOLDER/work gets a line from each: its name, and the microseconds in `work` by its own CPU clock.
set -eu

round() {
	# shellcheck disable=SC2016 # Perl's variables
	"$1" -MPOSIX -MList::Util=sum -le 'sub step { sum map { floor($_ / 3) } 1 .. 999 }
sub work { step for 1 .. 250 } $start = clock; work; print "perl ", clock() - $start'
	"$2" -e 'def work = 999.times.sum { _1 / 3 }
def clock = Process.clock_gettime(Process::CLOCK_THREAD_CPUTIME_ID, :microsecond)
start = clock; 100.times { work }; puts "ruby #{clock - start}"'
	"$3" -Bc 'import json, time
def work(): return json.dumps([n // 3 for n in range(999)])
start = time.thread_time_ns()
for _ in range(300): work()
print("python3", (time.thread_time_ns() - start) // 1000)'
}

for name in perl ruby python3; do
	ln -s "/usr/bin/$name" "$2/first-$name"
done
round "$2"/first-{perl,ruby,python3} >/dev/null
(
	for ((i = 0; i < $1; i++)); do
		round /usr/bin/{perl,ruby,python3}
	done >"$2/work"
	times
)
