#!/bin/bash
# Usage: vm.sh COMMAND...
# Runs a command as root on Debian's 6.1 kernel under QEMU, in this folder, and exits as it did.
# The guest sees this machine's files; what it writes is lost. It has no network.
# VM_CPUS sets the number of its CPUs.
set -euo pipefail

cache=${WHOLESTACK_CACHE:-/var/cache/wholestack}/kernel
modules=(virtio_ring virtio virtio_pci_modern_dev virtio_pci_legacy_dev virtio_pci
	netfs fscache 9pnet 9pnet_virtio 9p overlay)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

fetch_kernel() {
	local package
	apt-get update -qq
	package=$(apt-cache depends linux-image-amd64 | grep -om1 'linux-image-6\.1\.[^ ]*')
	echo "Fetching $package into $cache" >&2
	mkdir -m 777 "$work/fetched"
	chmod 755 "$work"
	(cd "$work/fetched" && apt-get download -qq "$package")
	dpkg -x "$work"/fetched/*.deb "$work/kernel"
	for module in "${modules[@]}"; do
		find "$work/kernel" -name "$module.ko" -exec cp {} "$cache" \;
	done
	cp "$work"/kernel/boot/vmlinuz-* "$cache/vmlinuz"
}

mkdir -p "$cache" "$work/initramfs"
{ flock 9 && { [ -e "$cache/vmlinuz" ] || fetch_kernel; }; } 9>"$cache/lock"

cp /bin/busybox "$cache"/*.ko "$work/initramfs"
{
	export -p | grep -E '^declare -x (PATH|LANG|CK_[A-Z_]*|TEST_[A-Z]*|WHOLESTACK_[A-Z]*)='
	printf 'cd %q && exec' "$PWD"
	printf ' %q' "$@"
} >"$work/initramfs/command"
cat >"$work/initramfs/init" <<INIT
#!/busybox sh
/busybox mkdir /bin /host /memory /new && /busybox --install -s /bin
for module in ${modules[*]}; do insmod /\$module.ko; done
mount -t 9p -o ro,trans=virtio,version=9p2000.L,cache=loose,msize=512000 host /host
mount -t tmpfs tmpfs /memory && mkdir /memory/upper /memory/work
mount -t overlay -o lowerdir=/host,upperdir=/memory/upper,workdir=/memory/work overlay /new
mount -t proc proc /new/proc && mount -t sysfs sysfs /new/sys && mount -t devtmpfs dev /new/dev
mount -t cgroup2 cgroup2 /new/sys/fs/cgroup && mount -t tmpfs tmpfs /new/run
ln -s /proc/self/fd /new/dev/fd && ip link set lo up && cp /command /busybox /new/run
exec switch_root /new /run/busybox sh -c \
	'HOME=/root /bin/bash /run/command </dev/null 2>&1; echo \$? >/dev/ttyS1; /run/busybox poweroff -f'
INIT
chmod +x "$work/initramfs/init"
(cd "$work/initramfs" && find . | cpio --quiet -o -H newc) >"$work/initramfs.cpio"

# A newer processor would have the guest use instructions that are slow to emulate. On a busy host,
# the guest's check of its timer would end the boot.
timeout --foreground 1500 qemu-system-x86_64 -accel tcg -cpu Westmere -smp "${VM_CPUS:-2}" -m 3G -nic none \
	-display none -no-reboot -serial stdio -serial "file:$work/status" \
	-kernel "$cache/vmlinuz" -initrd "$work/initramfs.cpio" \
	-append 'console=ttyS0 loglevel=0 panic=-1 mitigations=off no_timer_check' \
	-virtfs local,path=/,mount_tag=host,readonly=on,security_model=none,multidevs=remap \
	</dev/null | sed -u 's/\r$//'
status=$(tr -dc 0-9 <"$work/status")
exit "${status:-1}"
