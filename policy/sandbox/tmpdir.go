package sandbox

import (
	"crypto/sha256"
	"encoding/base32"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
)

// shortName returns a link to the scratch directory, for TMPDIR to go through:
// the path of a Unix socket has at most 107 bytes, and programs add up to 60 or
// so. It is the same for every command, and zero if none is needed or can be made.
func shortName(scratch string) Link {
	dir := filepath.Join(realPath("/tmp"), "lode-"+strconv.Itoa(os.Geteuid()))
	link := Link{Target: realPath(scratch)}
	sum := sha256.Sum256([]byte(link.Target))
	name := strings.ToLower(base32.StdEncoding.EncodeToString(sum[:5]))
	if link.Path = filepath.Join(dir, name); len(scratch) <= len(link.Path) || !ownDirectory(dir) {
		return Link{}
	}
	if os.Symlink(link.Target, link.Path) == nil {
		removeDangling(dir, name[:1]) // a share of them, so that the cost stays small
	}
	if target, _ := os.Readlink(link.Path); target != link.Target {
		return Link{}
	}
	return link
}

// ownDirectory makes dir, and reports whether no other user has a say in it.
func ownDirectory(dir string) bool {
	_ = os.Mkdir(dir, 0o700) // it may exist
	info, err := os.Lstat(dir)
	if err != nil {
		return false
	}
	stat, ok := info.Sys().(*syscall.Stat_t)
	return ok && int(stat.Uid) == os.Geteuid() && info.IsDir() && info.Mode().Perm() == 0o700
}

func removeDangling(dir, prefix string) {
	for _, link := range glob(dir, prefix+"*") {
		if _, err := os.Stat(link); errors.Is(err, fs.ErrNotExist) {
			_ = os.Remove(link) // another host may have been quicker
		}
	}
}
