# Starts a script that runs in the sandbox, at the root of the working tree. It uses a
# repository of its own, so nothing that was done to .git matters and nothing there changes.
#
# It takes two arguments: the mirror's objects, and the tree or commit to compare with.
set -eu
objects=$1 base=$2
shift 2

GIT_DIR=$(mktemp -d)
trap 'rm -rf "$GIT_DIR"' EXIT
export GIT_DIR GIT_WORK_TREE="$PWD" GIT_CONFIG_GLOBAL=/dev/null GIT_CONFIG_NOSYSTEM=1
mkdir -p "$GIT_DIR/objects/info" "$GIT_DIR/refs" "$GIT_DIR/info"
echo 'ref: refs/heads/unused' >"$GIT_DIR/HEAD"
printf '%s\n' "$objects" >"$GIT_DIR/objects/info/alternates"
printf '%s\n' '[core]' safecrlf=false fsync=none compression=1 >"$GIT_DIR/config"

# The user's own rules, which the host copied. Files are checked out as they are
# stored, so they must not be filtered or decoded again.
export GIT_CONFIG_COUNT=2 GIT_CONFIG_KEY_0=core.excludesFile GIT_CONFIG_VALUE_0="$objects/info/user-excludes"
export GIT_CONFIG_KEY_1=core.attributesFile GIT_CONFIG_VALUE_1="$objects/info/user-global-attributes"
{
	[ ! -e "$objects/info/user-clone-attributes" ] || cat "$objects/info/user-clone-attributes"
	echo '* -filter !working-tree-encoding'
} >"$GIT_DIR/info/attributes"

git read-tree "$base"
