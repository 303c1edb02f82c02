package lode

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/lode-agent/lode/lode/internal/approval"
	"github.com/lode-agent/lode/lode/internal/state"
	"github.com/lode-agent/lode/lode/internal/worktree"
	"github.com/lode-agent/lode/policy/sandbox"
	"github.com/lode-agent/lode/repo"
	"github.com/lode-agent/lode/tool"
)

// resources holds a session's files, sandbox and toolkits, each opened on first use.
type resources struct {
	// These two are guarded by the loaded session's mu.
	files   worktree.Tree
	toolbox *toolbox

	openingFiles sync.Mutex
	opening      chan struct{} // a lock on opening the toolbox, which a context can give up on

	openingRunner sync.Mutex
	runner        *sandbox.Runner
	guard         *repo.Guard // of a directory that is worked on in place
	closeNetwork  func()

	releaseCache func()       // guarded by opening
	unmeasured   atomic.Bool  // the files may have changed since their size was taken
	closed       func() error // of a pruning, called once all this is closed
}

// A toolbox is the sum of the engine's configuration and a session's kits.
type toolbox struct {
	files     worktree.Tree
	committer *repo.Committer // may be nil
	runner    *sandbox.Runner
	kits      []namedKit
	tools     []Tool
	hooks     []Hooks // outermost first

	// approvals include hostApprovals, which are those of [Config.Approve].
	approvals, hostApprovals approval.List
}

type namedKit struct {
	*Kit
	name string // of its toolkit
}

// closeResources is called once the session has no user left.
func (r *loadedSession) closeResources() error {
	res := &r.resources
	err := r.closeKits(res.toolbox)
	for _, release := range []func(){res.closeNetwork, res.releaseCache} {
		if release != nil {
			release()
		}
	}
	if res.closed != nil {
		return errors.Join(err, res.closed())
	} else if !r.deleted {
		r.measure()
	}
	return err
}

// closeKits closes those of q, which may be nil, the last opened first.
func (r *loadedSession) closeKits(q *toolbox) error {
	if q == nil {
		return nil
	}
	var errs []error
	for _, kit := range slices.Backward(q.kits) {
		if kit.Close != nil {
			errs = append(errs, r.catchPanic(kit.Close))
		}
	}
	return errors.Join(errs...)
}

// box returns a box on dir, with the scratch directory of the session id.
func (r *loadedSession) box(id, dir string) (*sandbox.Box, error) {
	runner, err := r.runner()
	if err != nil {
		return nil, err
	}
	scratch := r.engine.disk.Scratch(id)
	return runner.Box(sandbox.Mounts{Dir: dir, Scratch: scratch}), os.MkdirAll(scratch, 0o700)
}

// runner returns the engine's as the toolkits have it for this session, with the session's network.
func (r *loadedSession) runner() (runner *sandbox.Runner, err error) {
	res, m := &r.resources, r.snapshot()
	res.openingRunner.Lock()
	defer res.openingRunner.Unlock()
	if res.closeNetwork != nil {
		return res.runner, nil
	}
	if runner, err = r.engine.runnerFor(&m); err != nil {
		return nil, err
	}
	if m.Dir != "" && !r.engine.cfg.Unprotected {
		res.guard = repo.NewGuard(r.engine.guardConfig(&m, runner))
		runner = runner.Protecting(m.Dir, res.guard.Protect)
	}
	res.runner, res.closeNetwork = runner.Hiding(r.engine.cfg.Dir).Sharing(sandbox.Guard{Allow: r.allowHost, Refused: r.noteRefusal})
	return res.runner, nil
}

func (e *Engine) runnerFor(m *state.Meta) (runner *sandbox.Runner, err error) {
	runner = e.cfg.Sandbox
	for _, toolkit := range e.cfg.Toolkits {
		if toolkit.Sandbox != nil {
			if runner, err = toolkit.Sandbox(m.Identity(), runner); err != nil {
				return nil, fmt.Errorf("the %s toolkit's sandbox: %w", toolkit.Name, err)
			}
		}
	}
	if !m.Hosts.IsZero() && runner.Info().Network { // the settings have changed since the list was accepted
		runner = runner.Offline()
	}
	return runner, nil
}

func (r *loadedSession) env(toolkit string, m *state.Meta) *Env {
	cfg := &r.engine.cfg
	return &Env{
		ID: r.id, Owner: m.Owner, Labels: maps.Clone(m.Labels), Source: m.Source,
		Dir:        r.engine.sessionDir(r.id),
		CacheDir:   r.engine.disk.Cache(m.Owner),
		TempDir:    r.engine.disk.Temp(r.id),
		HTTPClient: cfg.HTTPClient, Logger: r.logger,
		toolkit: toolkit, loadedSession: r,
	}
}

// toolbox opens the session's toolkits, once.
func (r *loadedSession) toolbox(ctx context.Context) (*toolbox, error) {
	select {
	case r.resources.opening <- struct{}{}:
		defer func() { <-r.resources.opening }()
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
	if r.resources.toolbox == nil {
		q := new(toolbox)
		if err := r.catchPanic(func() error { return r.openKits(ctx, q) }); err != nil {
			return nil, errors.Join(err, r.closeKits(q))
		}
		r.mu.Lock()
		defer r.mu.Unlock()
		r.resources.toolbox = q
	}
	return r.resources.toolbox, nil
}

func (r *loadedSession) openKits(ctx context.Context, q *toolbox) (err error) {
	if q.files, err = r.files(ctx); err != nil {
		return err
	}
	if q.runner, err = r.runner(); err != nil {
		return err
	}
	cfg, m := &r.engine.cfg, r.snapshot()
	if r.resources.releaseCache == nil && len(cfg.Toolkits) > 0 {
		r.resources.releaseCache = r.engine.disk.UseCache(m.Owner)
	}
	if ws := q.files.Workspace(); m.InPlace.Repository && ws.Snapshots() != nil {
		q.committer = repo.NewCommitter(ws, m.InPlace.Head)
	}
	q.tools, q.hooks = append(ownTools(r), cfg.Tools...), []Hooks{{Run: r.meterCredits, ReportsWrites: true}, cfg.Hooks}
	for _, toolkit := range cfg.Toolkits {
		if toolkit.Open == nil {
			continue
		}
		env := r.env(toolkit.Name, &m)
		env.Sandbox, env.Workspace, env.Checkout, env.Committer = q.runner, q.files.Workspace(), q.files.Checkout(), q.committer
		kit, err := toolkit.Open(ctx, env)
		if err != nil {
			return fmt.Errorf("open the %s toolkit: %w", toolkit.Name, err)
		} else if kit == nil {
			continue
		}
		q.kits, q.hooks, q.tools = append(q.kits, namedKit{kit, toolkit.Name}), append(q.hooks, kit.Hooks), append(q.tools, kit.Tools...)
		if offered := namesOf(kit.Tools); !offered.Within(Allow(toolkit.Tools...)) {
			return fmt.Errorf("the %s toolkit offers %v; name them all in its Tools field", toolkit.Name, offered)
		}
	}
	q.guardCheckout()
	q.approvals, q.hostApprovals = approval.NewList(slices.Concat(m.Approve, cfg.Approve), q.tools), approval.NewList(cfg.Approve, q.tools)
	order := r.engine.tools.Names()
	q.tools = slices.Clone(slices.DeleteFunc(q.tools, named(withheld(cfg.Toolkits, &m)...))) // with no room to spare
	slices.SortStableFunc(q.tools, func(a, b Tool) int { return slices.Index(order, a.Name()) - slices.Index(order, b.Name()) })
	_, err = tool.NewSet(q.tools...)
	return err
}
