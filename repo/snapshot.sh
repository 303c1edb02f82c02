# Reads the whole working tree, after snapshot_setup.sh.
#
# Arguments: the project directory, and a word if submodules were checked out.
# Output: the nested clones, each ended by NUL; a NUL; the tree's id and a newline; a pack of what is new.
project=$1 has_submodules=$2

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
