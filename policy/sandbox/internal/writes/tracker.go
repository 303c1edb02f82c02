//go:build linux && (amd64 || arm64)

package writes

import (
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"github.com/lode-agent/lode/policy/sandbox"
	"github.com/lode-agent/lode/policy/sandbox/internal/seccomp"
)

// interval is how often a tracker looks for the files that its command has finished with.
const interval = 50 * time.Millisecond

// A Tracker tells an observer of the writes of one command.
type Tracker struct {
	observer sandbox.Observer

	mu      sync.Mutex
	writing map[string]func() // by path, what to call when the command has finished with it
	latest  map[int]request   // by thread, the call that may not have returned yet
	timer   *time.Timer       // nil unless a look is due
	gaveUp  func()            // nil until then
}

type request struct {
	seccomp.Request
	paths []string
}

// NewTracker returns a tracker, which must be closed once the command has ended.
func NewTracker(o sandbox.Observer) *Tracker {
	return &Tracker{observer: o, writing: map[string]func(){}, latest: map[int]request{}}
}

// GiveUp tells the observer that the command may change any file.
func (t *Tracker) GiveUp() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.giveUp()
}

func (t *Tracker) giveUp() {
	if t.gaveUp == nil {
		t.gaveUp = t.observer.Changing()
	}
}

// Note takes in a call that is about to go ahead.
func (t *Tracker) Note(r seccomp.Request) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if delete(t.latest, r.Thread); r.Foreign {
		t.giveUp()
		return
	}
	var named []string
	for _, o := range calls[r.Call].operands {
		paths, err := pathsOf(r, o)
		if err != nil && r.Waiting() {
			t.giveUp()
		}
		for i, path := range paths {
			if t.note(r, path); i == 0 {
				named = append(named, path)
			}
		}
	}
	if len(named) == 2 { // both ways, since a rename can be an exchange
		t.noteBelow(r, named[0], named[1])
		t.noteBelow(r, named[1], named[0])
	}
}

// note reports whether the observer cares about path.
func (t *Tracker) note(r seccomp.Request, path string) bool {
	if t.writing[path] == nil {
		done := t.observer.Writing(path)
		if done == nil {
			return false
		}
		t.writing[path] = done
	}
	t.latest[r.Thread] = request{r, append(t.latest[r.Thread].paths, path)}
	if t.timer == nil {
		t.timer = time.AfterFunc(interval, t.look)
	}
	return true
}

// noteBelow notes what a directory that is renamed holds, under both names.
func (t *Tracker) noteBelow(r seccomp.Request, from, to string) {
	if t.writing[from] == nil && t.writing[to] == nil {
		return
	}
	_ = filepath.WalkDir(from, func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return nil // the observer cannot list it either
		}
		if leaves, arrives := t.note(r, path), t.note(r, to+path[len(from):]); !leaves && !arrives && entry.IsDir() {
			return fs.SkipDir
		}
		return nil
	})
}

// look tells the observer which files the command has finished with.
func (t *Tracker) look() {
	t.mu.Lock()
	defer t.mu.Unlock()
	maps.DeleteFunc(t.latest, func(_ int, r request) bool { return r.hasReturned() })
	busy := map[string]bool{}
	for _, r := range t.latest {
		for _, path := range r.paths {
			busy[path] = true
		}
	}
	for path, done := range t.writing {
		if !busy[path] && !mayBeOpenForWriting(path) {
			delete(t.writing, path)
			done()
		}
	}
	if t.timer = nil; len(t.writing) > 0 {
		t.timer = time.AfterFunc(interval, t.look)
	}
}

// hasReturned reports whether the thread has ended, or waits in another call.
func (r request) hasReturned() bool {
	now, err := os.ReadFile(r.Proc("syscall"))
	if err != nil {
		return errors.Is(err, fs.ErrNotExist) || errors.Is(err, unix.ESRCH)
	}
	first, _, _ := strings.Cut(string(now), " ")
	number, running := strconv.Atoi(first)
	return running == nil && number != int(r.Call)
}

// mayBeOpenForWriting asks for a read lease, which the kernel refuses
// while any process can write the file through a descriptor or a mapping.
func mayBeOpenForWriting(path string) bool {
	if info, err := os.Lstat(path); err != nil || !info.Mode().IsRegular() {
		return false
	}
	fd, err := unix.Open(path, unix.O_RDONLY|unix.O_NOFOLLOW|unix.O_NONBLOCK|unix.O_NOCTTY|unix.O_CLOEXEC, 0)
	if err != nil {
		return true
	}
	defer unix.Close(fd)
	// Whoever opens the file during the lease has a signal sent to the host. Go programs get this one all the time.
	_, _ = unix.FcntlInt(uintptr(fd), unix.F_SETSIG, int(unix.SIGURG))
	if _, err := unix.FcntlInt(uintptr(fd), unix.F_SETLEASE, unix.F_RDLCK); err != nil {
		return true
	}
	_, _ = unix.FcntlInt(uintptr(fd), unix.F_SETLEASE, unix.F_UNLCK) // a child that is being forked would keep it past the close
	return false
}

// Close tells the observer that the command has finished with all files.
func (t *Tracker) Close() {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.timer != nil {
		t.timer.Stop()
	}
	for _, done := range t.writing {
		done()
	}
	if clear(t.writing); t.gaveUp != nil {
		t.gaveUp()
	}
}
