# Runs in the sandbox, at the root of the working tree. Like snapshot.sh, it
# uses a repository of its own.
#
# Arguments: the mirror's objects; then, for each submodule, its path and the commit that was checked out.
# Output: the files that differ from those commits, and the submodules that are gone, each ended by NUL.
set -eu
objects=$1
shift

GIT_DIR=$(mktemp -d)
trap 'rm -rf "$GIT_DIR"' EXIT
export GIT_DIR GIT_WORK_TREE=. GIT_CONFIG_GLOBAL=/dev/null GIT_CONFIG_NOSYSTEM=1
mkdir -p "$GIT_DIR/objects/info" "$GIT_DIR/refs" "$GIT_DIR/info"
echo 'ref: refs/heads/unused' >"$GIT_DIR/HEAD"
printf '%s\n' "$objects" >"$GIT_DIR/objects/info/alternates"
echo '* -text -filter -ident !eol !working-tree-encoding' >"$GIT_DIR/info/attributes"

while [ $# -gt 0 ]; do
	path=$1 commit=$2
	shift 2
	if [ -L "$path" ] || [ ! -d "$path" ]; then
		printf '%s\0' "$path"
		continue
	fi
	git -C "./$path" read-tree "$commit"
	git -C "./$path" -c core.excludesFile="$objects/info/user-excludes" ls-files -z --modified --others --exclude-standard -x .lake >"$GIT_DIR/names"
	[ ! -s "$GIT_DIR/names" ] || xargs -0 sh -c 'for name; do printf "%s/%s\0" "${0#./}" "$name"; done' "./$path" <"$GIT_DIR/names"
done
