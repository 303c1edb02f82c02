// Package gocache lets the sessions of one owner start with a warm Go build cache.
//
// A confined step of the host's downloads and compiles what a project imports. It
// is given the go.mod and go.sum files of the commit as fetched and a list of import
// paths, and runs none of what it compiles. Each session keeps caches of its own,
// which get links to the results. It can read those, and change none.
//
// The shared directory holds:
//
//	home/     the step's HOME, with Go's caches; sessions see only its modules
//	entries/  the results for each project, which never change once they are there
//	work/     the step's files, and whatever is half made or half removed
//	lock      held by the one step that runs
package gocache

import (
	"context"
	"log/slog"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"sync"
	"time"

	"github.com/lode-agent/lode/policy/sandbox"
	"github.com/lode-agent/lode/repo"
)

const (
	// maxWait is how long a go command waits for a step that does the same work.
	maxWait = 2 * time.Minute
	// retryAfter is the least time between the steps of one session.
	retryAfter = time.Hour
)

// compiles matches a command that would compile dependencies itself.
var compiles = regexp.MustCompile(`\bgo\s+(-C[\s=]\S+\s+)?(test|build|vet|run)\b`)

// Options describe one session.
type Options struct {
	// Dir is the shared directory. It may be removed whenever it has not been
	// modified for a while.
	Dir string
	// Runner runs the step, which reaches only the hosts that are listed for it.
	Runner    *sandbox.Runner
	Workspace *repo.Workspace
	// Checkout is nil for a session that works in place. Any of its files may be
	// the session's work, so it shares only the standard library.
	Checkout *repo.Checkout
	Logger   *slog.Logger
}

// A Cache is one session's use of the shared directory. It is a [sandbox.Cache].
type Cache struct {
	opts  Options
	store store
	ctx   context.Context // of steps
	stop  context.CancelFunc

	mu      sync.Mutex
	project *project      // nil until a command has run in a Go project
	started time.Time     // of the last step
	done    chan struct{} // closed when that has ended
}

// New touches no file and starts nothing.
func New(opts Options) *Cache {
	ctx, stop := context.WithCancel(context.Background())
	return &Cache{opts: opts, store: store{opts.Dir}, ctx: ctx, stop: stop}
}

// Close ends the step, if one runs. The next continues its work.
func (c *Cache) Close() error {
	c.stop()
	c.mu.Lock()
	done := c.done
	c.mu.Unlock()
	if done != nil {
		<-done
	}
	return nil
}

// Paths returns what the session's links lead to, and the sources that compiled code names.
func (c *Cache) Paths() []string {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.project == nil {
		return nil
	}
	return c.store.shown()
}

// Seed links what is ready into home, and starts the step if that is missing or old.
func (c *Cache) Seed(ctx context.Context, home string, args []string) {
	if err := c.seed(ctx, home, slices.ContainsFunc(args, compiles.MatchString)); err != nil && ctx.Err() == nil {
		c.opts.Logger.Warn("Go's shared cache could not be used", "error", err)
	}
}

func (c *Cache) seed(ctx context.Context, home string, compiling bool) error {
	p, err := c.goProject(ctx, home, compiling)
	if p == nil {
		return err
	}
	if err := c.store.use(); err != nil {
		return err
	}
	e := c.store.latest(p.key)
	if e.isStale() {
		if done, deadline := c.startStep(p); e.dir == "" && compiling {
			select {
			case <-done:
			case <-ctx.Done():
			case <-time.After(time.Until(deadline)):
			}
			e = c.store.latest(p.key)
		}
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.store.link(e, home)
}

// goProject returns nil unless the session has a Go project, and a go command.
func (c *Cache) goProject(ctx context.Context, home string, compiling bool) (_ *project, err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	ws := c.opts.Workspace
	found := func() bool {
		return hasModule(ws.ProjectDir()) || hasModule(ws.Root) || compiling && hasModuleBelow(ws.ProjectDir()) || isLinked(home)
	}
	if c.project == nil && found() {
		if program, missing := c.opts.Runner.LookPath("go"); missing == nil {
			c.project, err = readProject(ctx, c.opts.Checkout, toolchainID(program, c.opts.Runner.Info()))
		}
	}
	return c.project, err
}

func hasModule(dir string) bool {
	return slices.ContainsFunc([]string{"go.mod", "go.work"}, func(name string) bool {
		_, err := os.Lstat(filepath.Join(dir, name))
		return err == nil
	})
}

func hasModuleBelow(dir string) bool {
	entries, _ := os.ReadDir(dir) // then no command can work there
	return slices.ContainsFunc(entries, func(e os.DirEntry) bool { return e.IsDir() && hasModule(filepath.Join(dir, e.Name())) })
}

// startStep starts one unless that was done lately, and says how long it is worth waiting for.
func (c *Cache) startStep(p *project) (ended <-chan struct{}, deadline time.Time) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.ctx.Err() == nil && time.Since(c.started) > retryAfter {
		done := make(chan struct{})
		c.started, c.done = time.Now(), done
		go func() {
			defer close(done)
			if err := c.store.fill(c.ctx, c.opts.Runner, p); err != nil && c.ctx.Err() == nil {
				c.opts.Logger.Warn("Go's shared cache could not be filled", "error", err)
			}
		}()
	}
	return c.done, c.started.Add(maxWait)
}
