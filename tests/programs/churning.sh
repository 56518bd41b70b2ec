#!/bin/bash
# Usage: churning.sh SECONDS FOLDER FOUR_PARTS
# Runs short processes at a few percent of a CPU. Each calls, collects and waits in functions that
# none had before, and one is a new file of code.
set -eu

for ((round = 0; SECONDS < $1; round++)); do
	name=f$round
	ruby --disable-gems -e "8.times { |i| eval \"def ${name}_#{i} = (GC.start; sleep 0.01); ${name}_#{i}\" }"
	perl -e "eval qq{sub ${name}_\$_ { select undef, undef, undef, 0.001 } ${name}_\$_()} for 1..100"
	/usr/bin/python3 -IS -c "import gc
for i in range(40): exec(f'def ${name}_{i}(): gc.collect(0)\n${name}_{i}()')"
	cp "$3" "$2/$name"
	"$2/$name" 0.02 100
	rm "$2/$name"
	sleep 2
done
