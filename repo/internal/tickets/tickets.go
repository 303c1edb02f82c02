// Package tickets lets the processes of one machine take turns, in the order in
// which they ask.
//
// Each has a file, which it keeps locked and touches every second, and waits for
// those that were there before it. A ticket that is unlocked is a dead process's,
// and one that goes untouched is a stopped process's. Neither holds anybody up.
package tickets

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/gofrs/flock"
)

const (
	suffix    = ".ticket"
	issueLock = "tickets.lock"

	poll    = 10 * time.Millisecond
	touch   = time.Second
	silence = 10 * time.Second
)

// A Dir is where the tickets are. It may hold other files too.
type Dir string

// TakeTurn waits until no living process has an earlier ticket for key.
func (d Dir) TakeTurn(ctx context.Context, key string) (release func(), err error) {
	ticket, earlier, err := d.issue(ctx, key)
	if err != nil {
		return nil, err
	}
	release = keep(ticket)
	for _, path := range earlier {
		for isLocked(path) && isFresh(path) {
			select {
			case <-time.After(poll):
			case <-ctx.Done():
				release()
				return nil, context.Cause(ctx)
			}
		}
	}
	return release, nil
}

// issue returns a new ticket, and the paths of those for key that are before it.
// It removes the tickets of dead processes.
func (d Dir) issue(ctx context.Context, key string) (ticket *flock.Flock, earlier []string, err error) {
	if err := os.MkdirAll(string(d), 0o700); err != nil {
		return nil, nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, silence)
	defer cancel()
	issuing := flock.New(filepath.Join(string(d), issueLock))
	defer issuing.Close()
	if _, err := issuing.TryLockContext(ctx, time.Millisecond); err != nil {
		return nil, nil, fmt.Errorf("lock %s: %w", issuing.Path(), err)
	}
	entries, err := os.ReadDir(string(d))
	if err != nil {
		return nil, nil, err
	}
	for _, entry := range entries {
		switch path := filepath.Join(string(d), entry.Name()); {
		case !strings.HasSuffix(path, suffix):
		case !isLocked(path):
			_ = os.Remove(path) // or its owner just has
		case strings.HasPrefix(entry.Name(), key+"-"):
			earlier = append(earlier, path)
		}
	}
	ticket = flock.New(filepath.Join(string(d), key+"-"+rand.Text()+suffix))
	if err := ticket.Lock(); err != nil { // nobody else knows of it yet
		return nil, nil, err
	}
	_ = os.Chtimes(ticket.Path(), time.Time{}, time.Now()) // a file server may have another clock
	return ticket, earlier, nil
}

// keep touches ticket until release is called.
func keep(ticket *flock.Flock) (release func()) {
	var touching sync.WaitGroup
	stop := make(chan struct{})
	touching.Go(func() {
		for {
			select {
			case <-time.After(touch):
				_ = os.Chtimes(ticket.Path(), time.Time{}, time.Now()) // at worst the turn is lost
			case <-stop:
				return
			}
		}
	})
	return sync.OnceFunc(func() {
		close(stop)
		touching.Wait()
		_, _ = os.Remove(ticket.Path()), ticket.Close()
	})
}

func isLocked(path string) bool {
	ticket := flock.New(path, flock.SetFlag(os.O_RDONLY))
	defer ticket.Close()
	free, err := ticket.TryRLock()
	return !free && !errors.Is(err, fs.ErrNotExist)
}

func isFresh(path string) bool {
	info, err := os.Stat(path)
	return err == nil && time.Since(info.ModTime()).Abs() < silence
}
