# Runs in the sandbox, at the root of the working tree. It uses a repository of
# its own, so nothing that was done to .git matters and nothing there changes.
#
# Arguments: the mirror's objects, the tree or commit to compare with, the project directory,
# and a word if submodules were checked out.
# Output: the nested clones, each ended by NUL; a NUL; the tree's id and a newline; a pack of what is new.
set -eu
objects=$1 base=$2 project=$3 has_submodules=$4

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
# Or add would run git in each submodule, with whatever settings it has there.
if [ -n "$has_submodules" ]; then
	git ls-files -z --stage | tr '\0\n' '\n\0' | LC_ALL=C sed -n 's/^160000 [0-9a-f]* 0.//p' | tr '\0\n' '\n\0' |
		git update-index --assume-unchanged -z --stdin
fi
git update-index -q --ignore-submodules --refresh # or add would store every file again
git add --update

# If git init was run in the project directory, an entry below it keeps git
# from taking the whole project for a nested clone.
placeholder=
if [ -n "$project" ] && [ -e "$project/.git" ]; then
	placeholder=$project/.lode-incoming
	git update-index --add --cacheinfo 100644 "$(git hash-object --stdin </dev/null)" "$placeholder"
fi
git ls-files -z --others --exclude-standard -x .lake -x .lode-incoming >"$GIT_DIR/untracked"
[ -z "$placeholder" ] || git update-index --force-remove -- "$placeholder"

# A nested clone is listed as "name/", which update-index passes over.
git update-index --add --remove --replace -z --stdin <"$GIT_DIR/untracked"
tr '\0\n' '\n\0' <"$GIT_DIR/untracked" | LC_ALL=C sed -n '/\/$/p' | tr '\0\n' '\n\0'

tree=$(git write-tree)
printf '\0%s\n' "$tree"
printf '%s\n^%s^{tree}\n' "$tree" "$base" | git pack-objects -q --revs --window=0 --stdout
