#!/bin/bash
# Usage: python-musl.sh FOLDER
# Builds Debian's Python source against musl into a folder, unless it is there already. As on Alpine,
# bin/python is a small program and the interpreter is a stripped shared library. It has the modules
# that need no other library. It takes a few minutes.
set -euo pipefail

# shellcheck source=tests/full/from-source.sh
. "$(dirname "$0")/from-source.sh"
folder=$1

# setup.py would search glibc's headers, so the modules are built in. Linux's headers are not musl-gcc's.
build() {
	mkdir -p "$folder/bin" "$folder/lib"
	# musl-gcc gives the triplet of glibc.
	sed -i "s/\$CC --print-multiarch/true/" configure
	./configure CC=musl-gcc PKG_CONFIG=false OPT='-O2 -DNDEBUG -fwrapv' MODULE_BUILDTYPE=static \
		LDFLAGS="-s -Wl,-rpath,$folder/lib" --prefix="$folder" --enable-shared --disable-test-modules &&
		grep -Ev '^(_decimal|pyexpat|_elementtree|_codecs_|_multibytecodec)' Modules/Setup.stdlib >Modules/Setup.local &&
		make Makefile && LD_LIBRARY_PATH=$PWD make -j"$(nproc)" python pybuilddir.txt &&
		cp -r Lib "$folder/lib/python3.11" && rm -r "$folder/lib/python3.11/test" &&
		mkdir "$folder/lib/python3.11/lib-dynload" &&
		cp libpython3.11.so.1.0 "$folder/lib" && cp python "$folder/bin"
}

from_source python3.11/bookworm python "a Python for musl" "$folder"
