#!/bin/bash
# Builds a small Linux 6.1 for arm64 with pages of 64 KiB, which Debian does not ship, and leaves it
# where scripts/vm.sh finds it under VM_FLAVOUR=arm64-64k.
set -euo pipefail

scripts=$(realpath "$(dirname "$0")/../../scripts")
folder=${WHOLESTACK_CACHE:-/var/cache/wholestack}/kernel-bookworm-arm64-64k
[ ! -e "$folder/vmlinuz" ] || exit 0
options=(ARM64_64K_PAGES ARM64_VA_BITS_48 ARM64_PTR_AUTH ARM64_LSE_ATOMICS ARM64_USE_LSE_ATOMICS
	BLK_DEV_INITRD BINFMT_ELF BINFMT_SCRIPT DEVTMPFS TMPFS TMPFS_XATTR OVERLAY_FS CGROUPS PID_NS
	PCI PCI_HOST_GENERIC VIRTIO_MENU VIRTIO_PCI SERIAL_AMBA_PL011 SERIAL_AMBA_PL011_CONSOLE
	NET INET UNIX NET_9P NET_9P_VIRTIO NETWORK_FILESYSTEMS 9P_FS CROSS_MEMORY_ATTACH INOTIFY_USER
	HIGH_RES_TIMERS PERF_EVENTS BPF_SYSCALL MODULES BPF_JIT FTRACE UPROBE_EVENTS FTRACE_SYSCALLS
	DEBUG_KERNEL DEBUG_INFO_DWARF4 DEBUG_INFO_BTF)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
echo "Building Linux into $folder" >&2

"$scripts/debian-apt.sh" bookworm arm64 download linux-source-6.1
dpkg-deb --fsys-tarfile linux-source-*.deb | tar -xO ./usr/src/linux-source-6.1.tar.xz | tar -xJ
printf 'CONFIG_%s=y\n' "${options[@]}" >options
kernel=(make -s -C linux-*/ -j"$(nproc)" ARCH=arm64 CROSS_COMPILE=aarch64-linux-gnu-)
MAKEFLAGS='' "${kernel[@]}" KCONFIG_ALLCONFIG="$work/options" allnoconfig
if grep -vxFf linux-source-6.1/.config options; then
	echo "These options need others that are not set" >&2
	exit 1
fi
MAKEFLAGS='' "${kernel[@]}" Image
mkdir -p "$folder/modules"
cp linux-*/arch/arm64/boot/Image "$folder/vmlinuz"
