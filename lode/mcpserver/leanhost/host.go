// Package leanhost keeps Lean warm for a user's own projects, and runs the
// tools of [ops] and [rocq] on them: over MCP, or for any other caller.
//
// It needs no model and no key. Every call goes through a [lode.Session] that
// works in place on the project. Sessions are kept in memory and replaced as
// their logs grow, so a host can run for weeks.
package leanhost

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/lode-agent/lode/lode"
	"github.com/lode-agent/lode/lode/internal/leanstate"
	"github.com/lode-agent/lode/policy/sandbox"
	"github.com/lode-agent/lode/repo"
	"github.com/lode-agent/lode/tool"
	"github.com/lode-agent/lode/tool/lean"
	"github.com/lode-agent/lode/tool/lean/live"
	"github.com/lode-agent/lode/tool/lean/ops"
	"github.com/lode-agent/lode/tool/lean/search"
	"github.com/lode-agent/lode/tool/rocq"
)

const (
	maxServers  = 4
	maxProjects = 16 // that no call is using
)

// Options configure a [Host]. Dir and Sandbox are required.
type Options struct {
	// Dir is lode's state directory, which commands cannot reach. The host keeps
	// to its folder "lean".
	Dir string
	// Sandbox runs Lake, Lean and Rocq.
	Sandbox *sandbox.Runner
	// Allow narrows the tools. If it names none, MCP lists only those that [ops.Advertised] picks, though all can be called.
	Allow lode.Allowlist
	// Timeout bounds one call of Lean, building imports included. Zero means 5
	// minutes, or 30 for [Host.Verify].
	Timeout time.Duration
	// PackageCache has built dependencies for [Host.Verify], as {name}/{commit}. It is only read.
	PackageCache string
	// Logger receives diagnostics. Nil discards them.
	Logger *slog.Logger
}

// A Host serves any number of projects. It is safe for concurrent use.
type Host struct {
	opts  Options
	tools []lode.Tool
	named bool // the tools were chosen by name
	state *leanstate.Dir
	pool  *live.Pool
	close func() error

	mu       sync.Mutex
	projects []*project // the least recently used first
	closed   bool
}

// Catalog returns every tool that a host can have, for its name and schema alone.
func Catalog() []lode.Tool { return new(Host).toolsOf(nil, nil, nil) }

func (h *Host) toolsOf(ws *repo.Workspace, server *live.Server, index *search.Index) []lode.Tool {
	build := ops.Build(ws, lean.Options{Timeout: h.opts.Timeout, Sandbox: h.opts.Sandbox})
	return append(ops.Tools(ws, server), ops.Search(index, server), build, ops.Verify(ws, h.Verify), rocq.Goals(ws))
}

// Open returns a host, which the caller must close. It starts no process.
func Open(opts Options) (*Host, error) {
	if opts.Dir == "" || opts.Sandbox == nil {
		return nil, errors.New("a Lean host needs Options.Dir and Options.Sandbox")
	}
	tools, err := choose(opts.Allow, rocq.Installed(opts.Sandbox))
	if err != nil {
		return nil, err
	}
	state, err := leanstate.Open(opts.Dir)
	if err != nil {
		return nil, fmt.Errorf("open the state directory: %w", err)
	}
	opts.Dir = state.Root
	named := len(opts.Allow.Names()) > 0
	opts.Allow = lode.Allow(namesOf(tools)...)
	opts.Sandbox = opts.Sandbox.Hiding(opts.Dir)
	opts.Logger = cmp.Or(opts.Logger, slog.New(slog.DiscardHandler))
	h := &Host{opts: opts, tools: tools, named: named, state: state, pool: live.NewPool(maxServers)}
	h.close = sync.OnceValue(h.shut)
	return h, nil
}

var errNoRocq = errors.New("rocq_goals needs rocq or coqtop on the PATH: install Rocq (https://rocq-prover.org/install)")

func choose(allow lode.Allowlist, hasRocq bool) ([]lode.Tool, error) {
	tools := Catalog()
	known := namesOf(tools)
	for _, name := range allow.Names() {
		if !slices.Contains(known, name) {
			return nil, fmt.Errorf("there is no tool %.64q: choose from %s", name, strings.Join(known, ", "))
		} else if name == "rocq_goals" && !hasRocq {
			return nil, errNoRocq
		}
	}
	return slices.DeleteFunc(tools, func(t lode.Tool) bool {
		return !allow.Allows(t.Name()) || t.Name() == "rocq_goals" && !hasRocq
	}), nil
}

func namesOf(tools []lode.Tool) []string {
	names := make([]string, len(tools))
	for i, t := range tools {
		names[i] = t.Name()
	}
	return names
}

// Call runs a tool on the project at root, which must be a real path, as from
// [FindRoot]. As with [lode.Session.Call], a call that fails is a result.
func (h *Host) Call(ctx context.Context, root, name string, arguments []byte) (lode.ToolResult, error) {
	if name == "rocq_goals" && !rocq.Installed(h.opts.Sandbox) {
		return tool.Errorf("%v", errNoRocq), nil
	}
	p, err := h.enter(root)
	if err != nil {
		return lode.ToolResult{}, err
	}
	defer h.leave(p)
	return p.call(ctx, name, arguments)
}

func (h *Host) enter(root string) (*project, error) {
	if !filepath.IsAbs(root) {
		return nil, fmt.Errorf("the project's path %q must be absolute", root)
	}
	if holds(root, h.opts.Dir) || holds(h.opts.Dir, root) {
		return nil, fmt.Errorf("%s overlaps the state directory %s, which tools must not reach", root, h.opts.Dir)
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.closed {
		return nil, lode.ErrClosed
	}
	p := &project{host: h, root: root}
	if i := slices.IndexFunc(h.projects, func(p *project) bool { return p.root == root }); i >= 0 {
		p = h.projects[i]
		h.projects = slices.Delete(h.projects, i, i+1)
	}
	p.users++
	h.projects = append(h.projects, p)
	return p, nil
}

func (h *Host) leave(p *project) {
	var evicted *project
	h.mu.Lock()
	p.users--
	if len(h.projects) > maxProjects {
		if i := slices.IndexFunc(h.projects, func(p *project) bool { return p.users == 0 }); i >= 0 {
			evicted = h.projects[i]
			h.projects = slices.Delete(h.projects, i, i+1)
		}
	}
	h.mu.Unlock()
	if evicted != nil {
		if err := evicted.close(); err != nil {
			h.opts.Logger.Warn("closing a project failed", "error", err)
		}
	}
}

// Overview says how Lean is doing in each project that has had a call.
func (h *Host) Overview(ctx context.Context) (all []live.Overview) {
	h.mu.Lock()
	projects := slices.Clone(h.projects)
	h.mu.Unlock()
	for _, p := range projects {
		p.mu.Lock()
		b := p.bench
		p.mu.Unlock()
		if b != nil {
			all = append(all, b.server.Overview(ctx))
		}
	}
	return all
}

// Close fails the calls in flight, and returns when every process has ended.
func (h *Host) Close() error { return h.close() }

func (h *Host) shut() error {
	h.mu.Lock()
	projects := h.projects
	h.projects, h.closed = nil, true
	h.mu.Unlock()
	var errs []error
	for _, p := range projects {
		errs = append(errs, p.close())
	}
	return errors.Join(append(errs, h.state.Close())...)
}

// Prune removes from a state directory the scratch space of hosts that were
// killed, and says how many there were. [Open] does the same.
func Prune(stateDir string) (int, error) { return leanstate.Prune(stateDir) }

// holds reports whether path is dir or lies below it.
func holds(dir, path string) bool {
	rel, err := filepath.Rel(dir, path)
	return err == nil && filepath.IsLocal(rel)
}
