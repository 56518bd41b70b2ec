#!/bin/bash
# Usage: ruby-musl.sh FOLDER
# Builds Debian's Ruby source against musl into a folder, unless it is there already. As on Alpine,
# bin/ruby is a small program and the interpreter is a stripped shared library. It is made of
# miniruby's objects, so it has the core classes and no standard library. An archive and the
# headers are there for embedding it. It takes a few minutes.
set -euo pipefail

# shellcheck source=tests/full/from-source.sh
. "$(dirname "$0")/from-source.sh"
folder=$1

build() {
	mkdir -p "$folder/bin" "$folder/lib"
	cat >shared.mk <<'END'
libruby.so: $(MINIOBJS) $(COMMONOBJS)
	$(CC) -shared -s -Wl,-soname,$@ $^ $(MAINLIBS) -o $@
	$(AR) rcs libruby.a $^
END
	# shellcheck disable=SC2016 # the loader fills in $ORIGIN
	./configure CC=musl-gcc --enable-shared --without-gmp --disable-dtrace --disable-jit-support \
		--with-baseruby=no optflags=-O2 debugflags= warnflags= &&
		make -j"$(nproc)" -f GNUmakefile -f shared.mk libruby.so main.o &&
		cp libruby.so libruby.a "$folder/lib" &&
		cp -r include "$folder" && cp -r .ext/include/*/ruby "$folder/include" &&
		musl-gcc -s main.o libruby.so -Wl,-rpath,'$ORIGIN/../lib' -o "$folder/bin/ruby"
}

from_source ruby3.1/bookworm ruby "a Ruby for musl" "$folder"
