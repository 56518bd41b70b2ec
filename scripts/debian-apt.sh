#!/bin/bash
# Usage: debian-apt.sh RELEASE ARCHITECTURE ARGUMENT...
# Runs apt-get for any Debian release and processor, from the mirror that this system uses. Its
# state is in the working folder, which is a scratch one, and it downloads into archives/ there. A
# file called status says what to take as installed. The system's own state is left alone.
set -euo pipefail

release=$1 architecture=$2
shift 2
apt=(apt-get -qq -o "Dir::Etc::sourcelist=$PWD/sources.list" -o "Dir::Etc::sourceparts=$PWD/none"
	-o "Dir::State::lists=$PWD/lists" -o "Dir::State::status=$PWD/status" -o "Dir::Cache=$PWD"
	-o "APT::Architecture=$architecture" -o "APT::Architectures=$architecture"
	-o "APT::Sandbox::User=$(id -un)" -o Acquire::Languages=none -o Debug::NoLocking=true)

if [ ! -e sources.list ]; then
	mkdir -p lists/partial archives/partial none
	touch status
	# shellcheck disable=SC2016 # apt fills in this field
	apt-get indextargets --no-release-info --format "deb \$(REPO_URI) $release main" 'Release: bookworm' |
		sort -u >sources.list
	"${apt[@]}" update
fi
exec "${apt[@]}" "$@"
