package search

import (
	"maps"
	"path/filepath"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"
)

// settleTime is the coarsest clock of a file system. Within it a file can be
// written twice and keep its times.
const settleTime = 2 * time.Second

// A fileStat changes when a file does. That of a missing file is zero.
type fileStat struct {
	inode              uint64
	size, mtime, ctime int64
	dir                bool
}

func statOf(path string) fileStat { return statAt(unix.AT_FDCWD, path) }

func statAt(dir int, name string) fileStat {
	var st unix.Stat_t
	if unix.Fstatat(dir, name, &st, 0) != nil {
		return fileStat{}
	}
	return fileStat{inode: st.Ino, size: st.Size, mtime: st.Mtim.Nano(), ctime: st.Ctim.Nano(), dir: st.Mode&unix.S_IFMT == unix.S_IFDIR}
}

func (s fileStat) exists() bool { return s != fileStat{} }

// settled reports whether any later write will show.
func (s fileStat) settled() bool { return time.Since(time.Unix(0, s.ctime)).Abs() > settleTime }

// A watch tells whether any of some files has changed, for the price of a stat each.
type watch struct {
	dirs      map[string][]watched
	unsettled bool
}

type watched struct {
	name string
	stat fileStat
}

// add watches a file, which the caller must read only afterwards.
func (w *watch) add(path string) fileStat {
	if w.dirs == nil {
		w.dirs = map[string][]watched{}
	}
	dir, name := filepath.Split(path)
	stat := statOf(path)
	w.dirs[dir], w.unsettled = append(w.dirs[dir], watched{name, stat}), w.unsettled || !stat.settled()
	return stat
}

func (w *watch) changed() bool {
	var changed atomic.Bool
	changed.Store(w.unsettled)
	var workers sync.WaitGroup
	for dirs := range slices.Chunk(slices.Collect(maps.Keys(w.dirs)), max(100, len(w.dirs)/runtime.GOMAXPROCS(0)+1)) {
		workers.Go(func() {
			for _, dir := range dirs {
				if !changed.Load() && changedIn(dir, w.dirs[dir]) {
					changed.Store(true)
				}
			}
		})
	}
	workers.Wait()
	return changed.Load()
}

// changedIn looks the directory up once, since that is most of what a stat costs.
func changedIn(dir string, files []watched) bool {
	fd, err := unix.Open(dir, unix.O_RDONLY|unix.O_DIRECTORY|unix.O_CLOEXEC, 0)
	if err != nil {
		return slices.ContainsFunc(files, func(f watched) bool { return statOf(dir+f.name) != f.stat })
	}
	defer unix.Close(fd)
	return slices.ContainsFunc(files, func(f watched) bool { return statAt(fd, f.name) != f.stat })
}
