#!/bin/bash
# Usage: perl-unthreaded.sh FOLDER
# Builds Debian's Perl source into a folder as perlbrew would, static and without threads, unless it
# is there already. It takes a few minutes.
set -euo pipefail

# shellcheck source=tests/full/from-source.sh
. "$(dirname "$0")/from-source.sh"
folder=$1

build() {
	./Configure -des -Dprefix="$folder" -Dman1dir=none -Dman3dir=none \
		-Dnoextensions='Unicode/Collate Unicode/Normalize XS/APItest XS/Typemap' &&
		make -j"$(nproc)" && make install.perl
}

from_source perl/bookworm perl "a Perl without threads" "$folder"
