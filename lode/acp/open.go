package acp

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"sync"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/lode-agent/lode/lode"
)

// A session is one that the editor has open.
type session struct {
	*lode.Session
	id    sdk.SessionId
	agent *agent
	view  *view
	modes modes

	turn  chan struct{} // a lock on the view and on notes, which a context can give up on
	notes []string      // yet to be shown

	life  context.Context // ends a turn when the session is closed
	close func() error
}

// open makes a session in cwd, or takes up a stored one.
func (a *agent) open(ctx context.Context, cwd string, servers []sdk.McpServer, stored *lode.Status) (_ *session, err error) {
	dir, err := realDir(cwd)
	if err != nil {
		return nil, err
	}
	project, err := a.opts.Project(ctx, dir, stored)
	if err != nil {
		return nil, err
	}
	closers := []func() error{project.Close}
	closeAll := func() (err error) {
		for _, closer := range slices.Backward(closers) {
			if closer != nil {
				err = errors.Join(err, closer())
			}
		}
		return err
	}
	defer func() {
		if err != nil {
			err = errors.Join(err, closeAll())
		}
	}()

	client, tools, warnings, err := connect(ctx, servers, dir, a.opts.MCP, project.Config.Tools)
	if err != nil {
		return nil, err
	}
	closers = append(closers, client.Close)

	cfg, thoughts := project.Config, new(reasoning)
	cfg.Tools, cfg.Toolkits = slices.Concat(cfg.Tools, tools), append(slices.Clip(cfg.Toolkits), thoughts.toolkit())
	for _, t := range tools {
		if slices.Contains(project.Approve, t.Name()) {
			cfg.Approve = append(slices.Clip(cfg.Approve), t.Name())
		}
	}
	engine, err := lode.Open(ctx, cfg)
	if err != nil {
		return nil, err
	}
	closers = append(closers, engine.Close)
	inner, status, err := project.session(ctx, engine, dir, stored)
	if err != nil {
		return nil, err
	}

	s := &session{
		Session: inner, id: sdk.SessionId(inner.ID()), agent: a,
		modes: modes{all: modesOf(cfg.Agents)},
		turn:  make(chan struct{}, 1),
	}
	for _, warning := range slices.Concat(project.Warnings, warnings) {
		s.notes = append(s.notes, "Warning: "+warning)
	}
	if project.Note != nil && stored == nil {
		if note := project.Note(status); note != "" {
			s.notes = append(s.notes, "Note: "+note)
		}
	}
	s.view = &view{editor: a.editor, session: inner, paths: paths{cwd: filepath.Clean(cwd), real: dir}, reasoning: thoughts, next: status.Entries}
	life, end := context.WithCancel(context.WithoutCancel(ctx))
	s.life, s.close = life, sync.OnceValue(func() error {
		end()
		s.turn <- struct{}{}
		defer func() { <-s.turn }()
		return closeAll()
	})
	a.mu.Lock()
	defer a.mu.Unlock()
	a.sessions[s.id] = s
	return s, nil
}

// session makes or finds the session. A new one is not kept if it is refused.
func (p Project) session(ctx context.Context, engine *lode.Engine, dir string, stored *lode.Status) (s *lode.Session, status lode.Status, err error) {
	if stored == nil {
		s, err = p.create(ctx, engine, dir)
	} else if s, err = engine.Session(ctx, stored.ID); err == nil {
		err = s.Update(ctx, lode.Change{Attended: new(true)}) // this also finds out if another process has it
	}
	if err != nil {
		return nil, status, err
	}
	if p.Prepare != nil {
		err = p.Prepare(ctx, s)
	}
	if err == nil {
		status, err = s.Status(ctx)
	}
	if err != nil && stored == nil {
		err = errors.Join(err, s.Delete(context.WithoutCancel(ctx)))
	}
	return s, status, err
}

func (p Project) create(ctx context.Context, engine *lode.Engine, dir string) (*lode.Session, error) {
	spec, err := lode.InPlace(ctx, dir)
	spec.Attended = true
	if err == nil && p.Spec != nil {
		spec, err = p.Spec(engine, spec)
	}
	if err != nil {
		return nil, err
	}
	return engine.Create(ctx, spec)
}

// reopen opens a stored session. If it is open already it is closed first, as the servers may be others now.
func (a *agent) reopen(ctx context.Context, id sdk.SessionId, cwd string, servers []sdk.McpServer) (*session, error) {
	dir, err := realDir(cwd)
	if err != nil {
		return nil, err
	}
	var status lode.Status
	if err := a.browse(ctx, func(engine *lode.Engine) error {
		s, err := engine.Session(ctx, string(id))
		if err == nil {
			status, err = s.Status(ctx)
		}
		return err
	}); err != nil {
		return nil, err
	}
	switch own := dirOf(status); own {
	case dir:
	case "":
		return nil, invalidf("the session does not work in place, so the editor would not see its files")
	default:
		return nil, invalidf("the session works in %s, and not in %s", own, cwd)
	}
	if s := a.find(id); s != nil {
		if err := a.release(s); err != nil {
			return nil, err
		}
	}
	s, err := a.open(ctx, cwd, servers, &status)
	if err == nil {
		s.view.commands()
	}
	return s, err
}

// browse lends an engine that only reads sessions.
func (a *agent) browse(ctx context.Context, use func(*lode.Engine) error) error {
	cfg, err := a.opts.Config(ctx)
	if err != nil {
		return err
	}
	engine, err := lode.Open(ctx, cfg)
	if err != nil {
		return err
	}
	return errors.Join(use(engine), engine.Close())
}

// dirOf returns the directory in which a session works in place, if it does.
func dirOf(status lode.Status) string {
	if status.Source != (lode.Source{}) || status.Dir == "" {
		return ""
	}
	return filepath.Join(status.Dir, status.Path)
}

func realDir(cwd string) (string, error) {
	if !filepath.IsAbs(cwd) {
		return "", invalidf("cwd must be an absolute path, and is %q", cwd)
	}
	if info, err := os.Stat(cwd); err != nil {
		return "", invalidf("cwd: %w", err)
	} else if !info.IsDir() {
		return "", invalidf("cwd: %s is not a directory", cwd)
	}
	return filepath.EvalSymlinks(cwd)
}
