# shellcheck shell=bash
# Sourced by the scripts that build a runtime from Debian's source.

# Usage: from_source PACKAGE/RELEASE PROGRAM DESCRIPTION FOLDER
# Runs the caller's function `build` in the package's source, unless the folder has bin/PROGRAM.
from_source() {
	local package=$1 program=$2 description=$3 folder=$4 here
	[ ! -x "$folder/bin/$program" ] || return 0
	here=$(dirname "$(realpath "${BASH_SOURCE[0]}")")
	work=$(mktemp -d)
	trap 'rm -rf "$work"' EXIT
	cd "$work" || return
	echo "Building $description into $folder" >&2

	"$here/../../scripts/debian-source.sh" "$package"
	shopt -s nocaseglob
	cd "$program"-*/ || return
	build >../log 2>&1 || {
		tail -30 ../log >&2
		rm -rf "$folder"
		return 1
	}
}
