#!/bin/sh
# Usage: redmine.sh PORT [RACKUP_FILE]
# Becomes a four-thread puma that serves Debian's Redmine on loopback: the benchmarks' Rails server.
set -eu

echo 'redmine redmine/instances/default/database-type select sqlite3' | debconf-set-selections
"$(dirname "$0")/../../scripts/need-packages.sh" redmine
cd /usr/share/redmine
# Redmine's bundle leaves puma out, so it is loaded first.
# shellcheck disable=SC2016 # the program is Ruby
RAILS_ENV=production exec ruby -e '
  $stdout.sync = true
  require "puma/cli"
  Puma::CLI.new(ARGV).run
' -- --threads 4:4 --quiet --bind "tcp://127.0.0.1:$1" "${2:-config.ru}"
