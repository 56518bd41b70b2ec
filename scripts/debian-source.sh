#!/bin/bash
# Usage: debian-source.sh PACKAGE
# Fetches a Debian 12 source package into the working folder, which is a scratch one, and unpacks
# its upstream source. It leaves the system's own list of sources alone.
set -euo pipefail

chmod 755 .
mkdir -p lists/partial none
# shellcheck disable=SC2016 # apt fills in these fields
for release in bookworm bookworm-security; do
	apt-get indextargets --no-release-info --format 'deb-src $(REPO_URI) $(RELEASE) main' "Release: $release"
done | sort -u >sources.list
apt=(apt-get -qq -o "Dir::Etc::sourcelist=$PWD/sources.list" -o "Dir::Etc::sourceparts=$PWD/none"
	-o "Dir::State::lists=$PWD/lists" -o "Dir::Cache=$PWD" -o APT::Sandbox::User=root)
"${apt[@]}" update
"${apt[@]}" source --download-only "$1"
tar -xf "$1"_*.orig.tar.?z
