package checkpoint

import (
	"context"
	"errors"
	"io/fs"
	"path/filepath"

	"github.com/gofrs/flock"
)

// Pause makes the trackers of dir wait until resume is called. If there is no dir it does nothing.
func Pause(ctx context.Context, dir string) (resume func(), err error) {
	lock := flock.New(filepath.Join(dir, lockName))
	if _, err := lock.TryLockContext(ctx, lockPoll); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	return func() { _ = lock.Unlock() }, nil
}
