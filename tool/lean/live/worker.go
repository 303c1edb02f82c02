package live

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/lode-agent/lode/tool/lean/incident"
	"github.com/lode-agent/lode/tool/lean/live/internal/lsp"
)

// A shadow checks variants of a document, one at a time. The server's lock guards it.
type shadow struct {
	worker *worker // nil until first needed
	busy   bool
	freed  signal
}

// A worker is a Lean process outside the server that has a document's real URI.
// Under any other, it would have another module name and lack the library's options.
type worker struct {
	conn   *lsp.Conn
	uri    string
	header text // Lean exits if it changes
	ctx    context.Context
	stop   context.CancelFunc

	mu          sync.Mutex
	version     int
	diagnostics []wireDiagnostic
	err         error // from reading them
}

func (w *worker) end() {
	if w != nil {
		w.stop()
	}
}

// use lends out the worker. One whose work was cut short may be stuck, so it is ended.
func (sh *shadow) use(ctx context.Context, r *revision, work func(*worker) error) error {
	w, err := sh.acquire(ctx, r)
	if err != nil {
		return err
	}
	err = work(w)
	if errors.Is(err, lsp.ErrClosed) {
		err = cmp.Or(context.Cause(r.proc.ctx), context.Cause(r.ctx), fmt.Errorf("%w (%w)", ErrCrashed, err))
	}
	if err != nil && !errors.Is(err, errSite) {
		w.end()
	}
	r.proc.server.mu.Lock()
	defer r.proc.server.mu.Unlock()
	sh.busy = false
	sh.freed.broadcast()
	return err
}

func (sh *shadow) acquire(ctx context.Context, r *revision) (*worker, error) {
	firstCommand, _ := r.text.commandAround(0)
	header := r.text[:firstCommand]
	p := r.proc
	p.server.mu.Lock()
	defer p.server.mu.Unlock()
	for sh.busy {
		if err := sh.freed.wait(ctx, &p.server.mu); err != nil {
			return nil, err
		}
	}
	if r.ctx.Err() != nil {
		return nil, context.Cause(r.ctx)
	}
	if w := sh.worker; w == nil || w.ctx.Err() != nil || w.header != header {
		w.end()
		var err error
		if sh.worker, err = p.startWorker(r.path, r.uri, header); err != nil {
			return nil, err
		}
	}
	sh.busy = true
	return sh.worker, nil
}

func (p *process) startWorker(path, uri string, header text) (*worker, error) {
	w := &worker{uri: uri, header: header}
	var err error
	box, cmd := p.lean("env", "lean", "--worker")
	if w.conn, err = lsp.Start(box, cmd, w.notified); err != nil {
		return nil, err
	}
	w.ctx, w.stop = context.WithCancel(p.ctx)
	p.tasks.Go(func() {
		_ = await(w.ctx, w.conn.Done())
		w.stop()
		if err := w.conn.Err(); err != nil && p.alive() {
			p.server.died(incident.Worker, path, err.Error())
		}
		w.conn.Close()
	})
	// A worker does not answer this. A failure to send shows in the next call.
	_ = w.conn.Post("initialize", initializeParams{RootURI: fileURI(p.ws.ProjectDir())})
	return w, nil
}

func (w *worker) notified(method string, params json.RawMessage) {
	if method != "textDocument/publishDiagnostics" {
		return
	}
	var n publishParams
	err := json.Unmarshal(params, &n)
	w.mu.Lock()
	defer w.mu.Unlock()
	if n.Version != w.version {
		return
	}
	if w.err = err; !n.IsIncremental {
		w.diagnostics = nil
	}
	w.diagnostics = append(w.diagnostics, n.Diagnostics...)
}

// check returns all the diagnostics of a text, by place.
func (w *worker) check(ctx context.Context, content string) (diagnostics []Diagnostic, _ error) {
	said, err := w.checkInFull(ctx, content)
	for _, raw := range said {
		diagnostics = append(diagnostics, raw.diagnostic())
	}
	slices.SortStableFunc(diagnostics, byPlace)
	return diagnostics, err
}

func (w *worker) checkInFull(ctx context.Context, content string) ([]wireDiagnostic, error) {
	w.mu.Lock()
	w.version++
	w.diagnostics, w.err = nil, errors.New("the shadow worker finished without a report")
	id := documentID{URI: w.uri, Version: w.version}
	w.mu.Unlock()
	sendText(w.conn, id, content, id.Version == 1)
	if err := w.conn.Call(ctx, "textDocument/waitForDiagnostics", id, nil); err != nil {
		return nil, err
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	return slices.Clone(w.diagnostics), w.err
}

func (w *worker) goals(ctx context.Context, pos Position) (GoalsResult, error) {
	var answer *plainGoals
	err := w.conn.Call(ctx, "$/lean/plainGoal", positionParams{TextDocument: documentID{URI: w.uri}, Position: pos}, &answer)
	return answer.result(0), err
}
