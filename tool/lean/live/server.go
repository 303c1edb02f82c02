// Package live keeps Lean's language server warm for a workspace, so that an
// edit is checked from where it differs and not from the top of the file.
//
// A [Server] works on the files as they are on disk, whoever changed them, and
// never writes one. Each call first brings Lean up to date with the file, its
// imports and the Lake configuration, and answers only if they were still the
// same afterwards. That Lean rejects a text is a result; that it could not
// finish is an error.
//
// A file is checked by its own Lake package, that of the nearest lakefile.
// Paths are relative to the project directory. [LSP], [ProbeTool] and [SaveTool]
// offer the operations to a model.
package live

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/lode-agent/lode/repo"
	"github.com/lode-agent/lode/tool/lean"
	"github.com/lode-agent/lode/tool/lean/incident"
)

// Errors to test for with [errors.Is].
var (
	// ErrIncomplete means that time ran out. Lean goes on working, so a later call may succeed.
	ErrIncomplete = errors.New("timed out: checking is incomplete")
	// ErrCrashed means that Lean died during the call. The next call restarts it.
	ErrCrashed = errors.New("the Lean process crashed, ran out of memory or was stopped; the next call restarts it")
	// ErrClosed is the error of every call after [Server.Close].
	ErrClosed = errors.New("the Lean server is closed")
)

// Options configures a [Server].
type Options struct {
	// Pool caps the servers that run at once. Nil means that this one counts alone.
	Pool *Pool
	// MaxFiles caps the open files of one Lake package, each of which is a process. Zero means 4.
	MaxFiles int
	// Idle is how long Lean stays running without a call. Zero means 10 minutes.
	Idle time.Duration
	// Timeout bounds one call, building imports included. Zero means 5 minutes.
	Timeout time.Duration
	// MemoryMiB is the resident size, mapped imports included, at which a Lean
	// process gives up. Zero means 16384.
	MemoryMiB int
	// Lean says where built dependencies come from, and bounds builds.
	Lean lean.Options
	// Plugins is a directory in which to keep the compiled plugin that makes
	// probes and saves fast. Lean runs what is in it, so it must belong to one
	// owner. Empty means that no plugin is used.
	Plugins string
	// ExpectProbes has the plugin's part for probes compiled as Lean starts, if
	// it has not been, and not when the first probe comes.
	ExpectProbes bool
	// LazyIndex leaves Lean's index of references unread until a call needs it.
	// Otherwise it is also read once the server is idle, which takes a core for up to a minute.
	LazyIndex bool
	// Incidents gets a record of each process that dies.
	Incidents incident.Log
	// Logger receives starts and stops. Nil discards them.
	Logger *slog.Logger
}

// A Server is the Lean language server of one workspace. It starts Lean when
// asked something, and again after it has stopped. It is safe for concurrent use.
type Server struct {
	ws    *repo.Workspace
	opts  Options
	life  context.Context // ends with Close
	end   context.CancelCauseFunc
	tasks sync.WaitGroup // one for each process

	saving   chan struct{} // holds a token during a save
	patience time.Duration // with a worker that does not answer

	mu       sync.Mutex          // also guards the processes, documents and revisions
	procs    map[string]*process // the latest of each package, by its directory; it may have stopped
	calls    int                 // in flight
	left     signal              // a call has ended
	lastUsed time.Time
	idle     *time.Timer
	version  int // the last given to any file, so that none is given twice
	stats    Stats
	unusable map[string]error // by its file, why a library could not be built or loaded
}

// New returns the server of ws. It starts nothing.
func New(ws *repo.Workspace, opts Options) *Server {
	opts.Pool = cmp.Or(opts.Pool, NewPool(1))
	opts.MaxFiles = cmp.Or(max(opts.MaxFiles, 0), 4)
	opts.Idle = cmp.Or(opts.Idle, 10*time.Minute)
	opts.Timeout = cmp.Or(opts.Timeout, 5*time.Minute)
	opts.MemoryMiB = cmp.Or(max(opts.MemoryMiB, 0), 16<<10)
	opts.Logger = cmp.Or(opts.Logger, slog.New(slog.DiscardHandler))
	s := &Server{ws: ws, opts: opts, saving: make(chan struct{}, 1), patience: defaultPatience, procs: map[string]*process{}, unusable: map[string]error{}}
	s.life, s.end = context.WithCancelCause(context.Background())
	return s
}

// enter begins a call. Until leave, the server is not idle.
func (s *Server) enter(ctx context.Context) (_ context.Context, leave func()) {
	ctx, expire := context.WithTimeoutCause(ctx, s.opts.Timeout, ErrIncomplete)
	ctx, release := either(ctx, s.life)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.calls++
	s.stats.Calls++
	return ctx, func() {
		release()
		expire()
		s.leave()
		s.opts.Pool.wake()
	}
}

func (s *Server) leave() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.calls--
	s.lastUsed = time.Now()
	s.left.broadcast()
	if s.idle != nil {
		s.idle.Stop()
	}
	if s.calls == 0 && len(s.running()) > 0 {
		s.idle = time.AfterFunc(s.opts.Idle, s.stopIfIdle)
	}
}

// running lists the processes that are alive. The caller holds the lock.
func (s *Server) running() []*process {
	return slices.DeleteFunc(slices.Collect(maps.Values(s.procs)), func(p *process) bool { return !p.alive() })
}

// document returns an open file, or nil. The caller holds the lock.
func (s *Server) document(file string) *document {
	for _, p := range s.running() {
		if doc := p.docs[file]; doc != nil {
			return doc
		}
	}
	return nil
}

func (s *Server) idleSince() (time.Time, bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.lastUsed, s.calls == 0
}

func (s *Server) stopIfIdle() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, p := range s.procs {
		if s.calls == 0 {
			p.stop(errors.New("idle"))
		}
	}
}

// Drop waits for the calls in flight and stops Lean. It reports whether Lean
// was running. The next call starts afresh.
func (s *Server) Drop(ctx context.Context) (bool, error) {
	s.mu.Lock()
	for s.calls > 0 {
		if err := s.left.wait(ctx, &s.mu); err != nil {
			s.mu.Unlock()
			return false, err
		}
	}
	running, procs := len(s.running()) > 0, maps.Clone(s.procs)
	for _, p := range procs {
		p.stop(errSuperseded)
	}
	s.mu.Unlock()
	for _, p := range procs {
		<-p.done
	}
	return running, nil
}

// Close fails the calls in flight, and returns when every process has ended.
func (s *Server) Close() error {
	s.mu.Lock()
	s.end(ErrClosed)
	if s.idle != nil {
		s.idle.Stop()
	}
	s.mu.Unlock()
	s.tasks.Wait()
	return nil
}

// Stats returns the server's counters. It starts nothing.
func (s *Server) Stats(context.Context) (Stats, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	stats := s.stats
	for _, p := range s.running() {
		stats.Running = true
		stats.OpenFiles += len(p.docs)
	}
	return stats, nil
}

// OpenFiles lists the open files by path. It starts nothing.
func (s *Server) OpenFiles(context.Context) ([]OpenFile, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	files := []OpenFile{}
	for _, p := range s.running() {
		for _, doc := range p.docs {
			if r := doc.rev; r.onDisk() {
				files = append(files, OpenFile{Path: r.path, Version: r.version, Current: r.current(), Checked: r.checked})
			}
		}
	}
	slices.SortFunc(files, func(a, b OpenFile) int { return cmp.Compare(a.Path, b.Path) })
	return files, nil
}

// A VersionError refuses a call that names a version other than the file's own.
type VersionError struct {
	Path           string
	Given, Current int
}

func (e *VersionError) Error() string {
	return fmt.Sprintf("%s is at version %d, not %d: it or an import changed, or it was reopened", e.Path, e.Current, e.Given)
}

// either returns a context that also ends with other, and then has its cause.
func either(ctx, other context.Context) (context.Context, func()) {
	ctx, cancel := context.WithCancelCause(ctx)
	stop := context.AfterFunc(other, func() { cancel(context.Cause(other)) })
	return ctx, func() {
		stop()
		cancel(nil)
	}
}

// A signal is a condition variable whose wait can be cancelled. Its user's lock guards it.
type signal struct{ waiters chan struct{} }

func (s *signal) next() <-chan struct{} {
	if s.waiters == nil {
		s.waiters = make(chan struct{})
	}
	return s.waiters
}

func (s *signal) wait(ctx context.Context, held *sync.Mutex) error {
	next := s.next()
	held.Unlock()
	defer held.Lock()
	return await(ctx, next)
}

func (s *signal) broadcast() {
	if s.waiters != nil {
		close(s.waiters)
		s.waiters = nil
	}
}

func await(ctx context.Context, done <-chan struct{}) error {
	select {
	case <-done:
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}
