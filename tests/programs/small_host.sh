#!/bin/bash
# Usage: small_host.sh FOLDER
# Runs rdoc, lib2to3 and perltidy over and over beside 50 idle programs, until its input ends.
set -eum

again() {
	while "$@" </dev/null >/dev/null 2>&1; do :; done
}

again rdoc -q --dry-run /usr/lib/ruby/vendor_ruby/rubygems &
again /usr/bin/python3 -m lib2to3 -p /usr/lib/python3.11/{email,asyncio} &
again perltidy -st "$(perl -MMath::BigFloat -e 'print $INC{"Math/BigFloat.pm"}')" &
"$(dirname "$0")/named_sleepers.sh" 50 "$1"
kill %1 %2 %3
