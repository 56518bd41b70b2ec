#!/bin/bash
# Usage: service.sh WHOLESTACK
# For the guest only: it installs the unit, starts systemd in a PID namespace, and has the service
# profile a Ruby program for one period. The profiles are then in /var/lib/wholestack.
set -euo pipefail

grep -q '^overlay / .*lowerdir=/host,' /proc/mounts || {
	echo "This changes the system: run it through scripts/vm.sh" >&2
	exit 2
}

units=/etc/systemd/system
install -D "$1" /usr/local/bin/wholestack
sed 's|@PREFIX@|/usr/local|' packaging/wholestack.service.in >$units/wholestack.service
# Nothing else of the machine is to start.
mkdir -p $units/wholestack.service.d
printf '[Unit]\nDefaultDependencies=no\n' >$units/wholestack.service.d/alone.conf
printf '[Unit]\nDefaultDependencies=no\nWants=systemd-journald.service\n' >$units/bare.target

container=other unshare --pid --fork --mount-proc --cgroup --kill-child \
	/lib/systemd/systemd --system --unit=bare.target --show-status=no --log-level=crit >/dev/null 2>&1 &
namespace=$!
trap 'kill -KILL $namespace' EXIT

inside() {
	nsenter --target "$(xargs </proc/$namespace/task/$namespace/children)" \
		--mount --pid --cgroup --wd="$PWD" "$@"
}

until inside systemctl --quiet is-active bare.target 2>/dev/null; do sleep 1; done
inside ruby --disable-gems tests/programs/ruby/busy.rb >/dev/null 2>&1 &
inside systemctl enable --now wholestack
until compgen -G '/var/lib/wholestack/*.pb.gz' >/dev/null; do
	inside systemctl is-active wholestack >/dev/null || break
	sleep 2
done
inside systemctl stop wholestack
inside journalctl --unit wholestack --output cat
