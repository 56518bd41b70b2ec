#!/bin/bash
# Usage: vm.sh COMMAND...
# Runs a command as root on a Debian kernel under QEMU, in this folder, and exits as it did. The
# guest has no network. It sees this machine's files; or, if its processor is another, those of
# arm64-root.sh with this folder and the cache. What it writes is lost.
#   VM_ARCH       x86_64 or arm64; this machine's by default
#   VM_KERNEL     the Debian release whose kernel it is; bookworm, with 6.1, by default
#   VM_FLAVOUR    the rest of that package's name, such as arm64-16k
#   VM_PROCESSOR  QEMU's name for one
#   VM_CPUS       how many; 2 by default
#   VM_KEEP       a folder in which what it writes is kept
set -euo pipefail

scripts=$(dirname "$0")
cache=${WHOLESTACK_CACHE:-/var/cache/wholestack}
own_arch=$(uname -m | sed s/aarch64/arm64/)
arch=${VM_ARCH:-$own_arch}
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# A newer processor would have the guest use instructions that are slow to emulate. That of
# arm64 signs return addresses, by a method that is quick to emulate.
case $arch in
x86_64) flavour=amd64 console=ttyS0 qemu=(qemu-system-x86_64 -cpu "${VM_PROCESSOR:-Westmere}") ;;
arm64) flavour=arm64 console=ttyAMA0 qemu=(qemu-system-aarch64 -M virt -cpu "${VM_PROCESSOR:-max,sve=off,pauth-impdef=on}") ;;
*) echo "VM_ARCH is x86_64 or arm64, not $arch" >&2 && exit 2 ;;
esac
kernel=$("$scripts/guest-kernel.sh" "${VM_KERNEL:-bookworm}" "${VM_FLAVOUR:-$flavour}")
root='' seen=()
if [ "$arch" != "$own_arch" ]; then
	"$scripts/$arch-root.sh" "$arch-guest"
	root=$cache/$arch-root seen=("$PWD" "$cache")
fi
mkdir "$work"/{initramfs,result}
kept=$(realpath "${VM_KEEP:-$work/result}")

cp -r "$root/bin/busybox" "$kernel/modules" "$work/initramfs"
{
	export -p | grep -E '^declare -x (PATH|LANG|CK_[A-Z_]*|TEST_[A-Z]*|WHOLESTACK_[A-Z]*)='
	printf 'cd %q && exec' "$PWD"
	printf ' %q' "$@"
} >"$work/initramfs/command"
cat >"$work/initramfs/init" <<INIT
#!/busybox sh
/busybox mkdir /bin /host /memory && /busybox --install -s /bin
for module in \$(ls /modules); do insmod /modules/\$module; done
share() { mkdir -p "\$2" && mount -t 9p -o trans=virtio,version=9p2000.L,msize=512000\$3 \$1 "\$2"; }
cover() {
	layer=\$(mktemp -d -p /memory) && mkdir -p \$layer/upper \$layer/work "\$2"
	mount -t overlay -o "lowerdir=/host\$1,upperdir=\$layer/upper,workdir=\$layer/work" overlay "\$2"
}
share host /host ,ro,cache=loose && mount -t tmpfs tmpfs /memory && cover ${root@Q} /new
for folder in ${seen[*]@Q}; do cover "\$folder" "/new\$folder"; done
mount -t proc proc /new/proc && mount -t sysfs sysfs /new/sys && mount -t devtmpfs dev /new/dev
mount -t cgroup2 cgroup2 /new/sys/fs/cgroup && mount -t tmpfs tmpfs /new/run
share result /new/run/result && share kept /new${kept@Q}
ln -s /proc/self/fd /new/dev/fd && ip link set lo up && cp /command /busybox /new/run
exec switch_root /new /run/busybox sh -c 'exec 3>/run/result/status
	HOME=/root /bin/bash /run/command </dev/null 2>&1 3>&-; echo \$? >&3; /run/busybox poweroff -f'
INIT
chmod +x "$work/initramfs/init"
(cd "$work/initramfs" && find . | cpio --quiet -o -H newc) >"$work/initramfs.cpio"

# On a busy host, the guest's check of its timer would end the boot.
timeout --foreground 3000 "${qemu[@]}" -accel tcg -smp "${VM_CPUS:-2}" -m 3G -nic none \
	-display none -no-reboot -serial stdio -kernel "$kernel/vmlinuz" -initrd "$work/initramfs.cpio" \
	-append "console=$console loglevel=0 panic=-1 mitigations=off no_timer_check" \
	-virtfs local,path=/,mount_tag=host,readonly=on,security_model=none,multidevs=remap \
	-virtfs "local,path=$work/result,mount_tag=result,security_model=none" \
	-virtfs "local,path=$kept,mount_tag=kept,security_model=none" \
	</dev/null | sed -u 's/\r$//'
status=$(tr -dc 0-9 <"$work/result/status")
exit "${status:-1}"
