#!/bin/bash
# Usage: record.sh BUILD_FOLDER [ci | RUNTIME | RUNTIME-VERSION]...
# Records a replay of each build in tests/full/builds.txt and of Debian's, or of those named.
set -euo pipefail

build=$1
shift
wanted=" $* "
programs=$(mktemp -d /tmp/programs.XXXXXX)
trap 'rm -rf "$programs"' EXIT
recorded=0
failed=

# Memory holds a process's paths and host name, so it gets neutral ones. The rest is blotted out.
record() {
	local runtime=$1 name=$2 interpreter=$3 source
	shift 3
	for source in {.,"$build"}/tests/programs/"$runtime"; do
		[ ! -d "$source" ] || cp -r "$source" "$programs"
	done
	unshare --uts sh -c 'echo replay >/proc/sys/kernel/hostname && exec "$@"' - \
		"$build/tests/replay/record/main" "$name" "$interpreter" "$programs/$runtime" "$PWD" "$@" ||
		failed="$failed $name"
	recorded=$((recorded + 1))
}

for plan in tests/replay/runtimes/*.txt; do
	runtime=$(basename "$plan" .txt)
	while read -r -u 3 _ version interpreter; do
		case $wanted in
		'  ' | *" $runtime "* | *" $runtime-$version "*)
			record "$runtime" "$runtime-$version" "${interpreter/@ARCH@/$(dpkg --print-architecture)}"
			;;
		esac
	done 3< <(grep '^debian ' "$plan")
done

installed=$(tests/full/install-builds.sh "$@")
while read -r -u 3 runtime folder interpreter; do
	[ -z "$runtime" ] || record "$runtime" "${folder##*/}" "$folder/$interpreter" "${folder%/*}"
done 3<<<"$installed"

chown -R --reference=. tests/data/replays
if [ "$recorded" = 0 ]; then
	echo "No build is called$wanted- see tests/full/builds.txt and tests/replay/runtimes" >&2
	exit 2
elif [ -n "$failed" ]; then
	echo "Failed:$failed" >&2
	exit 1
fi
