# Runs in the sandbox, at the root of the working tree, and changes nothing.
#
# Arguments: for the working tree and each submodule, its path and the commit that it is based on.
# Output: a word for the first thing that one of their own repositories has and that commit lacks, if any.
set -eu

ask() { git -C "./$path" --git-dir=.git -c core.fsmonitor=false "$@"; }
found() {
	[ -n "$2" ] || return 0
	echo "$1"
	exit
}

while [ $# -gt 0 ]; do
	path=$1 base=$2
	shift 2
	[ -e "$path/.git" ] || continue
	# One at a time, so that a failure is not taken for an empty answer.
	stash=$(ask for-each-ref refs/stash)
	commits=$(ask rev-list --max-count=1 --all --not "$base" --remotes)
	staged=$(ask diff-index --cached --name-only --ignore-submodules "$base" --)
	found stash "$stash"
	found commits "$commits"
	found staged "$staged"
	[ ! -d "$path/.git/worktrees" ] || found worktrees "$(ls -A "$path/.git/worktrees")"
done
