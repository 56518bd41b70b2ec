#!/bin/bash
# Usage: build-library.sh curl|Zydis FOLDER
# Builds an archive that Debian 12 lacks from its source package, with $CC, unless it is there.
# Beside it go the source's name and version.
set -euo pipefail

name=$1 folder=$2
is_built() { [ -e "$folder/lib$name.a" ]; }
! is_built || exit 0
mkdir -p "$folder"
exec 9>"$folder/lock"
flock 9
! is_built || exit 0
scripts=$(realpath "$(dirname "$0")/../../scripts")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
read -ra compiler <<<"$CC"
flags=(-O2 -fPIE -ffunction-sections -fdata-sections -fstack-protector-strong -D_FORTIFY_SOURCE=2)

# HTTP and HTTPS alone. OpenSSL's settings are not read, since they may name modules to load.
build_curl() {
	./configure --host="$("${compiler[@]}" -dumpmachine)" CC="$CC" CFLAGS="${flags[*]}" \
		--with-openssl --without-ca-bundle --with-ca-path=/etc/ssl/certs \
		--disable-{shared,dependency-tracking,manual,openssl-auto-load-config} \
		--disable-{ftp,file,ldap,rtsp,dict,telnet,tftp,pop3,imap,smb,smtp,gopher,mqtt} \
		--disable-{ntlm,tls-srp,cookies,doh,netrc,alt-svc,hsts} \
		--without-{zlib,brotli,zstd,libpsl,libgsasl,librtmp,libidn2,nghttp2} &&
		make -C lib -j"$(nproc)" && cp lib/.libs/libcurl.a "$work"
}

build_Zydis() {
	"${compiler[@]}" "${flags[@]}" -DZYDIS_STATIC_BUILD -Iinclude -Isrc -c \
		src/{Decoder,DecoderData,Mnemonic,Register,SharedData,Utils}.c &&
		ar qcs "$work/libZydis.a" ./*.o
}

echo "Building $name into $folder" >&2
cd "$work"
unset MAKEFLAGS
# The latest point release. Not every mirror has the sources of the security updates since.
"$scripts/debian-source.sh" "${name,,}/bookworm"
{ dpkg-source -x ./*.dsc patched && cd patched && "build_$name"; } >"$work/log" 2>&1 || {
	tail -30 "$work/log" >&2
	exit 1
}
echo "${name,,} $(dpkg-parsechangelog -S Version)" >"$folder/$name.source"
cp "$work/lib$name.a" "$folder/lib$name.partial"
mv "$folder/lib$name.partial" "$folder/lib$name.a"
