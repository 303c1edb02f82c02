package disk

import (
	"errors"
	"os"
	"syscall"
	"time"
)

var errClaimed = errors.New("the session is being made or removed")

// Claim is held while a new session may have a directory but no record. No other
// directory without a record is in use. A claim is a locked file, so one that a
// crash leaves says where to look.
func (d *Dir) Claim(id string) (release func(), err error) {
	for {
		// The id is new, so its holder can only be a pass that saw the file before it was locked.
		if c, err := d.tryClaim(id); !errors.Is(err, errClaimed) {
			return c.release, err
		}
		time.Sleep(time.Millisecond)
	}
}

// ClaimToDelete is Claim for a session that is about to lose its record, which nothing may hold up.
func (d *Dir) ClaimToDelete(id string) (release func()) {
	if c, err := d.tryClaim(id); err == nil {
		return c.release
	}
	return func() {}
}

type claim struct{ file *os.File }

func (c claim) unlock() { _ = c.file.Close() }

func (c claim) release() {
	_ = os.Remove(c.file.Name())
	c.unlock()
}

func (d *Dir) tryClaim(id string) (claim, error) {
	path := d.join(claimsName, id)
	for {
		if err := os.MkdirAll(d.join(claimsName), 0o700); err != nil {
			return claim{}, err
		}
		f, err := os.OpenFile(path, os.O_RDONLY|os.O_CREATE, 0o600)
		if err != nil {
			return claim{}, err
		}
		err = syscall.Flock(int(f.Fd()), syscall.LOCK_EX|syscall.LOCK_NB)
		if err == nil && isAt(f, path) {
			return claim{f}, nil
		}
		if _ = f.Close(); errors.Is(err, syscall.EWOULDBLOCK) {
			return claim{}, errClaimed
		} else if err != nil {
			return claim{}, &os.PathError{Op: "lock", Path: path, Err: err}
		}
	}
}

// isAt is false if the last holder has removed the file since it was opened.
func isAt(f *os.File, path string) bool {
	held, errHeld := f.Stat()
	named, errNamed := os.Stat(path)
	return errHeld == nil && errNamed == nil && os.SameFile(held, named)
}
