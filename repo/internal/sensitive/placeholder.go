package sensitive

import (
	"errors"
	"io/fs"
	"os"
	"syscall"
)

// Reserve makes sure that something is at path until release is called, since only what exists can be mounted.
// If nothing is, it makes an empty directory, which the last of its users in any process removes.
// The sticky bit tells that from a directory of the user's, also after a crash.
func Reserve(path string) (release func(), err error) {
	for {
		err := os.Mkdir(path, fs.ModeSticky|0o777)
		if errors.Is(err, syscall.EROFS) || errors.Is(err, fs.ErrPermission) || errors.Is(err, fs.ErrNotExist) {
			return func() {}, nil // nor can a command make it
		} else if err != nil && !errors.Is(err, fs.ErrExist) {
			return nil, err
		}
		if info, err := os.Lstat(path); err == nil && !isPlaceholder(info) {
			return func() {}, nil
		}
		dir, err := os.OpenFile(path, os.O_RDONLY|syscall.O_DIRECTORY|syscall.O_NOFOLLOW, 0)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		} else if err != nil {
			return nil, err
		}
		_ = syscall.Flock(int(dir.Fd()), syscall.LOCK_SH) // where there are no locks, it is never removed
		if !isAt(dir, path) {                             // its last user has just removed it
			dir.Close()
			continue
		}
		return func() {
			defer dir.Close()
			if syscall.Flock(int(dir.Fd()), syscall.LOCK_EX|syscall.LOCK_NB) == nil && isAt(dir, path) {
				if err := syscall.Rmdir(path); errors.Is(err, syscall.ENOTEMPTY) { // the user has made it theirs
					if info, err := dir.Stat(); err == nil {
						_ = dir.Chmod(info.Mode() &^ fs.ModeSticky)
					}
				}
			}
		}, nil
	}
}

// RemoveStale removes a placeholder that a crash has left at path.
func RemoveStale(path string) {
	if info, err := os.Lstat(path); err == nil && isPlaceholder(info) {
		if release, err := Reserve(path); err == nil {
			release()
		}
	}
}

func isPlaceholder(info fs.FileInfo) bool { return info.IsDir() && info.Mode()&fs.ModeSticky != 0 }

func isAt(f *os.File, path string) bool {
	open, err := f.Stat()
	named, gone := os.Lstat(path)
	return err == nil && gone == nil && os.SameFile(open, named)
}
