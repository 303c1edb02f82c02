package backup

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/google/renameio/v2"
	"golang.org/x/sys/unix"

	"github.com/lode-agent/lode/lode/internal/tree"
)

const (
	nameLayout = "lode-20060102T150405Z"
	// seriesName is a file in the state directory. It is not backed up, so a server that
	// has lost its state, or was restored, never removes the backups from before.
	seriesName = "backup-series"

	retryAfter = 15 * time.Minute
)

// Options configure a [Schedule]. Dir is required.
type Options struct {
	// Dir holds the backups, each named by its time in UTC, as lode-20260102T150405Z.
	Dir string
	// Every is the time from one to the next: at least a second, and by default 24 hours.
	Every time.Duration
	// Keep is how many stay. The default is 7. Dir needs room for one more.
	Keep int
	// Logger receives a record of each backup and each failure. Nil discards them.
	Logger *slog.Logger
}

// A Schedule backs up a state directory at intervals. After each success it removes its
// oldest backups of that directory, and nothing else. Several processes may run the same one.
type Schedule struct {
	state string
	opts  Options
}

// NewSchedule checks opts, and makes opts.Dir if need be.
func NewSchedule(state string, opts Options) (*Schedule, error) {
	opts.Every, opts.Keep = cmp.Or(opts.Every, 24*time.Hour), cmp.Or(opts.Keep, 7)
	opts.Logger = cmp.Or(opts.Logger, slog.New(slog.DiscardHandler))
	if opts.Every < time.Second || opts.Keep < 1 {
		return nil, fmt.Errorf("backups must be at least a second apart, and one must be kept: not %v and %d", opts.Every, opts.Keep)
	}
	if err := checkPlaces(state, opts.Dir); err != nil {
		return nil, err
	}
	if err := os.MkdirAll(opts.Dir, 0o700); err != nil {
		return nil, err
	}
	if err := unix.Access(opts.Dir, unix.R_OK|unix.W_OK|unix.X_OK); err != nil {
		return nil, &fs.PathError{Op: "write to", Path: opts.Dir, Err: err}
	}
	return &Schedule{state, opts}, nil
}

// Run makes each backup when it is due, until ctx ends. The first is due at once, unless
// there is a recent one. After a failure it tries again within a quarter of an hour.
func (s *Schedule) Run(ctx context.Context) {
	for {
		due, err := s.step(ctx)
		if ctx.Err() != nil {
			return
		} else if err != nil {
			s.opts.Logger.Error("the backup failed", "dir", s.opts.Dir, "error", err)
			due = time.Now().Add(min(s.opts.Every, retryAfter))
		}
		select {
		case <-ctx.Done():
			return
		case <-time.After(time.Until(due)):
		}
	}
}

// step makes a backup if one is due, and returns when the next is.
func (s *Schedule) step(ctx context.Context) (due time.Time, err error) {
	parent, err := tree.LockParent(ctx, s.opts.Dir)
	if err != nil {
		return due, err
	}
	defer parent.Close()
	series, err := s.series()
	if err != nil {
		return due, err
	}
	earlier, err := s.list(series)
	if err != nil {
		return due, err
	}
	now := time.Now().UTC()
	for _, b := range earlier {
		// One from the future, by a clock that was wrong, must not put off all others.
		if due = b.Time.Add(s.opts.Every); !b.Time.After(now) && due.After(now) {
			return due, nil
		}
	}
	name := now.Format(nameLayout)
	info := Info{Dir: filepath.Join(s.opts.Dir, name), Time: now}
	if err := parent.Make(name, func(dir string) (err error) {
		info, err = write(ctx, s.state, dir, manifest{Series: series, Info: info})
		return err
	}); err != nil {
		return due, err
	}
	s.opts.Logger.Info("backed up", "dir", info.Dir, "sessions", info.Sessions, "bytes", info.Bytes, "seconds", time.Since(now).Seconds())
	for _, warning := range info.Warnings() {
		s.opts.Logger.Warn(warning, "dir", info.Dir)
	}
	for _, old := range earlier[min(len(earlier), s.opts.Keep-1):] {
		if err := parent.Remove(filepath.Base(old.Dir)); err != nil {
			s.opts.Logger.Warn("an old backup could not be removed", "dir", old.Dir, "error", err)
		}
	}
	return now.Add(s.opts.Every), nil
}

// list returns the backups of a series, the latest first. One that has been renamed is no longer its own.
func (s *Schedule) list(series string) (backups []Info, err error) {
	entries, err := os.ReadDir(s.opts.Dir)
	for _, e := range slices.Backward(entries) {
		m, unread := readManifest(filepath.Join(s.opts.Dir, e.Name()))
		if unread == nil && e.IsDir() && m.Series == series && e.Name() == m.Time.Format(nameLayout) {
			backups = append(backups, m.Info)
		}
	}
	return backups, err
}

func (s *Schedule) series() (string, error) {
	path := filepath.Join(s.state, seriesName)
	if id, err := os.ReadFile(path); len(id) > 0 || err != nil && !errors.Is(err, fs.ErrNotExist) {
		return string(id), err
	}
	id := rand.Text()
	return id, renameio.WriteFile(path, []byte(id), 0o600, renameio.WithTempDir(s.state))
}
