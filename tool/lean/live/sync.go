package live

import (
	"context"
	"errors"
	"slices"
)

const reasonImports = "the imports could not be loaded, so the file was not checked"

// ImportsFailed reports whether the file was not checked, since its imports could not be loaded.
func (r SyncResult) ImportsFailed() bool { return r.Reason == reasonImports }

// Update gives Lean the file as it is on disk, and does not wait for the verdict.
func (s *Server) Update(ctx context.Context, path string) (UpdateResult, error) {
	s.mu.Lock()
	before := s.version
	s.mu.Unlock()
	return withRevision(ctx, s, target{At: At{Path: path}}, func(_ context.Context, r *revision) (UpdateResult, error) {
		return UpdateResult{Path: r.path, Version: r.version, Changed: r.version > before}, nil
	})
}

// Sync waits until Lean has checked all of the file, having built its imports.
// It lists the diagnostics of the given severities, or of all. If Lean has
// judged the same text with the same inputs before, that verdict comes at once.
func (s *Server) Sync(ctx context.Context, path string, list ...Severity) (SyncResult, error) {
	return s.sync(ctx, target{At: At{Path: path}, retryImports: true}, list)
}

// Refresh is [Server.Sync] with a new worker, which loads the imports anew.
func (s *Server) Refresh(ctx context.Context, path string, list ...Severity) (SyncResult, error) {
	return s.sync(ctx, target{At: At{Path: path}, refresh: true}, list)
}

func (s *Server) sync(ctx context.Context, t target, list []Severity) (SyncResult, error) {
	result, err := withRevision(ctx, s, t, func(ctx context.Context, r *revision) (SyncResult, error) {
		if verdict, ok := r.remembered(ctx); ok && !t.refresh {
			return verdict, nil
		}
		return r.waitAfterEdit(ctx)
	})
	if len(list) > 0 {
		result.Diagnostics = slices.DeleteFunc(result.Diagnostics, func(d Diagnostic) bool { return !slices.Contains(list, d.Severity) })
	}
	return result, err
}

// wait returns the verdict on r, once Lean has finished.
func (r *revision) wait(ctx context.Context) (SyncResult, error) {
	if err := r.call(ctx, "textDocument/waitForDiagnostics", documentID{URI: r.uri, Version: r.version}, nil); err != nil {
		return SyncResult{}, err
	}
	return r.conclude()
}

// conclude returns the verdict on a revision that Lean has finished, and remembers it.
func (r *revision) conclude() (SyncResult, error) {
	verdict, fresh, err := r.finish()
	if fresh {
		r.remember()
	}
	return verdict, err
}

// finish notes that Lean has checked r, and reports whether that is news.
func (r *revision) finish() (_ SyncResult, fresh bool, _ error) {
	r.proc.server.mu.Lock()
	defer r.proc.server.mu.Unlock()
	switch {
	case r.ctx.Err() != nil: // Lean also answers when an edit overtakes the request
		return SyncResult{}, false, context.Cause(r.ctx)
	case !r.published:
		return SyncResult{}, false, errors.New("the language server finished without a report")
	}
	fresh, r.checked = !r.checked, true
	return r.verdict(r.report), fresh, nil
}

// verdict makes a result of all that Lean said of r. The caller holds the server's lock.
func (r *revision) verdict(said report) SyncResult {
	result := SyncResult{
		Path: r.path, Version: r.version, Counts: said.counts,
		Diagnostics: append([]Diagnostic{}, said.diagnostics...), StaleImports: slices.Clone(r.doc.stale),
	}
	if r.bom { // the rest was checked as if it were not there, but a build would stop at it
		d := Diagnostic{Severity: Error, Message: "the file starts with a byte order mark, which Lean does not accept: save it without one"}
		result.Counts.add(d)
		result.Diagnostics = slices.Insert(result.Diagnostics, 0, d)
	}
	slices.SortStableFunc(result.Diagnostics, byPlace)
	switch {
	case said.fatal:
		result.Reason = reasonImports
	case result.Counts.Errors > 0:
		result.Reason = "the file has errors"
	default:
		result.Ready = true
	}
	return result
}

// CloseFile ends the file's worker, even one that is stuck, and reports whether
// it had one. The file need not exist any more.
func (s *Server) CloseFile(_ context.Context, path string) (bool, error) {
	file, err := s.resolve(path)
	if err != nil {
		file = s.absolute(path)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	doc := s.document(file)
	if doc == nil {
		return false, nil
	}
	doc.rev.end(errors.New("the file was closed during the call"))
	doc.rev.proc.close(doc)
	s.left.broadcast()
	return true, nil
}
