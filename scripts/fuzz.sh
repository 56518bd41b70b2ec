#!/bin/bash
# Usage: fuzz.sh BUILD SECONDS TARGET...
# Runs each target of tests/fuzz for so long, from seeds and from what earlier runs have found.
# FUZZ_RUNS ends it after that many inputs instead, and FUZZ_SEED picks other ones.
# Each input of the heap target costs a whole snapshot, so that one gets a tenth of FUZZ_RUNS.
# An input that fails is kept in BUILD/found; give its path to the target to run it again.
set -euo pipefail

build=$1 seconds=$2
shift 2

seed_elf() {
	local flags=(-O2 -g -shared -fPIC -D_GNU_SOURCE '-Wl,-z,noseparate-code')
	gcc "${flags[@]}" -o "$1/awkward" tests/programs/awkward.c
	objcopy --dump-section .debug_line_str="$1/strings" "$1/awkward"
	tr '\0' x <"$1/strings" >"$1/endless"
	objcopy --update-section .debug_line_str="$1/endless" "$1/awkward" "$1/endless_strings"
	gcc "${flags[@]}" -g0 -o "$1/probed" tests/programs/probed.c
	g++ "${flags[@]}" -g1 -o "$1/shapes" tests/programs/shapes.cc
	gcc "${flags[@]}" -g0 -nostdlib -o "$1/go" tests/fuzz/go_table.S
	for signature in $(sed -n 's/.*\.signature = "\(.*\)",/\1/p' user/runtime/*/*.c | xargs); do
		gcc "${flags[@]}" -g0 -Dwork="$signature" -o "$1/$signature" tests/programs/untidy/plugin.c
	done
}

seed_perf_map() {
	printf '7f0000001000 40 JS:*total cart.js:3\n7f0000001020 2000 stub\r\n0x1000 8 a\n' >"$1/map"
}

seed_profile() {
	gzip -dc tests/data/shop-format-1.pb.gz >"$1/pprof"
	printf 'ruby;<main> (a.rb:3);Cart#total;read;vfs_read_[k] 7\r\njava;A.b_[j];C.d_[i] 1.5\n' >"$1/folded"
	perl tests/fuzz/hprof_seed.pl >"$1/hprof"
}

# Each interpreter and each job, with one change that adds nothing.
seed_walk() {
	perl -e 'for $i (0 .. 23) { open my $out, ">", "$ARGV[0]/$i" or die;
		print $out pack "CCCx13 vvVQ", $i / 4, 0, $i % 4, 9, 0, 1, 0 }' "$1"
}

# Each interpreter, with few and with many changes, of every kind but that which hides a page.
seed_heap() {
	perl -e 'srand 1; for $i (0 .. 11) { open my $out, ">", "$ARGV[0]/$i" or die;
		print $out pack("Cx15", $i), map { pack "VvvQ", rand 2**32, rand 2**16, rand 5, rand 2**48 }
			1 .. 4**(1 + int $i / 3) }' "$1"
}

mkdir -p "$build/found"
for target in "$@"; do
	corpus=$build/corpus/$target
	mkdir -p "$corpus"
	"seed_$target" "$corpus"
	runs=${FUZZ_RUNS:--1}
	[ "$target" != heap ] || [ "$runs" -lt 0 ] || runs=$((runs / 10))
	if G_SLICE=always-malloc G_DEBUG=fatal-criticals "$build/tests/fuzz/$target" "$corpus" \
		-seed="${FUZZ_SEED:-1}" -runs="$runs" -max_total_time="$seconds" -timeout=60 \
		-malloc_limit_mb=2100 -rss_limit_mb=4096 -artifact_prefix="$build/found/$target-" 2>"$build/$target.log"; then
		echo "$target: $(tail -1 "$build/$target.log")"
	else
		tail -60 "$build/$target.log"
		exit 1
	fi
done
