#!/bin/sh
# Usage: man.sh PROGRAM
# Prints the man page: wholestack.1.in, with each command's --help in place of @COMMANDS@.
set -eu

program=$1
template=$(dirname "$0")/wholestack.1.in

# GLib's help is a usage line, paragraphs, options, and indented blocks under a title.
to_roff() {
	sed 's/\\/\\e/g; s/-/\\-/g; s/…/.../g; s/'\''/\\(aq/g; s/^\./\\\&./' | awk '
		/^Usage:$/ { getline; sub(/^ +/, ""); print ".B " $0; next }
		/^Help Options:$/ { getline; next }
		/^Application Options:$/ { options = 1; next }
		/^$/ { if (block) print ".EE\n.RE"; options = block = 0; gap = 1; next }
		options {
			sub(/^ +/, ""); match($0, /  +/)
			print ".TP\n.B " substr($0, 1, RSTART - 1) "\n" substr($0, RSTART + RLENGTH)
			next
		}
		gap { print ".PP"; gap = 0 }
		/^  / { if (!block) print ".RS 2\n.EX"; block = 1; sub(/^  /, "") }
		{ print }'
}

sed -n "/@COMMANDS@/q; s/@VERSION@/$("$program" --version)/; p" "$template"
for command in $("$program" --help | awk '/^  [a-z]/ { print $1 }'); do
	echo ".SS $command"
	"$program" "$command" --help | to_roff
done
sed '1,/@COMMANDS@/d' "$template"
