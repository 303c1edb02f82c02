package luntest

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"slices"
	"sync"
	"time"
)

// A Route is one of lun's endpoints.
type Route string

// The routes of lun.
const (
	Health   Route = "health"   // GET /_health
	Submit   Route = "submit"   // POST /v0/builds
	Status   Route = "status"   // GET /v0/builds/{id}
	Log      Route = "log"      // GET /v0/builds/{id}/log
	Function Route = "function" // POST /v0/builds/{id}/functions/{name}
	Graph    Route = "graph"    // POST /v0/builds/{id}/graphs/{name}
)

// A Request is one that the server received, whether or not it was accepted.
type Request struct {
	// Route is empty if the request matched none.
	Route Route
	// Build and Name come from the path, where it has them.
	Build, Name string
	// Body is as it was sent.
	Body []byte
	// The authority in the body, with its keys sorted. What was not sent is nil.
	Credentials, Policy, Binding, Connectors json.RawMessage
}

func readRequest(r *http.Request, body []byte) Request {
	req := Request{Body: body}
	req.Route, req.Build, req.Name = match(r.Method, r.URL.EscapedPath())
	if v, err := parse(body); err == nil {
		req.Credentials = v.key("source").key("credentials").raw()
		req.Policy, req.Binding, req.Connectors = v.key("policy").raw(), v.key("binding").raw(), v.key("connectors").raw()
	}
	return req
}

// Requests returns what the server has received, oldest first.
func (s *Server) Requests() []Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.requests)
}

// A Fault disturbs requests before the server looks at them. One that has only
// a Delay lets them through afterwards.
type Fault struct {
	// Route chooses the requests. Empty means any.
	Route Route
	// Times is how many are disturbed. Zero means one, and a negative number all.
	Times int
	// Delay comes first. It ends early if the client goes away.
	Delay time.Duration
	// Drop closes the connection without a reply.
	Drop bool
	// Status and Body replace the reply. A Body alone gets status 200, and a
	// Status alone gets an error body.
	Status int
	Body   string
}

// Inject queues a fault. A request meets the oldest one that chooses it.
func (s *Server) Inject(f Fault) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.faults = append(s.faults, f)
}

// record keeps a request and returns the fault that it meets, which may be the zero one.
func (s *Server) record(req Request) Fault {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.requests = append(s.requests, req)
	i := slices.IndexFunc(s.faults, func(f Fault) bool { return f.Route == "" || f.Route == req.Route })
	if i < 0 {
		return Fault{}
	}
	fault := s.faults[i]
	if fault.Times > 1 {
		s.faults[i].Times--
	} else if fault.Times >= 0 {
		s.faults = slices.Delete(s.faults, i, i+1)
	}
	return fault
}

// apply reports whether the fault has answered the request.
func (f Fault) apply(ctx context.Context, w http.ResponseWriter) bool {
	select {
	case <-time.After(f.Delay):
	case <-ctx.Done():
		f.Drop = true
	}
	switch {
	case f.Drop:
		panic(http.ErrAbortHandler)
	case f.Body != "":
		reply{cmp.Or(f.Status, http.StatusOK), f.Body}.write(w)
	case f.Status != 0:
		refuse(f.Status, "injected: %s", http.StatusText(f.Status)).write(w)
	default:
		return false
	}
	return true
}

// HoldBuilds keeps builds in the state building, before they compile, until release is called.
func (s *Server) HoldBuilds() (release func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	hold := make(chan struct{})
	s.holds = append(s.holds, hold)
	return sync.OnceFunc(func() { close(hold) })
}

func (s *Server) waitForHolds(ctx context.Context) error {
	s.mu.Lock()
	holds := s.holds
	s.mu.Unlock()
	for _, hold := range holds {
		select {
		case <-hold:
		case <-ctx.Done():
		}
	}
	return ctx.Err()
}

// Restart acts as a restart of a lun that has a configured salt: unfinished
// builds have failed when it returns, and ready builds and all ids are kept.
func (s *Server) Restart() {
	var builds []*build
	s.mu.Lock()
	for _, b := range s.builds {
		b.cancel(errors.New("lun restarted before the build finished"))
		builds = append(builds, b)
	}
	s.mu.Unlock()
	for _, b := range builds {
		<-b.done
	}
}
