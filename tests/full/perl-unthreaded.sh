#!/bin/bash
# Usage: perl-unthreaded.sh FOLDER
# Builds Debian's Perl source into a folder as perlbrew would, static and without threads, unless it
# is there already. It takes a few minutes, and leaves the system's own list of sources alone.
set -euo pipefail

folder=$1
[ ! -x "$folder/bin/perl" ] || exit 0
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
chmod 755 .
echo "Building a Perl without threads into $folder" >&2

mkdir -p lists/partial none
# shellcheck disable=SC2016 # apt fills in these fields
apt-get indextargets --no-release-info --format 'deb-src $(REPO_URI) $(RELEASE) main' 'Release: bookworm' |
	sort -u >sources.list
apt=(apt-get -qq -o "Dir::Etc::sourcelist=$work/sources.list" -o "Dir::Etc::sourceparts=$work/none"
	-o "Dir::State::lists=$work/lists" -o "Dir::Cache=$work" -o APT::Sandbox::User=root)
"${apt[@]}" update
"${apt[@]}" source --download-only perl
tar -xf perl_*.orig.tar.xz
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
