#!/bin/bash
# Usage: install-builds.sh [ci | RUNTIME | RUNTIME-VERSION]...
# Installs the builds in builds.txt, or those named, unless they are there already.
# For each it prints the runtime, its folder, and the interpreter within that.
set -euo pipefail

wanted=" $* "
cache=${WHOLESTACK_CACHE:-/var/cache/wholestack}

while read -r -u 3 runtime version when interpreter packages; do
	case $wanted in
	'  ' | *" $when "* | *" $runtime "* | *" $runtime-$version "*) ;;
	*) continue ;;
	esac
	[[ $when != arm64 || $wanted = *" $runtime-$version "* ]] || continue
	folder=$cache/$runtime-$version
	# shellcheck disable=SC2086 # one word for each package
	case $packages in
	*.sh) "$packages" "$folder" ;;
	*) scripts/conda-install.sh "$folder" $packages ;;
	esac >&2
	echo "$runtime $folder $interpreter"
done 3< <(grep '^[a-z]' tests/full/builds.txt)
