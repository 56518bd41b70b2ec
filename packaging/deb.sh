#!/bin/sh
# Usage: deb.sh FOLDER OUTPUT_FOLDER [STATIC_PROGRAM ARCHITECTURE]
# Makes a Debian package of what `make install PREFIX=/usr` put into the folder, which it changes.
# A static program takes the place of the one that is there.
set -eu
umask 022

root=$(realpath "$1")
here=$(realpath "$(dirname "$0")")
program=$root/usr/bin/wholestack
docs=$root/usr/share/doc/wholestack
version=$("$program" --version | cut -d ' ' -f 2)

mv "$docs/LICENSE" "$docs/copyright"
if [ $# -gt 2 ]; then
	install "$3" "$program"
	{ echo && cat "$3.licences"; } >>"$docs/copyright"
	depends='/^Depends: /d'
else
	strip --strip-debug "$program"
	# dpkg-shlibdeps wants a debian/control in its working folder.
	libraries=$(cd "$here" && dpkg-shlibdeps -O "$program" 2>/dev/null)
	depends="s/^Depends: /&${libraries#shlibs:Depends=}, /"
fi
gzip -9n "$root/usr/share/man/man1/wholestack.1"
# Debian 12 keeps units under /lib.
mv "$root/usr/lib" "$root/lib"
size=$(du -sk "$root" | cut -f 1)

install -D -t "$root/DEBIAN" "$here/debian/postinst" "$here/debian/prerm"
sed -e '1,/^$/d' -e "$depends" \
	-e "s/^Architecture: any/Architecture: ${4:-$(dpkg --print-architecture)}/" \
	-e "/^Package:/a Version: $version\nInstalled-Size: $size" \
	"$here/debian/control" >"$root/DEBIAN/control"
chmod 755 "$root"
dpkg-deb --root-owner-group --build "$root" "$2"
