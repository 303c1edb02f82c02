package leanhost

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/lode-agent/lode/lode"
	"github.com/lode-agent/lode/lode/internal/lakedeps"
	"github.com/lode-agent/lode/policy/sandbox"
	"github.com/lode-agent/lode/repo"
	"github.com/lode-agent/lode/tool/lean"
	"github.com/lode-agent/lode/tool/lean/incident"
	"github.com/lode-agent/lode/tool/lean/live"
	"github.com/lode-agent/lode/tool/lean/search"
)

const (
	// maxLogBytes is the size of a log at which a new session takes over.
	maxLogBytes = 1 << 20
	// entryBytes is about what a call costs in the log, besides its arguments and result.
	entryBytes = 512
	// leanIdle is long, since handles end with Lean and an agent may think for a while.
	leanIdle = 30 * time.Minute
)

// A project is one root. The Lean server belongs to it and not to a session, so
// that handles outlast the sessions.
type project struct {
	host  *Host
	root  string
	users int // guarded by the host's mu

	mu     sync.Mutex
	bench  *bench // nil until the first call
	closed bool
}

// A bench is what serves a project while its dependencies stay where they are.
type bench struct {
	dir      string
	packages []string
	config   lakedeps.Fingerprint
	server   *live.Server
	index    *search.Index
	engine   *lode.Engine
	shift    *shift // guarded by the project's mu
}

// A shift is one session's time of service. It is deleted when another has taken
// over and its last call has ended.
type shift struct {
	session      *lode.Session
	calls, bytes int
}

func (p *project) call(ctx context.Context, name string, arguments []byte) (lode.ToolResult, error) {
	b, s, err := p.begin(ctx)
	if err != nil {
		return lode.ToolResult{}, err
	}
	result, err := s.session.Call(ctx, name, arguments)

	p.mu.Lock()
	s.calls--
	if s.bytes += entryBytes + len(arguments) + len(result.Content); s.bytes > maxLogBytes && b.shift == s {
		b.shift = nil
	}
	over := b.shift != s && s.calls == 0
	p.mu.Unlock()
	if over {
		if err := s.session.Delete(context.WithoutCancel(ctx)); err != nil && !errors.Is(err, lode.ErrClosed) {
			p.host.opts.Logger.Warn("deleting a full session failed", "error", err)
		}
	}
	return result, err
}

func (p *project) begin(ctx context.Context) (*bench, *shift, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.closed {
		return nil, nil, lode.ErrClosed
	}
	if err := p.prepare(ctx); err != nil {
		return nil, nil, err
	}
	b := p.bench
	if b.shift == nil {
		session, err := b.engine.Create(ctx, lode.Spec{Dir: p.root})
		if err != nil {
			return nil, nil, err
		}
		b.shift = &shift{session: session}
	}
	b.shift.calls++
	return b, b.shift, nil
}

// prepare leaves a bench whose sandbox shows the packages that the project needs now.
func (p *project) prepare(ctx context.Context) (err error) {
	config := lakedeps.FingerprintOf(p.root)
	if p.bench != nil && p.bench.config == config {
		return nil
	}
	packages := slices.DeleteFunc(lakedeps.Outside(p.root), func(dir string) bool {
		return holds(p.host.opts.Dir, dir) || holds(dir, p.host.opts.Dir)
	})
	if p.bench == nil || !slices.Equal(packages, p.bench.packages) {
		if err := p.clear(); err != nil {
			return err
		}
		if p.bench, err = p.host.newBench(ctx, p.root, packages); err != nil {
			return err
		}
	}
	p.bench.config = config
	for _, dir := range packages {
		// Only what exists can be mounted. If this fails, Lake says what it could not write.
		_ = os.Mkdir(filepath.Join(dir, lakeDir), 0o777) //nolint:gosec // As Lake makes it, under the umask.
	}
	return nil
}

func (h *Host) newBench(ctx context.Context, root string, packages []string) (*bench, error) {
	dir, err := os.MkdirTemp(h.state.Temp, "")
	if err != nil {
		return nil, err
	}
	mounts := sandbox.Mounts{Dir: root, Scratch: filepath.Join(dir, "scratch"), Read: packages}
	for _, pkg := range packages {
		mounts.Write = append(mounts.Write, filepath.Join(pkg, lakeDir))
	}
	ws := &repo.Workspace{Root: root, Box: h.opts.Sandbox.Box(mounts)}
	server := live.New(ws, live.Options{
		Lean: lean.Options{Sandbox: h.opts.Sandbox},
		Pool: h.pool, Idle: leanIdle, Timeout: h.opts.Timeout,
		Plugins: h.state.Plugins(), ExpectProbes: h.opts.Allow.Allows("lean_probe"), Logger: h.opts.Logger,
		Incidents: incident.In(h.opts.Dir),
	})
	index := search.New(ws, search.Options{Shared: h.state.Search(), Private: h.state.Search()})
	engine, err := lode.Open(ctx, lode.Config{
		Dir: dir, Store: lode.NewMemoryStore(), Tools: h.toolsOf(ws, server, index), Allow: h.opts.Allow, Logger: h.opts.Logger,
		Unprotected: true, // the tools have a workspace of their own, and the sessions only log their calls
	})
	if err != nil {
		return nil, errors.Join(err, server.Close(), os.RemoveAll(dir))
	}
	return &bench{dir: dir, packages: packages, server: server, index: index, engine: engine}, nil
}

func (p *project) clear() error {
	b := p.bench
	if p.bench = nil; b == nil {
		return nil
	}
	return errors.Join(b.server.Close(), b.index.Close(), b.engine.Close(), os.RemoveAll(b.dir))
}

func (p *project) close() error {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.closed = true
	return p.clear()
}
