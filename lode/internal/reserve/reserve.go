// Package reserve sets disk space aside in a file, for writes that must succeed
// when the disk is full. Several processes may share one.
package reserve

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
)

const (
	maxSize   = 4 << 20  // ends hundreds of runs
	firstStep = 16 << 10 // of what is given up for one write
	minInodes = 16       // a new session's files
)

// A File is the path of a reserve.
type File string

// Exhausted reports whether err says that a disk or a quota is full.
func Exhausted(err error) bool {
	return errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT)
}

// Fill makes the reserve whole. It fails with ENOSPC unless as much again is then free.
func (f File) Fill() error {
	var disk syscall.Statfs_t
	if err := syscall.Statfs(filepath.Dir(string(f)), &disk); err != nil {
		return err
	}
	total, free := int64(disk.Blocks)*int64(disk.Bsize), int64(disk.Bavail)*int64(disk.Bsize) //nolint:unconvert // the types differ between systems
	if total == 0 {                                                                           // some file systems do not say
		return nil
	}
	file, err := os.OpenFile(string(f), os.O_WRONLY|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	size, held := min(maxSize, total/8), heldBy(info)
	if free+min(held, size) < 2*size || disk.Files > 0 && disk.Ffree < minInodes {
		return syscall.ENOSPC
	}
	if held >= size {
		return nil
	}
	return allocate(file, size)
}

// heldBy goes by blocks too: a copy of the directory may have made the file sparse.
func heldBy(info fs.FileInfo) int64 {
	return min(info.Size(), info.Sys().(*syscall.Stat_t).Blocks*512)
}

// Spend calls write, and again with some of the reserve given up for as long as
// it finds the disk full. It goes by steps, since whatever filled the disk may
// take what is left over.
func (f File) Spend(write func() error) error {
	for step := int64(firstStep); ; step *= 2 {
		err := write()
		if !Exhausted(err) {
			return err
		}
		info, statErr := os.Stat(string(f))
		if statErr != nil || info.Size() == 0 || step > maxSize || os.Truncate(string(f), max(info.Size()-step, 0)) != nil {
			return err
		}
	}
}

func writeZeros(file *os.File, size int64) error {
	_, err := file.WriteAt(make([]byte, size), 0)
	return err
}
