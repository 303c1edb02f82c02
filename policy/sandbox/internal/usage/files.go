package usage

import (
	"errors"
	"os"
	"time"

	"golang.org/x/sys/unix"
)

const (
	sector     = 512     // the unit of a file's count of blocks
	entryBytes = 4 << 10 // the least that a file counts for, so that empty ones are not free
	maxDepth   = 256     // each level of a walk holds a directory open
)

// Space describes a file system.
type Space struct {
	Device     uint64
	Size, Free int64

	inodes, freeInodes int64
	inMemory           bool
}

// SpaceAt describes the file system that holds path.
func SpaceAt(path string) (Space, error) {
	var (
		stat unix.Stat_t
		fs   unix.Statfs_t
	)
	if err := errors.Join(unix.Stat(path, &stat), unix.Statfs(path, &fs)); err != nil {
		return Space{}, err
	}
	bytes := func(blocks uint64) int64 { return int64(blocks * uint64(fs.Bsize)) }
	return Space{
		Device: idOf(&stat).device, Size: bytes(fs.Blocks), Free: bytes(fs.Bavail),
		inodes: int64(fs.Files), freeInodes: int64(fs.Ffree), inMemory: isTmpfs(&fs),
	}, nil
}

// Floor returns the free space that commands must leave.
func (s Space) Floor() int64 { return min(s.Size/10, 1<<30) }

// Room returns the free space above the floor, which is negative below it. A
// file system that is running out of inodes has none.
func (s Space) Room() int64 {
	if s.freeInodes < min(s.inodes/10, 10_000) {
		return -1
	}
	return s.Free - s.Floor()
}

// TakenSince returns by how much the file system has filled up since it was as before.
func (s Space) TakenSince(before Space) int64 {
	return max(before.Free-s.Free, 0) + max(before.freeInodes-s.freeInodes, 0)*entryBytes
}

// FileTime returns the time that a file changed now would get.
func FileTime() time.Time {
	var now unix.Timespec
	_ = unix.ClockGettime(fileClock, &now) // the clock exists
	return time.Unix(now.Unix())
}

type fileID struct{ device, inode uint64 }

func idOf(stat *unix.Stat_t) fileID {
	return fileID{uint64(stat.Dev), stat.Ino} //nolint:unconvert // its type differs between systems
}

// Files adds up the disk space of files. One with several names counts once.
type Files struct {
	// Since is the time from which a change makes a file count as Recent too.
	Since         time.Time
	Bytes, Recent int64
	// Partial means that a directory could not be read, and may hold any amount.
	Partial bool

	seen map[fileID]bool
}

// AddDir adds all that is in dir. It follows no link below it.
func (f *Files) AddDir(dir string) { f.walk(unix.AT_FDCWD, dir+"/.", 0) }

// AddDeleted adds the deleted files on one device that t keeps open.
func (f *Files) AddDeleted(t Tree, device uint64) {
	t.eachUnnamed(func(_ string, stat *unix.Stat_t) {
		if idOf(stat).device == device && f.first(stat) {
			f.add(stat)
		}
	})
}

// walk goes by descriptors, since commands can make paths of any length.
func (f *Files) walk(parent int, name string, depth int) {
	fd, err := unix.Openat(parent, name, unix.O_RDONLY|unix.O_DIRECTORY|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0)
	if err != nil {
		f.note(err)
		return
	}
	dir := os.NewFile(uintptr(fd), name)
	defer dir.Close()
	var stat unix.Stat_t
	if unix.Fstat(fd, &stat) == nil && !f.first(&stat) { // one of the trees lies in another
		return
	}
	entries, err := dir.Readdirnames(0)
	f.note(err)
	for _, entry := range entries {
		err := unix.Fstatat(fd, entry, &stat, unix.AT_SYMLINK_NOFOLLOW)
		switch isDir := stat.Mode&unix.S_IFMT == unix.S_IFDIR; {
		case err != nil:
			f.note(err)
		case isDir && depth == maxDepth:
			f.Partial = true
		case isDir:
			f.add(&stat)
			f.walk(fd, entry, depth+1)
		case stat.Nlink == 1 || f.first(&stat):
			f.add(&stat)
		}
	}
}

func (f *Files) note(err error) {
	// A command may be deleting files meanwhile.
	f.Partial = f.Partial || err != nil && !errors.Is(err, unix.ENOENT) && !errors.Is(err, unix.ENOTDIR)
}

// first reports whether the file has not been seen before.
func (f *Files) first(stat *unix.Stat_t) bool {
	if f.seen == nil {
		f.seen = map[fileID]bool{}
	}
	known := f.seen[idOf(stat)]
	f.seen[idOf(stat)] = true
	return !known
}

func (f *Files) add(stat *unix.Stat_t) {
	size := max(stat.Blocks*sector, entryBytes)
	f.Bytes += size
	if !time.Unix(stat.Ctim.Unix()).Before(f.Since) {
		f.Recent += size
	}
}
