#!/bin/sh
# Usage: need-packages.sh GROUP...
# Makes sure that the packages of these groups of packages.txt are there. As root on Debian 12 it
# installs the missing ones, after naming them; elsewhere it only names them.
set -eu

wanted=$(for group in "$@"; do
	sed -n "s/^$group //p" "$(dirname "$0")/packages.txt"
done | tr ' ' '\n' | sort -u | xargs)

if ! command -v dpkg-query >/dev/null; then
	echo "This needs your system's equivalents of these Debian packages: $wanted" >&2
	exit 0
fi

missing=
for package in $wanted; do
	case $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) in
	installed*) ;;
	*) missing="$missing $package" ;;
	esac
done
[ -n "$missing" ] || exit 0

if ! grep -qx 'VERSION_CODENAME=bookworm' /etc/os-release; then
	echo "These Debian 12 packages, or their equivalents here, may be missing:$missing" >&2
	exit 0
fi
if [ "$(id -u)" -ne 0 ]; then
	echo "Packages are missing. Run this with sudo, or: sudo apt-get install$missing" >&2
	exit 1
fi

echo "Installing:$missing" >&2
apt-get update -qq
# shellcheck disable=SC2086 # one word for each package
DEBIAN_FRONTEND=noninteractive apt-get -o DPkg::Lock::Timeout=300 install -y -qq --no-install-recommends $missing >&2
