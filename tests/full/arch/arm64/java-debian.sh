#!/bin/bash
# Usage: java-debian.sh FOLDER
# Unpacks the arm64 Java of another Debian release into a folder named java-VERSION-RELEASE, with
# the libraries that it needs. It is then FOLDER/jvm/bin/java.
set -euo pipefail

scripts=$(realpath "$(dirname "$0")/../../../../scripts")
folder=${1:?name a folder}
[ ! -e "$folder/jvm" ] || exit 0
IFS=- read -r _ version release <<<"${folder##*/}"
home=$folder/usr/lib/jvm/java-$version-openjdk-arm64
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
mkdir -p "$folder"
echo "Unpacking Java $version of Debian $release into $folder" >&2

"$scripts/debian-apt.sh" "$release" arm64 download "openjdk-$version-jre-headless" libc6 libgcc-s1 libstdc++6 zlib1g
for package in *.deb; do
	dpkg -x "$package" "$folder"
done
find "$folder" -lname '/*' -printf '%p\0%l\0' | while read -rd '' link && read -rd '' target; do
	ln -sfnr "$folder$target" "$link"
done

# The JVM's libraries have search paths of their own, so the launcher loads what they will need.
needed=(libm.so.6 libdl.so.2 librt.so.1 libgcc_s.so.1 libstdc++.so.6 libz.so.1)
# shellcheck disable=SC2046 # two words for each
patchelf $(printf -- '--add-needed %s ' "${needed[@]}") "$home/bin/java"
patchelf --set-interpreter "$(find "$folder" -path '*-linux-gnu/ld-linux*')" --force-rpath \
	--set-rpath "$(find "$home"/lib{,/jli} "$folder"/{,usr/}lib/*-linux-gnu -maxdepth 0 -printf %p: 2>/dev/null)" \
	"$home/bin/java"
# patchelf 0.14 moves the note that PT_GNU_PROPERTY points to, which arm64 checks. Make it PT_NULL.
perl -0777 -pi -e 's/\x53\xe5\x74\x64/\0\0\0\0/' "$home/bin/java"
ln -sr "$home" "$folder/jvm"
