package luntest

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/http"
	"os"
	"strings"
	"sync"
)

const runtimeContract = "stateless-producers-v4"

const (
	queued   = "queued"
	fetching = "fetching"
	building = "building"
	ready    = "ready"
	failed   = "failed"
)

// errDiagnosed ends a build whose diagnostics say what is wrong.
var errDiagnosed = errors.New("the build failed")

type status struct {
	ID          string       `json:"id"`
	State       string       `json:"state"`
	Source      source       `json:"source"`
	Diagnostics []diagnostic `json:"diagnostics"`
	Error       string       `json:"error,omitempty"`

	RuntimeContract string     `json:"runtimeContract,omitempty"`
	Functions       []function `json:"functions,omitzero"`
	Graphs          []graph    `json:"graphs,omitzero"`
}

type function struct {
	Name      string `json:"name"`
	Signature string `json:"signature"`
	Arity     int    `json:"arity"`
	Producer  bool   `json:"producer"`
}

// A build is one attempt at a request. Its own goroutine writes the fields
// below done, which others read only once the build is ready.
type build struct {
	id      string
	spec    spec
	warrant *warrant
	cancel  context.CancelCauseFunc
	done    chan struct{}

	dir         string
	diagnostics []diagnostic
	arities     map[string]int
	nodes       map[string][]node
	worker      *worker

	mu     sync.Mutex
	status status
	log    strings.Builder
}

func (b *build) current() status {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.status
}

func (b *build) enter(state string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.status.State = state
}

func (b *build) logf(format string, args ...any) {
	b.mu.Lock()
	defer b.mu.Unlock()
	fmt.Fprintf(&b.log, format+"\n", args...)
}

func (b *build) logText() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.log.String()
}

func (b *build) finish(err error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	s := &b.status
	s.Diagnostics = append(s.Diagnostics, b.diagnostics...)
	if err != nil {
		s.State, s.Error = failed, err.Error()
		return
	}
	s.State, s.RuntimeContract, s.Graphs = ready, runtimeContract, []graph{}
	for _, f := range b.spec.Functions {
		s.Functions = append(s.Functions, function{f.Name, f.Signature, b.arities[f.Name], f.Producer})
	}
	for _, g := range b.spec.Graphs {
		s.Graphs = append(s.Graphs, newGraph(g.Name, b.nodes[g.Name]))
	}
}

func (s *Server) submit(data []byte) reply {
	body, err := parse(data)
	if err != nil {
		return refuse(http.StatusBadRequest, "%v", err)
	}
	spec := readSpec(body, !s.opts.Hosted)
	warrant := readCredentials(body.key("source").key("credentials"), spec.Source.URL)
	if err := body.err(); err != nil {
		return refuse(http.StatusBadRequest, "%v", err)
	}
	org := "public"
	if warrant != nil {
		org = warrant.org
	}
	id := fmt.Sprintf("%x", sha256.Sum256(encode([]any{s.salt, org, spec})))

	s.mu.Lock()
	defer s.mu.Unlock()
	if b := s.builds[id]; b != nil {
		switch current := b.current(); current.State {
		case ready:
			return reply{http.StatusOK, current}
		case queued, fetching, building:
			return reply{http.StatusAccepted, current}
		}
	}
	first := status{ID: id, State: queued, Source: spec.Source, Diagnostics: []diagnostic{}}
	ctx, cancel := context.WithCancelCause(s.ctx)
	b := &build{id: id, spec: spec, warrant: warrant, cancel: cancel, done: make(chan struct{}), status: first}
	s.builds[id] = b
	s.running.Go(func() { s.run(ctx, b) })
	return reply{http.StatusAccepted, first}
}

func (s *Server) run(ctx context.Context, b *build) {
	defer close(b.done)
	defer b.cancel(nil)
	ctx, cancel := context.WithTimeoutCause(ctx, s.opts.BuildTimeout, errors.New("the build timed out"))
	defer cancel()

	err := s.attempt(ctx, b)
	if ctx.Err() != nil {
		err, b.diagnostics = context.Cause(ctx), nil
	}
	if err != nil {
		b.logf("%v", err)
		b.worker.stop()
		_ = os.RemoveAll(b.dir) // Close tries again, and reports.
	}
	b.finish(err)
}

func (s *Server) attempt(ctx context.Context, b *build) error {
	b.enter(fetching)
	b.logf("fetching %s at %s", b.spec.Source.URL, b.spec.Source.Commit)
	var p project
	if !s.opts.WithoutLean {
		var err error
		if p, err = s.fetch(ctx, b); err != nil {
			return err
		}
	}

	b.enter(queued)
	release, err := acquire(ctx, s.compiler)
	if err != nil {
		return err
	}
	defer release()
	b.enter(building)
	if err := s.waitForHolds(ctx); err != nil || s.opts.WithoutLean {
		return err
	}
	return s.compile(ctx, b, p)
}
