#!/bin/bash
# Usage: test-builds.sh BUILD_FOLDER [ci | RUNTIME | RUNTIME-VERSION]...
# Runs each runtime's end-to-end tests on the builds in tests/full/builds.txt, or on those named:
# as conda-forge ships them, and stripped. Under "ci", only stripped, which is the harder case.
# Those for musl are built stripped.
set -euo pipefail

build=$1
shift
wanted=" $* "
failed=$(mktemp)
trap 'rm -f "$failed"' EXIT

# The copy shares all its files with the original, but for the runtime's own code.
make_stripped() {
	local from=$1 to=$2 interpreter=$3 file
	rm -rf "$to.new"
	cp -al "$from" "$to.new"
	for file in "$(realpath "$to.new/$interpreter")" $(find "$to.new" -type f \( \
		-name 'libruby*.so*' -o -name 'libperl.so*' -o -name 'libpython*.so*' -o -name libjvm.so \
		-o -name 'libnode.so*' \)); do
		strip -o "$file.stripped" "$file"
		mv "$file.stripped" "$file"
	done
	mv "$to.new" "$to"
}

test_build() {
	local runtime=$1 interpreter=$2 programs=() source output
	for source in tests/e2e/"$runtime"/*.c; do
		programs+=("$build/${source%.c}")
	done
	# These builds lack much of their standard libraries.
	[[ $interpreter != *-musl/bin/* ]] || programs=("$build/tests/full/${runtime}_musl")
	output=$(env "TEST_${runtime^^}=$interpreter" scripts/run-tests.sh "${programs[@]}" 2>&1) ||
		echo "$interpreter" >>"$failed"
	printf 'Tested %s\n%s\n' "$interpreter" "$output"
}

# A build's tests keep about one CPU busy.
start_test() {
	while [ "$(jobs -rp | wc -l)" -ge "$(nproc)" ]; do sleep 1; done
	test_build "$@" &
}

while read -r -u 3 runtime folder interpreter; do
	if [[ $folder = *-musl ]]; then
		start_test "$runtime" "$folder/$interpreter"
		continue
	fi
	[ -d "$folder-stripped" ] || make_stripped "$folder" "$folder-stripped" "$interpreter"
	[ "$wanted" = ' ci ' ] || start_test "$runtime" "$folder/$interpreter"
	start_test "$runtime" "$folder-stripped/$interpreter"
done 3< <(tests/full/install-builds.sh "$@" || echo installing >>"$failed")

wait
[ ! -s "$failed" ] || {
	echo "Failed on: $(xargs <"$failed")" >&2
	exit 1
}
