package lode

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"github.com/lode-agent/lode/policy/sandbox"
	"github.com/lode-agent/lode/repo"
	"github.com/lode-agent/lode/tool"
)

// gear is what a resident opens on first use.
type gear struct {
	files     *files     // guarded by the resident's mu
	opening   sync.Mutex // held while files are opened
	turn      chan struct{}
	equipment *equipment // guarded by turn, a lock that a context can give up on
}

// files are where a session works. Both are nil if it has none.
type files struct {
	workspace *repo.Workspace
	checkout  *repo.Checkout
}

// equipment is the sum of the engine's configuration and a session's kits.
type equipment struct {
	files
	kits     []*Kit
	kitNames []string // of their toolkits
	tools    *tool.Set
	hooks    []Hooks // outermost first
}

// unequip closes the kits of q, which may be nil, the last opened first.
func (r *resident) unequip(q *equipment) error {
	if q == nil {
		return nil
	}
	var errs []error
	for _, kit := range slices.Backward(q.kits) {
		if kit.Close != nil {
			errs = append(errs, r.shield(kit.Close))
		}
	}
	return errors.Join(errs...)
}

// files returns the session's workspace and checkout.
func (r *resident) files(ctx context.Context) (files, error) {
	r.gear.opening.Lock()
	defer r.gear.opening.Unlock()
	r.mu.Lock()
	m, known := r.meta, r.gear.files
	r.mu.Unlock()
	if known != nil {
		return *known, nil
	}
	if m.Checkout != CheckoutReady {
		return files{}, conflictf("the session has no checkout: it is %s", m.Checkout)
	}
	opened, err := r.openFiles(ctx, &m)
	if err != nil {
		return files{}, err
	}

	r.mu.Lock()
	defer r.mu.Unlock()
	r.gear.files = &opened
	return opened, nil
}

func (r *resident) openFiles(ctx context.Context, m *meta) (files, error) {
	switch {
	case m.Dir != "":
		box, err := r.box(m, r.id, m.Dir)
		return files{workspace: &repo.Workspace{Root: m.Dir, Box: box}}, err
	case m.Source == Source{}:
		return files{}, nil
	}
	cfg, err := r.repoConfig(m)
	if err != nil {
		return files{}, err
	}
	var checkout *repo.Checkout
	switch {
	case r.engine.cfg.Roaming:
		checkout, err = r.rebuild(ctx, cfg)
	case m.Workspace.Branch == "":
		checkout, err = adopt(ctx, cfg, m.Workspace)
	default:
		checkout, err = repo.Open(cfg, m.Workspace)
	}
	if err != nil {
		return files{}, fmt.Errorf("open the checkout: %w", err)
	}
	return files{checkout.Workspace(), checkout}, nil
}

// box returns a box on dir, with the scratch directory of the session id.
func (r *resident) box(m *meta, id, dir string) (*sandbox.Box, error) {
	runner, err := r.runner(m)
	if err != nil {
		return nil, err
	}
	scratch := filepath.Join(r.engine.sessionDir(id), "scratch")
	return runner.Box(sandbox.Mounts{Dir: dir, Scratch: scratch}), os.MkdirAll(scratch, 0o700)
}

// runner returns the engine's runner as the toolkits have it for this session.
func (r *resident) runner(m *meta) (runner *sandbox.Runner, err error) {
	runner = r.engine.cfg.Sandbox
	for _, toolkit := range r.engine.cfg.Toolkits {
		if toolkit.Sandbox != nil {
			if runner, err = toolkit.Sandbox(r.env(toolkit.Name, m, files{}), runner); err != nil {
				return nil, fmt.Errorf("the %s toolkit's sandbox: %w", toolkit.Name, err)
			}
		}
	}
	return runner.Hiding(r.engine.cfg.Dir), nil
}

func (r *resident) repoConfig(m *meta) (repo.Config, error) {
	cfg := repo.Config{
		Dir: r.engine.sessionDir(r.id), ID: r.id, Source: m.Source, Timeout: r.engine.cfg.Limits.Git,
		Shared: filepath.Join(r.engine.cfg.Dir, "clones"), Save: r.saveWorkspace,
	}
	var err error
	if cfg.Box, err = r.box(m, r.id, r.engine.checkoutDir(r.id)); err != nil {
		return cfg, err
	}
	for _, toolkit := range slices.Backward(r.engine.cfg.Toolkits) {
		if toolkit.Remote != nil {
			if cfg.Remote, err = toolkit.Remote(r.env(toolkit.Name, m, files{})); err != nil || cfg.Remote != nil {
				break
			}
		}
	}
	return cfg, err
}

func (r *resident) env(toolkit string, m *meta, f files) *Env {
	cfg := &r.engine.cfg
	owner := sha256.Sum256([]byte(m.Owner))
	return &Env{
		ID: r.id, Owner: m.Owner, Labels: maps.Clone(m.Labels), Source: m.Source,
		Workspace: f.workspace, Checkout: f.checkout,
		CacheDir:   filepath.Join(cfg.Dir, "cache", hex.EncodeToString(owner[:16])),
		HTTPClient: cfg.HTTPClient, Logger: r.logger,
		toolkit: toolkit, resident: r,
	}
}

// equipment opens the session's toolkits, once.
func (r *resident) equipment(ctx context.Context) (*equipment, error) {
	select {
	case r.gear.turn <- struct{}{}:
		defer func() { <-r.gear.turn }()
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
	if r.gear.equipment == nil {
		q := new(equipment)
		if err := r.shield(func() error { return r.equip(ctx, q) }); err != nil {
			return nil, errors.Join(err, r.unequip(q))
		}
		r.gear.equipment = q
	}
	return r.gear.equipment, nil
}

func (r *resident) equip(ctx context.Context, q *equipment) (err error) {
	cfg := &r.engine.cfg
	if q.files, err = r.files(ctx); err != nil {
		return err
	}
	r.mu.Lock()
	m := r.meta
	r.mu.Unlock()

	runner, err := r.runner(&m)
	if err != nil {
		return err
	}
	tools := append(ownTools(r), cfg.Tools...)
	q.hooks = []Hooks{r.budgetHooks(), cfg.Hooks}
	for _, toolkit := range cfg.Toolkits {
		if toolkit.Open == nil {
			continue
		}
		env := r.env(toolkit.Name, &m, q.files)
		env.Sandbox = runner
		kit, err := toolkit.Open(ctx, env)
		if err != nil {
			return fmt.Errorf("open the %s toolkit: %w", toolkit.Name, err)
		} else if kit == nil {
			continue
		}
		q.kits, q.kitNames = append(q.kits, kit), append(q.kitNames, toolkit.Name)
		q.hooks, tools = append(q.hooks, kit.Hooks), append(tools, kit.Tools...)
		if offered := namesOf(kit.Tools); !offered.Within(Allow(toolkit.Tools...)) {
			return fmt.Errorf("the %s toolkit offers %v; name them all in its Tools field", toolkit.Name, offered)
		}
	}
	q.guardCheckout()
	lacks, order := withheld(cfg.Toolkits, &m), r.engine.tools.Names()
	tools = slices.DeleteFunc(tools, func(t Tool) bool { return slices.Contains(lacks, t.Name()) })
	slices.SortStableFunc(tools, func(a, b Tool) int { return slices.Index(order, a.Name()) - slices.Index(order, b.Name()) })
	q.tools, err = tool.NewSet(tools...)
	return err
}
