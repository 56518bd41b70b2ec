#!/bin/sh
# Usage: deb.sh FOLDER
# Makes a Debian package, next to the folder, of what `make install PREFIX=/usr` put into it.
set -eu
umask 022

root=$(realpath "$1")
here=$(realpath "$(dirname "$0")")
version=$("$root/usr/bin/wholestack" --version | cut -d ' ' -f 2)

strip --strip-debug "$root/usr/bin/wholestack"
gzip -9n "$root/usr/share/man/man1/wholestack.1"
mv "$root/usr/share/doc/wholestack/LICENSE" "$root/usr/share/doc/wholestack/copyright"
# Debian 12 keeps units under /lib.
mv "$root/usr/lib" "$root/lib"
size=$(du -sk "$root" | cut -f 1)
# dpkg-shlibdeps wants a debian/control in its working folder.
depends=$(cd "$here" && dpkg-shlibdeps -O "$root/usr/bin/wholestack" 2>/dev/null)

install -D -t "$root/DEBIAN" "$here/debian/postinst" "$here/debian/prerm"
sed -e '1,/^$/d' -e "s/^Depends: /&${depends#shlibs:Depends=}, /" \
	-e "s/^Architecture: any/Architecture: $(dpkg --print-architecture)/" \
	-e "/^Package:/a Version: $version\nInstalled-Size: $size" \
	"$here/debian/control" >"$root/DEBIAN/control"
chmod 755 "$root"
dpkg-deb --root-owner-group --build "$root" "$(dirname "$root")"
