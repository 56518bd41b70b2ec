#!/bin/bash
# Usage: arm64-root.sh GROUP...
# Unpacks Debian 12's arm64 packages of these groups of packages.txt into a folder of the cache. It
# serves a cross-compiler as its system root, and the arm64 guest as its root.
set -euo pipefail

scripts=$(realpath "$(dirname "$0")")
root=${WHOLESTACK_CACHE:-/var/cache/wholestack}/arm64-root
status=$root/var/lib/dpkg/status

# What the packages' own scripts would have done, as far as the tests need it.
configure() {
	local link target
	mkdir -p "$root"/{dev,proc,sys,run,root,etc} && install -dm 1777 "$root"/{,var/}tmp
	for link in passwd group; do
		[ ! -e "$root/usr/share/base-passwd" ] || cp "$root/usr/share/base-passwd/$link.master" "$root/etc/$link"
	done
	echo '127.0.0.1 localhost' >"$root/etc/hosts"
	for target in "$root"/usr/lib/jvm/java-17-*/bin/* "$root"/usr/bin/{php8.2,mawk}; do
		link=${target##*/} link=${link/php8.2/php} link=${link/mawk/awk}
		[ ! -e "$target" ] || ln -sfr "$target" "$root/usr/bin/$link"
	done
	for target in "$root"/usr/share/php8.2-*/*/*.ini; do
		[ ! -e "$target" ] || install -Dm644 -t "$root/etc/php/8.2/cli/conf.d" "$target"
	done
	[ ! -e "$root/usr/bin/python3.11" ] || /usr/bin/python3 -m compileall -qq -s "$root" -p / "$root/usr/lib/python3.11"
	# A linker would follow these out of the folder.
	find "$root" -lname '/*' -printf '%p\0%l\0' | while read -rd '' link && read -rd '' target; do
		ln -sfnr "$root$target" "$link"
	done
}

unpack() {
	local package
	echo "Unpacking for arm64 into $root: $*" >&2
	work=$(mktemp -d)
	trap 'rm -rf "$work"' EXIT
	cd "$work"
	cp "$status" status
	"$scripts/debian-apt.sh" bookworm arm64 install --download-only --no-install-recommends "$@" >&2
	printf '%s\0' archives/*.deb | xargs -0 -P "$(nproc)" -I {} dpkg-deb -x {} "$root"
	configure
	for package in archives/*.deb; do
		dpkg-deb -f "$package" && printf 'Status: install ok installed\n\n'
	done >>"$status"
}

missing_packages() {
	local group
	for group in "$@"; do
		sed -n "s/^$group //p" "$scripts/packages.txt"
	done | tr ' ' '\n' | grep -vxFf <(sed -n 's/^Package: //p' "$status" 2>/dev/null)
}

[ -n "$(missing_packages "$@")" ] || exit 0
mkdir -p "${status%/*}"
exec 9>>"$status"
flock 9
mapfile -t missing < <(missing_packages "$@")
[ "${#missing[@]}" = 0 ] || unpack "${missing[@]}"
