#!/bin/bash
# Usage: php-debian.sh FOLDER
# Unpacks the PHP of another Debian release into a folder named php-VERSION-RELEASE, with the
# libraries that it needs. It installs nothing, and leaves the system's own list of sources alone.
set -euo pipefail

folder=${1:?name a folder}
[ ! -x "$folder/bin/php" ] || exit 0
IFS=- read -r _ version release <<<"${folder##*/}"
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
echo "Unpacking PHP $version of Debian $release into $folder" >&2

mkdir -p lists/partial archives/partial none "$folder/bin"
# shellcheck disable=SC2016 # apt fills in this field
apt-get indextargets --no-release-info --format "deb \$(REPO_URI) $release main" 'Release: bookworm' |
	sort -u >sources.list
apt=(apt-get -qq -o "Dir::Etc::sourcelist=$work/sources.list" -o "Dir::Etc::sourceparts=$work/none"
	-o "Dir::State::lists=$work/lists" -o Dir::State::status=/dev/null -o "Dir::Cache=$work"
	-o APT::Sandbox::User=root -o Acquire::Languages=none)
"${apt[@]}" update
"${apt[@]}" install --download-only --no-install-recommends "php$version"-{cli,fpm,opcache}
(cd archives && "${apt[@]}" download "php$version-dev")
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
