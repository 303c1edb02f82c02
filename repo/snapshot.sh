# Runs in the sandbox, at the root of the working tree. It uses a repository of
# its own, so nothing that was done to .git matters and nothing there changes.
#
# Arguments: the mirror's objects, the tree or commit to compare with, the project directory.
# Output: the nested clones, each ended by NUL; a NUL; the tree's id and a newline; a pack of what is new.
set -eu
objects=$1 base=$2 project=$3

GIT_DIR=$(mktemp -d)
trap 'rm -rf "$GIT_DIR"' EXIT
export GIT_DIR GIT_WORK_TREE="$PWD" GIT_CONFIG_GLOBAL=/dev/null GIT_CONFIG_NOSYSTEM=1
mkdir -p "$GIT_DIR/objects/info" "$GIT_DIR/refs" "$GIT_DIR/info"
echo 'ref: refs/heads/unused' >"$GIT_DIR/HEAD"
printf '%s\n' "$objects" >"$GIT_DIR/objects/info/alternates"
printf '%s\n' '[core]' excludesFile=/dev/null attributesFile=/dev/null safecrlf=false fsync=none compression=1 >"$GIT_DIR/config"
echo '* -filter -ident !working-tree-encoding' >"$GIT_DIR/info/attributes"

git read-tree "$base"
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
