#!/bin/bash
# Usage: licences.sh ROOT BUILT_LIBRARIES LIBRARY...
# Prints what `wholestack --licenses` says of these libraries, which are installed under the root.
set -euo pipefail

root=$1 built=$2
shift 2
declare -A packages
rows=()

for library in "$@"; do
	read -r _ package licence < <(grep "^$library " "$(dirname "$0")/libraries.txt") || {
		echo "The licence of lib$library is not known: add it to packaging/static/libraries.txt" >&2
		exit 1
	}
	if [ -e "$built/$library.source" ]; then
		read -r source version <"$built/$library.source"
	else
		read -r source version < <(dpkg-query --admindir="$root/var/lib/dpkg" \
			-W -f '${source:Package} ${source:Version}\n' "$package")
	fi
	packages[$source]=$package
	rows+=("$(printf '  %-11s %-28s %s' "$source" "$version" "$licence")")
done

cat <<TEXT
This build holds these libraries, from the source packages of Debian 12:

$(printf '%s\n' "${rows[@]}" | sort -u)

It also holds parts of libgcc, under the GCC Runtime Library Exception.

You may change the libraries that are under the LGPL, link this program with your own versions, and
reverse-engineer it to debug them. 'apt-get source NAME=VERSION' fetches a library's source, and
'make dist' in wholestack's source links the program with the libraries that are installed.
TEXT

notices=$(for source in $(printf '%s\n' "${!packages[@]}" | sort); do
	printf '\n==== %s\n\n' "$source"
	cat "$root/usr/share/doc/${packages[$source]}/copyright" || exit
done)
echo "$notices"
# Debian's notices point to these for the whole texts.
for licence in Apache-2.0 GPL-2 GPL-3 LGPL-2 LGPL-2.1 LGPL-3; do
	printf '\n==== /usr/share/common-licenses/%s\n\n' "$licence"
	cat "/usr/share/common-licenses/$licence"
done
