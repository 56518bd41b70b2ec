# Bash completion for wholestack. It reads the commands, options and their values from --help.

# The values that an option takes, by the name that the help gives its argument. The description of
# a choice ends with a colon and a list.
_wholestack_values() {
	local program=$1 help=$2 argument=$3
	case $argument in
	PID*) ps -e -o pid= ;;
	WHICH | ORDER | EVENT)
		sed -n "s/ ([^)]*)//g; s/ or /,/g; s/.*=$argument [^:]*: //p" <<<"$help" |
			tr , '\n' | sed 's/:.*/:/'
		;;
	FORMAT) "$program" report --help | sed -n 's/ ([^)]*)//g; s/,//g; s/^Formats://p' ;;
	esac
}

_wholestack() {
	local cur prev words cword split i
	_init_completion -s -n : || return
	local program=${words[0]} help argument
	__expand_tilde_by_ref program

	if ((cword == 1)); then
		mapfile -t COMPREPLY < <(compgen -W \
			"$("$program" --help | awk '/^  [-a-z]/ { print $1 }') --help" -- "$cur")
		return
	fi
	for ((i = 2; i < cword; i++)); do
		if [[ ${words[i]} == -- ]]; then
			# It counts in COMP_WORDS, where = and : are words of their own.
			while [[ ${COMP_WORDS[i]} != -- ]]; do ((i++)); done
			_command_offset $((i + 1))
			return
		fi
	done

	help=$("$program" "${words[1]}" --help 2>/dev/null)
	argument=$(awk -v option="$prev" '/^  -/ {
		split($1 ~ /,$/ ? $2 : $1, long, "=")
		if ($1 == option "," || long[1] == option) print long[2] }' <<<"$help")
	if [[ $argument == DIR || $argument == PATH ]]; then
		_filedir -d
	elif [[ $argument && $argument != FILE* ]]; then
		mapfile -t COMPREPLY < <(compgen -W \
			"$(_wholestack_values "$program" "$help" "$argument")" -- "$cur")
		[[ ${COMPREPLY[0]-} != *: ]] || compopt -o nospace
	elif [[ $cur == -* && $split == false ]]; then
		mapfile -t COMPREPLY < <(compgen -W \
			"$(grep -oP '^  (-\w, )?\K--[\w-]+' <<<"$help")" -- "$cur")
	else
		_filedir
	fi
}

complete -F _wholestack wholestack
