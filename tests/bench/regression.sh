#!/bin/bash
# Usage: regression.sh FOLDER
# Tries the manual's CI recipe on Redmine: unchanged, with its dominant function doubled, and with
# a function of about a tenth doubled. Every run is a new server. Recordings that are in FOLDER
# already are used again. Run it as root from the top of a built checkout.
set -euo pipefail

folder=$1
wholestack=${WHOLESTACK:-build/wholestack}
diffs=20
runs=${RUNS:-5}
requests=60
port=39418
redmine=/usr/share/redmine
variants=(main same dominant tenth)
declare -A files=([dominant]=app/controllers/issues_controller.rb [tenth]=app/models/group_builtin.rb)
declare -A functions=([dominant]='IssuesController#index' [tenth]='GroupBuiltin.load_instance')
# Each does its work twice.
declare -A edits=(
	[dominant]='/^  def index$/,/^  rescue/{
		s/^  def index$/&; pass = 0; while (pass += 1) <= 2; @_response_body = nil; Issue.connection.clear_query_cache/
		s/^  rescue/  end; rescue/
	}'
	[tenth]="s/instance = \\(unscoped.order('id').first\\)/\\1; &/"
)

get() {
	curl --silent --fail --noproxy '*' "http://127.0.0.1:$port/issues?[1-$1]" >/dev/null
}

serve() {
	local file=${files[$1]:-}
	[ -n "$file" ] || exec tests/bench/redmine.sh $port
	sed "${edits[$1]}" "$redmine/$file" >"$folder/$1.rb"
	# shellcheck disable=SC2016 # the inner shell expands them
	exec unshare --mount sh -c 'mount --bind "$1" "$2" && exec tests/bench/redmine.sh "$3"' - \
		"$folder/$1.rb" "$redmine/$file" $port
}

record() {
	local variant=$1 profile=$2 profiler
	serve "$variant" >"$folder/server.log" 2>&1 &
	server=$!
	until get 1; do kill -0 $server && sleep 0.2; done
	get 5
	"$wholestack" record -F 999 -p $server -o "$profile" --ready-fd 3 3>"$folder/ready" 2>/dev/null &
	profiler=$!
	read -r <"$folder/ready"
	get $requests
	kill -TERM $profiler $server
	wait $profiler
	wait $server || true
}

# Prints how many of the diffs failed, and in how many the first row named the function.
compare() {
	local variant=$1 failed=0 named=0 first round before after table
	for ((first = 0; first < diffs; first++)); do
		before=() after=()
		for ((round = first; round < first + runs; round++)); do
			before+=("$folder/main-$round.pb.gz") after+=("$folder/$variant-$round.pb.gz")
		done
		table=$("$wholestack" diff --before "${before[@]}" --after "${after[@]}" \
			--absolute --own --fail-above 10 --cutoff 1% -f top --limit 1 2>/dev/null) || failed=$((failed + 1))
		[[ $table != *"grew     ${functions[$variant]:-?}" ]] || named=$((named + 1))
	done
	echo "$variant: $failed of $diffs failed${functions[$variant]:+, and $named led with ${functions[$variant]}}"
}

mkdir -p "$folder"
[ -p "$folder/ready" ] || mkfifo "$folder/ready"
trap 'jobs -rp | xargs -r kill' EXIT
for ((round = 0; round < diffs + runs - 1; round++)); do
	for variant in "${variants[@]}"; do
		[ -f "$folder/$variant-$round.pb.gz" ] || record "$variant" "$folder/$variant-$round.pb.gz"
	done
done
for variant in "${variants[@]:1}"; do
	compare "$variant"
done
