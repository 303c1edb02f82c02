# Applies the attributes for line endings and $Id$ to some files, after snapshot_setup.sh.
#
# Arguments: their paths.
# Output: for each, its size and a newline, then what git would store and a newline.

# Git would go by the index for a file of attributes that was deleted.
git ls-files -z --deleted -- ':(glob)**/.gitattributes' | git update-index --force-remove -z --stdin
git update-index --add --replace -- "$@"
printf ':0:%s\0' "$@" | git cat-file -z --batch='%(objectsize)'
