#!/bin/bash
# Usage: debian-source.sh PACKAGE/RELEASE
# Fetches a source package of that Debian release into the working folder, which is a scratch one,
# and unpacks its upstream source. It leaves the system's own list of sources alone.
set -euo pipefail

IFS=/ read -r package release <<<"$1"
chmod 755 .
mkdir -p lists/partial none
apt-get indextargets --no-release-info --format "deb-src \$(REPO_URI) $release main" 'Release: bookworm' |
	sort -u >sources.list
apt=(apt-get -qq -o "Dir::Etc::sourcelist=$PWD/sources.list" -o "Dir::Etc::sourceparts=$PWD/none"
	-o "Dir::State::lists=$PWD/lists" -o "Dir::Cache=$PWD" -o APT::Sandbox::User=root)
"${apt[@]}" update
"${apt[@]}" source --download-only "$package"
tar -xf "$package"_*.orig.tar.?z
