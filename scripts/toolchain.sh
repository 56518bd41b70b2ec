#!/bin/sh
# Usage: toolchain.sh go|gofmt|rustc|npm ARGUMENT...
# Runs a tool of conda-forge's Go, Rust or Node.js, which is installed first if need be.
set -eu

case $1 in
go | gofmt) name=go-1.26 package=go-nocgo=1.26 ;;
rustc) name=rust package=rust ;;
npm) name=nodejs-22 package=nodejs=22 ;;
*) echo "Unknown tool: $1" >&2 && exit 2 ;;
esac
folder=${WHOLESTACK_CACHE:-/var/cache/wholestack}/$name
"$(dirname "$0")/conda-install.sh" "$folder" "$package"
unset GOROOT
CC=${CC:-gcc} CGO_ENABLED=${CGO_ENABLED:-0} PATH=$folder/bin:$PATH exec "$@"
