#!/bin/sh
# Usage: conda-install.sh FOLDER PACKAGE...
# Installs packages from conda-forge into a folder, unless it is there already.
set -eu

folder=$1
shift
[ ! -s "$folder/conda-meta/history" ] || exit 0
command -v micromamba >/dev/null || {
	echo "Installing $* needs micromamba on the PATH." >&2
	exit 1
}
echo "Installing into $folder: $*" >&2
micromamba create --quiet --yes --prefix "$folder" --override-channels --channel conda-forge "$@" >&2 || {
	rm -rf "$folder"
	exit 1
}
