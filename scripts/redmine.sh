#!/bin/sh
# Usage: redmine.sh PORT
# Becomes a four-thread puma that serves Debian's Redmine on loopback: the benchmarks' Rails server.
set -eu

echo 'redmine redmine/instances/default/database-type select sqlite3' | debconf-set-selections
"$(dirname "$0")/need-packages.sh" redmine
cd /usr/share/redmine
# Redmine's bundle leaves puma out, so it is loaded first.
RAILS_ENV=production exec ruby -e '
  require "puma/cli"
  Puma::CLI.new(ARGV).run
' -- --threads 4:4 --bind "tcp://127.0.0.1:$1" config.ru
