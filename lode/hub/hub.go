// Package hub lets outside agents and people work in a hosted git repository
// with no checkout of their own: they open a private session, run commands in
// a sandbox, and push. Everything that they do is audited.
//
//	h, err := hub.Open(ctx, hub.Options{Dir: dir, Sandbox: runner})
//	defer h.Close()
//	mux.Handle("/hub/", http.StripPrefix("/hub", h))
//
// A hub session is a [lode.Session] with no model, in an engine of the hub's
// own. The program's main must call [githost.Init]. The first admin is made
// with [OpenAccounts], or by the bearer of [Options.Token].
package hub

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/netip"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/gofrs/flock"

	"github.com/lode-agent/lode/lode"
	"github.com/lode-agent/lode/lode/hub/internal/db"
	"github.com/lode-agent/lode/lode/internal/openapi"
	"github.com/lode-agent/lode/policy/sandbox"
	"github.com/lode-agent/lode/repo/githost"
)

// Options configure a [Hub]. Dir and Sandbox are required.
type Options struct {
	// Dir holds the repository, the database and the sessions' clones.
	Dir string
	// Sandbox runs the commands, within Network and Limits.
	Sandbox *sandbox.Runner
	// Network is none by default. Pushing needs none.
	Network Network
	// Token, if set, acts as an admin who is no user.
	Token lode.Secret

	// Toolkits give sessions tools besides "exec", which are served over MCP.
	// Those of package writer give the file and Lean tools.
	Toolkits []lode.Toolkit
	// Allow is the ceiling on every session's tools, "exec" among them. If it
	// lacks "exec", users' agent sessions are held to it too.
	Allow lode.Allowlist
	// Git has the repository's limits and its upstream.
	Git    githost.Options
	Limits Limits

	// SharedLogs lets every user read every session's audit log, and not only
	// its owner and admins.
	SharedLogs bool
	// Proxies are the peers whose X-Forwarded-For and UserHeader are believed.
	Proxies []netip.Prefix
	// UserHeader, if set, is the header in which a login proxy names the user,
	// who is created on first sight. Whatever can connect from one of Proxies
	// can then be any user, so the hub refuses a runner whose commands could.
	UserHeader string

	// Version is shown to admins and MCP clients.
	Version string
	// Logger receives diagnostics, never content or tokens. Nil discards them.
	Logger *slog.Logger
}

// Limits bound a hub, and the agent sessions of its users. Zero means the default.
type Limits struct {
	// Idle is how long a session lasts without a command or a git request. The default is 24 hours.
	// An agent session is kept, but is not live again until its next run.
	Idle time.Duration
	// Retention is how long the audit log keeps an event. The default is for ever.
	Retention time.Duration
	// Sessions and UserSessions bound the live sessions of both kinds, in all
	// and of one user. The defaults are 512 and 32.
	Sessions, UserSessions int
	// Calls bounds the calls in progress in one session. The default is 8.
	Calls int
	// StdinBytes bounds a command's input. The default is 1 GiB.
	StdinBytes int64
	// DiskBytes bounds a session's files. They are measured from time to time,
	// and a session found to be over it can only read and delete until it is
	// not. The default is 8 GiB.
	DiskBytes int64

	// These cap each command, as in [sandbox.Limits]. By default it has the
	// runner's caps, but no more than 1,024 processes and files of 1 GiB.
	Processes              int
	FileBytes, MemoryBytes int64
	CPUs                   float64
	Cgroup                 string
}

func (l Limits) room() db.Room { return db.Room{PerUser: l.UserSessions, InAll: l.Sessions} }

// whyFull words an error that says that there is no room for a session, and is empty for any other.
func (l Limits) whyFull(err error) string {
	switch {
	case errors.Is(err, db.ErrUserFull):
		return fmt.Sprintf("you have %d live sessions, which is the limit: close one, or delete an agent session", l.UserSessions)
	case errors.Is(err, db.ErrHubFull):
		return fmt.Sprintf("the hub has %d live sessions, which is its limit", l.Sessions)
	}
	return ""
}

func (l Limits) sweepEvery() time.Duration { return max(min(l.Idle/4, time.Minute), time.Millisecond) }

func (l Limits) negative() bool {
	return min(l.Idle, l.Retention) < 0 || min(l.Sessions, l.UserSessions, l.Calls) < 0 || min(l.StdinBytes, l.DiskBytes) < 0
}

// A Hub serves its API, MCP and git over HTTP. Mount it under a prefix with [http.StripPrefix].
type Hub struct {
	opts     Options
	started  time.Time
	accounts *Accounts
	db       *db.DB
	git      *githost.Host
	engine   *lode.Engine
	runner   *sandbox.Runner
	frozen   *sandbox.Runner // for sessions over their disk quota
	tools    []lode.Tool     // those of the toolkits
	mcp      http.Handler
	handler  http.Handler
	document func() openapi.Document
	page     func() string

	serving context.Context // canceled by Drain
	drain   context.CancelCauseFunc
	work    sync.WaitGroup // requests and the sweeper
	closers []func() error

	mu    sync.Mutex
	usage map[string]*usage // by session
}

// Open opens the hub in opts.Dir, which it creates if need be. Sessions that
// were active when it last closed carry on. One process can have it open at a time.
func Open(ctx context.Context, opts Options) (*Hub, error) {
	switch {
	case opts.Dir == "" || opts.Sandbox == nil:
		return nil, errors.New("a hub needs Options.Dir and Options.Sandbox")
	case opts.UserHeader != "" && len(opts.Proxies) == 0:
		return nil, errors.New("a hub that takes a user's name from a header must be told which proxies to trust")
	case opts.Limits.negative():
		return nil, errors.New("a hub's limit cannot be negative: use 0 for the default")
	}
	opts.Logger = cmp.Or(opts.Logger, slog.New(slog.DiscardHandler))
	opts.Git.Logger = cmp.Or(opts.Git.Logger, opts.Logger)
	l := &opts.Limits
	l.Idle, l.Sessions, l.UserSessions = cmp.Or(l.Idle, 24*time.Hour), cmp.Or(l.Sessions, 512), cmp.Or(l.UserSessions, 32)
	l.Calls, l.StdinBytes, l.DiskBytes = cmp.Or(l.Calls, 8), cmp.Or(l.StdinBytes, 1<<30), cmp.Or(l.DiskBytes, 8<<30)

	h := &Hub{opts: opts, started: time.Now(), usage: map[string]*usage{}}
	h.serving, h.drain = context.WithCancelCause(context.WithoutCancel(ctx))
	for _, step := range []func(context.Context) error{h.lock, h.makeRunners, h.openStores, h.openEngine, h.writeGuides, h.recover, h.route} {
		if err := step(ctx); err != nil {
			return nil, errors.Join(fmt.Errorf("open the hub: %w", err), h.Close())
		}
	}
	h.work.Go(h.keepSweeping)
	return h, nil
}

// What a hub's directory holds.
const (
	databaseName = "hub.db"
	gitName      = "git"
	engineName   = "engine"
	workName     = "work"
	guidesName   = "guides"
)

func (h *Hub) path(names ...string) string {
	return filepath.Join(h.opts.Dir, filepath.Join(names...))
}

func (h *Hub) lock(context.Context) (err error) {
	if err := os.MkdirAll(h.path(workName), 0o700); err != nil {
		return err
	}
	if h.opts.Dir, err = filepath.Abs(h.opts.Dir); err != nil {
		return err
	}
	if h.opts.Dir, err = filepath.EvalSymlinks(h.opts.Dir); err != nil {
		return err
	}
	lock := flock.New(h.path("hub.lock"))
	if locked, err := lock.TryLock(); !locked {
		return cmp.Or(err, fmt.Errorf("another process is serving %s", h.opts.Dir))
	}
	h.closers = append(h.closers, lock.Close)
	return nil
}

func (h *Hub) openStores(ctx context.Context) (err error) {
	if h.accounts, err = OpenAccounts(ctx, h.opts.Dir); err != nil {
		return err
	}
	h.db, h.closers = h.accounts.db, append(h.closers, h.accounts.Close)
	if h.git, err = githost.Open(ctx, h.path(gitName), h.opts.Git); err != nil {
		return err
	}
	h.closers = append(h.closers, h.git.Close)
	return nil
}

func (h *Hub) makeRunners(context.Context) (err error) {
	if h.runner, err = h.confine(h.opts.Sandbox); err != nil {
		return err
	}
	limits := h.runner.Limits()
	limits.FileBytes = 1
	if h.frozen, err = h.runner.Limited(limits); err != nil {
		return err
	}
	// The runner as it was given, since the operator's own sessions may have that.
	return h.checkLoginProxies(h.opts.Sandbox)
}

func (h *Hub) openEngine(ctx context.Context) (err error) {
	h.engine, err = lode.Open(ctx, lode.Config{
		Dir:      h.path(engineName),
		Tools:    []lode.Tool{h.execTool()},
		Toolkits: h.opts.Toolkits,
		Allow:    h.opts.Allow,
		Sandbox:  h.runner,
		Logger:   h.opts.Logger,

		Unprotected: true, // each clone is its user's to commit in
	})
	if err == nil {
		h.closers = append(h.closers, h.engine.Close)
	}
	return err
}

// Drain stops the commands in progress, and refuses further requests. Call it
// before shutting the server down, which would otherwise wait for them.
func (h *Hub) Drain() {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.drain(errStopping)
}

// Close drains the hub, waits for its requests, and lets go of its directory.
// Sessions stay as they are, for the next [Open].
func (h *Hub) Close() (err error) {
	h.Drain()
	h.work.Wait()
	for _, closer := range slices.Backward(h.closers) {
		err = errors.Join(err, closer())
	}
	h.closers = nil
	return err
}
