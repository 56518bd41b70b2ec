#!/bin/bash
# Usage: php-debian.sh FOLDER
# Unpacks the PHP of another Debian release into a folder named php-VERSION-RELEASE, with the
# libraries that it needs. It installs nothing, and leaves the system's own list of sources alone.
set -euo pipefail

folder=${1:?name a folder}
[ ! -x "$folder/bin/php" ] || exit 0
IFS=- read -r _ version release <<<"${folder##*/}"
apt=("$(realpath "$(dirname "$0")/../../scripts/debian-apt.sh")" "$release" "$(dpkg --print-architecture)")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
echo "Unpacking PHP $version of Debian $release into $folder" >&2

mkdir -p "$folder/bin"
"${apt[@]}" install --download-only --no-install-recommends "php$version"-{cli,fpm,opcache}
"${apt[@]}" download "php$version-dev"
mv "php$version"-dev_*.deb archives
for package in archives/{lib,zlib,php}*.deb; do
	dpkg -x "$package" "$folder"
done

# PHP looks for its extensions where the package would have put them, unless it is told.
ln -s "$folder"/usr/lib/php/2* "$folder/extensions"
ln -s usr/include "$folder/include"
cp "$folder/usr/bin/php$version" php
cp "$folder/usr/sbin/php-fpm$version" php-fpm
patchelf --set-interpreter "$(find "$folder" -path '*-linux-gnu/ld-linux*')" --force-rpath \
	--set-rpath "$(find "$folder"/{,usr/}lib/*-linux-gnu -maxdepth 0 -printf %p: 2>/dev/null)" php php-fpm
mv php-fpm php "$folder/bin"
