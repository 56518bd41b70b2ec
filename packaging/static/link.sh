#!/bin/bash
# Usage: link.sh OUTPUT BUILT_LIBRARIES OBJECT_OR_FLAG...
# Links the static program with $CC. Its libraries are in that folder, or installed under $SYSROOT.
# What it says of their licences is also left in OUTPUT.licences.
set -euo pipefail

output=$1 built=$2
shift 2
here=$(dirname "$0")
read -ra compiler <<<"$CC"
mapfile -t libraries < <(printf '%s\n' "$@" -lc | sed -n 's/^-l//p' | sort -u)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

"$here/licences.sh" "${SYSROOT-}" "$built" "${libraries[@]}" >"$output.licences"
cp "$output.licences" "$work/licences.txt"
# Both are the same for every little-endian processor.
cp /usr/lib/locale/C.utf8/LC_CTYPE /lib/terminfo/s/screen "$work"

# glibc warns of each function that could load a module. self_contained.c sees to it that none does.
CCACHE_DISABLE=1 "${compiler[@]}" -static-pie -Wa,-I"$work" "$here/self_contained.c" -L"$built" \
	-Wl,--start-group "$@" -Wl,--end-group -Wl,--gc-sections,--strip-debug,-z,relro,-z,now \
	-Wl,--wrap={_nl_find_locale,newterm,curl_easy_init} -o "$output" 2>&1 |
	sed -n '/in statically linked applications/d; /: in function `.*:$/d; p' >&2
