package live

import (
	"context"
	"errors"
	"fmt"

	"github.com/lode-agent/lode/tool/lean"
	"github.com/lode-agent/lode/tool/lean/incident"
	"github.com/lode-agent/lode/tool/lean/live/internal/lsp"
)

// maxAttempts bounds how often a call starts over because files changed under it.
const maxAttempts = 4

// A target says which revision a call is about.
type target struct {
	At                    // its position is checked before anything starts
	end          Position // so is this
	refresh      bool     // restart the worker first
	retryImports bool     // restart it if its imports failed
	once         bool     // the work has effects, so it is never started over
	needs        *library // is compiled meanwhile
	unsaved      *source  // takes the place of a file
}

// withRevision calls work on the file as it is on disk, and returns the result
// only if that is still so afterwards. Work's context ends with the revision.
func withRevision[T any](ctx context.Context, s *Server, t target, work func(context.Context, *revision) (T, error)) (T, error) {
	ctx, leave := s.enter(ctx)
	defer leave()
	var result, zero T
	for attempt, began := 1, false; ; attempt++ {
		err := s.attempt(ctx, t, func(ctx context.Context, r *revision) (err error) {
			began = true
			result, err = work(ctx, r)
			return err
		})
		switch {
		case err == nil:
			return result, nil
		case !errors.Is(err, errSuperseded) || attempt == maxAttempts || t.once && began && t.Version == 0:
			return zero, incomplete(err)
		}
		t.refresh = false
	}
}

// incomplete gives the caller's deadline the same error as the server's own.
func incomplete(err error) error {
	if errors.Is(err, context.DeadlineExceeded) {
		return fmt.Errorf("%w (%w)", ErrIncomplete, err)
	}
	return err
}

func (s *Server) attempt(ctx context.Context, t target, work func(context.Context, *revision) error) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	src, err := s.sourceOf(ctx, t)
	if err != nil {
		return err
	}
	_, badEnd := src.text.offset(t.end)
	badPosition := errors.Join(src.check(t.At), badEnd)
	if badPosition != nil && t.Version == 0 { // otherwise an old version is the likelier fault
		return badPosition
	}
	name, _ := s.inRoot(src.file)
	p, err := s.process(ctx, lean.PackageOf(s.ws, name))
	if err != nil {
		return err
	}
	if t.needs != nil {
		p.startBuild(t.needs)
	}
	r, err := p.open(ctx, src, t)
	if err != nil {
		return err
	}
	defer r.release()
	if t.Version != 0 && t.Version != r.version {
		return &VersionError{Path: r.path, Given: t.Version, Current: r.version}
	}
	if badPosition != nil {
		return badPosition
	}

	ctx, release := either(ctx, r.ctx)
	defer release()
	defer r.observe(ctx)()
	defer r.watchForSilence()()
	if err := work(ctx, r); err != nil {
		return err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if !r.current() {
		return errSuperseded
	}
	return nil
}

func (s *Server) sourceOf(ctx context.Context, t target) (source, error) {
	if t.unsaved != nil {
		return *t.unsaved, nil
	}
	path, err := s.pathOf(ctx, t.At)
	if err != nil {
		return source{}, err
	}
	return s.readSource(path)
}

// call sends a request about r.
func (r *revision) call(ctx context.Context, method string, params, result any) error {
	err := r.proc.call(ctx, method, params, result)
	if refusal, ok := errors.AsType[*lsp.Error](err); ok {
		switch refusal.Code {
		case lsp.ContentModified:
			return errSuperseded
		case lsp.WorkerExited, lsp.WorkerCrashed:
			r.crashed()
			return context.Cause(r.ctx)
		}
	}
	return err
}

func (p *process) call(ctx context.Context, method string, params, result any) error {
	err := p.conn.Call(ctx, method, params, result)
	if errors.Is(err, lsp.ErrClosed) {
		<-p.ctx.Done() // so that the next call does not find it alive
		return context.Cause(p.ctx)
	}
	return err
}

// crashed ends a revision whose worker would answer no further request.
func (r *revision) crashed() {
	r.proc.server.mu.Lock()
	defer r.proc.server.mu.Unlock()
	r.crashedLocked()
}

func (r *revision) crashedLocked() {
	if r.ctx.Err() == nil {
		r.proc.server.stats.Crashes++
		r.proc.server.died(incident.Worker, r.path, r.proc.conn.Stderr())
		r.end(ErrCrashed)
	}
}

func (r *revision) id() documentID { return documentID{URI: r.uri} }

func (r *revision) at(pos Position) positionParams {
	return positionParams{TextDocument: r.id(), Position: pos}
}

// ask is call for a query, whose empty answer would mislead if the imports failed.
func (r *revision) ask(ctx context.Context, method string, params, result any) error {
	if err := r.call(ctx, method, params, result); err != nil {
		return err
	}
	r.proc.server.mu.Lock()
	defer r.proc.server.mu.Unlock()
	if r.fatal {
		return fmt.Errorf("the imports of %s could not be loaded: see its diagnostics", r.path)
	}
	return nil
}
