package live

import (
	"crypto/sha256"
	"io"
	"os"
	"path/filepath"
	"time"

	"golang.org/x/sys/unix"
)

// settleTime is the coarsest clock of a file system. Within it a file can be
// written twice and keep its times.
const settleTime = 2 * time.Second

// A watch tells whether files have changed, mostly for the price of a stat
// each. The files may be missing, and may lie outside the workspace, so what
// they hold must not be shown.
type watch []*stamp

type stamp struct {
	name    string
	stat    fileStat
	sum     [sha256.Size]byte
	settled bool // any later write will show in stat
}

type fileStat struct {
	inode        uint64
	size         int64
	mtime, ctime int64
}

// statOf returns zero for what is not a regular file.
func statOf(name string) fileStat {
	var st unix.Stat_t
	if unix.Stat(name, &st) != nil || st.Mode&unix.S_IFMT != unix.S_IFREG {
		return fileStat{}
	}
	return fileStat{inode: st.Ino, size: st.Size, mtime: st.Mtim.Nano(), ctime: st.Ctim.Nano()}
}

func newStamp(name string) (st stamp, content []byte) {
	st = stamp{name: name, stat: statOf(name)}
	st.settled = time.Since(time.Unix(0, st.stat.ctime)) > settleTime
	if st.stat == (fileStat{}) {
		return st, nil
	}
	if f, err := os.OpenFile(name, os.O_RDONLY|unix.O_NONBLOCK, 0); err == nil {
		defer f.Close()
		content, _ = io.ReadAll(io.LimitReader(f, maxFileBytes)) // Lake reports what cannot be read
	}
	st.sum = sha256.Sum256(content)
	return st, content
}

// add watches a file from now on, and returns its start.
func (w *watch) add(name string) []byte {
	st, content := newStamp(name)
	*w = append(*w, &st)
	return content
}

func (w *watch) addLakefiles(dir string) []byte {
	return append(w.add(filepath.Join(dir, "lakefile.toml")), w.add(filepath.Join(dir, "lakefile.lean"))...)
}

// touched lists the files that were written, even to what they were before:
// Lake may have built what they held in between.
func (w watch) touched() (names []string) {
	for _, st := range w {
		if statOf(st.name) != st.stat || !st.settled && !st.renew() {
			names = append(names, st.name)
		}
	}
	return names
}

// edited reports whether the content of any file differs.
func (w watch) edited() bool {
	for _, st := range w {
		if (!st.settled || statOf(st.name) != st.stat) && !st.renew() {
			return true
		}
	}
	return false
}

// renew reads the file again, and reports whether it holds the same.
func (st *stamp) renew() bool {
	now, _ := newStamp(st.name)
	if now.sum != st.sum {
		return false
	}
	*st = now
	return true
}
