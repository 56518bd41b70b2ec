#!/bin/bash
# Usage: perl-unthreaded.sh FOLDER
# Builds Debian's Perl source into a folder as perlbrew would, static and without threads, unless it
# is there already. It takes a few minutes.
set -euo pipefail

folder=$1
[ ! -x "$folder/bin/perl" ] || exit 0
here=$(dirname "$(realpath "$0")")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
echo "Building a Perl without threads into $folder" >&2

"$here/debian-source.sh" perl
cd perl-*/
{
	./Configure -des -Dprefix="$folder" -Dman1dir=none -Dman3dir=none \
		-Dnoextensions='Unicode/Collate Unicode/Normalize XS/APItest XS/Typemap' &&
		make -j"$(nproc)" && make install.perl
} >../log 2>&1 || {
	tail -30 ../log >&2
	rm -rf "$folder"
	exit 1
}
