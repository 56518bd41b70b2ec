#!/bin/bash
# Usage: short.sh ROUNDS FOLDER
# Runs Perl, Ruby and Python once each under the name "first", and then for so many rounds.
# Each lives about 50 ms. At the end it prints the CPU time of the rounds, as `times` does.
set -eu

round() {
	# shellcheck disable=SC2016 # Perl's variables
	"$1" -MPOSIX -MList::Util=sum -e 'sub work { sum map { floor($_ / 3) } 1 .. 999 } work for 1 .. 250'
	"$2" -e 'def work = 999.times.sum { _1 / 3 }; 100.times { work }'
	"$3" -Bc 'import json
def work(): return json.dumps([n // 3 for n in range(999)])
for _ in range(300): work()'
}

for name in perl ruby python3; do
	ln -s "/usr/bin/$name" "$2/first-$name"
done
round "$2"/first-{perl,ruby,python3}
(
	for ((i = 0; i < $1; i++)); do
		round /usr/bin/{perl,ruby,python3}
	done
	times
)
