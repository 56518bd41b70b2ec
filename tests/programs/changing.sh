#!/bin/bash
# Usage: changing.sh SECONDS FOLDER FOUR_PARTS
# Runs short processes, each with code that none had before, at about a third of a CPU.
# At the end it prints the CPU time that it and they have used, as `times` does.
set -eu

for ((round = 0; SECONDS < $1; round++)); do
	name=f$round
	ruby -e "200.times { |i| eval \"def ${name}_#{i} = 6000.times { _1 * _1 }; ${name}_#{i}\" }"
	perl -e "eval qq{sub ${name}_\$_ { my \\\$s; \\\$s += \\\$_ for 1..6000 } ${name}_\$_()} for 1..200"
	/usr/bin/python3 -c "for i in range(200): exec(f'def ${name}_{i}(): [n * n for n in range(6000)]\n${name}_{i}()')"
	cp "$3" "$2/$name"
	"$2/$name" 0.1 100
	rm "$2/$name"
	sleep 0.7
done
times
