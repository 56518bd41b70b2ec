#!/bin/bash
# Usage: guest-kernel.sh RELEASE FLAVOUR
# Prints a folder of the cache with the kernel of Debian's linux-image-FLAVOUR in that release, as
# vmlinuz, and in modules/ what a guest needs to mount its files, in the order of loading.
set -euo pipefail

scripts=$(realpath "$(dirname "$0")")
release=$1 flavour=$2
folder=${WHOLESTACK_CACHE:-/var/cache/wholestack}/kernel-$release-$flavour

fetch() {
	local package version module count=10
	echo "Fetching the kernel of Debian $release into $folder" >&2
	work=$(mktemp -d)
	trap 'rm -rf "$work"' EXIT
	cd "$work"
	"$scripts/debian-apt.sh" "$release" "${flavour%%-*}" install --download-only \
		--no-install-recommends "linux-image-$flavour" >&2
	mkdir -p kernel/usr/lib "$folder/modules"
	ln -s usr/lib kernel/lib
	for package in archives/linux-*.deb; do
		dpkg-deb --fsys-tarfile "$package" | tar -x --keep-directory-symlink -C kernel
	done
	version=$(ls kernel/lib/modules)
	/sbin/depmod -b kernel "$version"
	/sbin/modprobe -d kernel -S "$version" -C /dev/null --show-depends -a virtio_pci 9pnet_virtio 9p overlay |
		awk '$1 == "insmod" && !seen[$2]++ { print $2 }' | while read -r module; do
		count=$((count + 1))
		xz -dcf "$module" >"$folder/modules/$count.ko"
	done
	cp "$(find kernel -type f -name 'vmlinuz*' -print -quit)" "$folder/vmlinuz"
}

mkdir -p "$folder"
exec 9>"$folder/lock"
flock 9
[ -e "$folder/vmlinuz" ] || fetch
echo "$folder"
