package httpapi

import (
	"context"
	"crypto/sha256"
	"crypto/subtle"
	"errors"
	"fmt"
	"iter"
	"net/http"
	"net/netip"
	"net/url"
	"strings"

	"github.com/lode-agent/lode/lode"
	"github.com/lode-agent/lode/lode/internal/wire/fault"
	"github.com/lode-agent/lode/repo"
)

// A Caller is who made a request, and what they may do.
type Caller struct {
	// Owner owns the sessions that the caller creates. To the caller, no others exist.
	Owner string
	// Admin lets the caller reach every owner's sessions.
	Admin bool
	// Allow is the caller's ceiling on tools. A session that the caller creates
	// gets none beyond it. One that has more can be read, aborted and deleted,
	// but takes no message, answer or credentials until it is narrowed to fit.
	Allow lode.Allowlist
	// Execution lets a caller who is not an admin create sessions with an
	// "execution". It names a user and their rights, and lun takes it on trust.
	Execution bool
}

// Token returns an [Options.Authorize] that admits the bearer of token as an
// admin. White space around the token is ignored, and an empty one admits nobody.
func Token(token lode.Secret) func(*http.Request) (Caller, error) {
	token = lode.NewSecret(strings.TrimSpace(token.Reveal()))
	want := sha256.Sum256([]byte("Bearer " + token.Reveal())) // hashed, so that timing hides its length too
	return func(r *http.Request) (Caller, error) {
		got := sha256.Sum256([]byte(r.Header.Get("Authorization")))
		if subtle.ConstantTimeCompare(got[:], want[:]) != 1 || token.IsZero() {
			return Caller{}, errors.New("wrong or missing bearer token")
		}
		return Caller{Admin: true}, nil
	}
}

func (h *Handler) authorize(r *http.Request) (Caller, error) {
	if h.opts.Authorize == nil {
		return Caller{Admin: true}, checkLocal(r)
	}
	caller, err := h.opts.Authorize(r)
	if err != nil {
		return Caller{}, fmt.Errorf("%w: the token is wrong or missing", fault.ErrUnauthorized)
	}
	return caller, nil
}

// checkLocal refuses what a web page could send to a server on its reader's
// machine: a cross-origin request, or one for a name rebound to the loopback.
func checkLocal(r *http.Request) error {
	host := (&url.URL{Host: r.Host}).Hostname()
	if addr, _ := netip.ParseAddr(host); !addr.IsLoopback() && !strings.EqualFold(host, "localhost") {
		return fmt.Errorf("%w: a server without a token answers only as localhost or a loopback address", fault.ErrForbidden)
	}
	asPost := *r
	asPost.Method = http.MethodPost // the check lets every GET through
	if http.NewCrossOriginProtection().Check(&asPost) != nil {
		return fmt.Errorf("%w: a server without a token refuses cross-origin requests", fault.ErrForbidden)
	}
	return nil
}

// sessions is what an engine and a tenant have in common.
type sessions interface {
	Session(ctx context.Context, id string) (*lode.Session, error)
	List(ctx context.Context) iter.Seq2[lode.Status, error]
}

func (x *exchange) sessions() sessions {
	if x.caller.Admin {
		return x.h.engine
	}
	return x.h.engine.Tenant(x.caller.Owner)
}

// confine fits a new session to what its creator may have.
func (x *exchange) confine(spec *lode.Spec) error {
	public := strings.HasPrefix(spec.Source.URL, "https://") || spec.Source.URL == repo.Hosted
	if !public && !x.caller.Admin && !x.h.opts.AllowLocal {
		return invalidf("source.url must start with https://, unless the server sets AllowLocal")
	}
	// Later requests can only narrow an execution, so they need no such check.
	if given(spec.Fields, "execution") && !x.caller.Admin && !x.caller.Execution {
		return fmt.Errorf("%w: you may not create a session with an execution", fault.ErrForbidden)
	}
	if x.caller.Allow.IsZero() {
		return nil
	}
	tools := x.h.engine.Tools()
	for _, name := range spec.Allow.Names() {
		if !tools.Allows(name) { // the intersection would hide the mistake
			return invalidf("there is no tool %q; the tools are %v", name, tools.Intersect(x.caller.Allow))
		}
	}
	spec.Allow = spec.Allow.Intersect(tools).Intersect(x.caller.Allow)
	return nil
}

// mayDrive checks that the session, once narrowed, is under the caller's
// ceiling. Tools only ever shrink, so the answer cannot go stale.
func (x *exchange) mayDrive(narrowed lode.Allowlist) error {
	if x.caller.Allow.IsZero() {
		return nil
	}
	status, err := x.session.Status(x.ctx)
	if err != nil {
		return err
	}
	if tools := lode.Allow(status.Tools...).Intersect(narrowed); !tools.Within(x.caller.Allow) {
		return fmt.Errorf("%w: the session has tools that you may not use; narrow them to: %v",
			fault.ErrForbidden, tools.Intersect(x.caller.Allow))
	}
	return nil
}
