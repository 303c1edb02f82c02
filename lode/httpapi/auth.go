package httpapi

import (
	"context"
	"crypto/sha256"
	"crypto/subtle"
	"errors"
	"fmt"
	"iter"
	"net/http"
	"strings"

	"github.com/lode-agent/lode/lode"
	"github.com/lode-agent/lode/lode/internal/recheck"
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
	// Execution lets a caller who is not an admin create sessions with the fields
	// that toolkits take on trust ([lode.Toolkit.Authority]), such as the writer's "execution".
	Execution bool

	// TokenID and Address say by which token, and from where, the request came.
	// They are optional, and only for those who audit: see [CallerOf].
	TokenID, Address string
}

// has reports whether c has all the rights of other.
func (c Caller) has(other Caller) bool {
	return c.Owner == other.Owner && (c.Admin || !other.Admin) && (c.Execution || !other.Execution) && other.Allow.Within(c.Allow)
}

type callerKey struct{}

// CallerOf returns who made the request that ctx comes from. In a toolkit's
// hooks, that is the request that started the run.
func CallerOf(ctx context.Context) (Caller, bool) {
	c, ok := ctx.Value(callerKey{}).(Caller)
	return c, ok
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

var (
	errRevoked = fmt.Errorf("%w: the token is no longer valid", fault.ErrUnauthorized)
	errDemoted = fmt.Errorf("%w: your rights have changed since the request began", fault.ErrForbidden)
)

// watchCaller makes x.ctx end when the caller loses the rights that they came with.
func (x *exchange) watchCaller() (stop func()) {
	r, was := x.r.Clone(x.ctx), x.caller
	r.Body = http.NoBody
	x.ctx, stop = recheck.While(x.ctx, func(ctx context.Context) error {
		now, err := x.h.opts.Authorize(r.WithContext(ctx))
		switch {
		case ctx.Err() != nil || err == nil && now.has(was):
			return nil
		case err == nil:
			err = errDemoted
		default:
			err = errRevoked
		}
		x.w.Hurry() // for a client that has stopped reading
		return err
	})
	return stop
}

// revocation returns the error that ended x.ctx, if the caller lost their rights.
func (x *exchange) revocation() error {
	if cause := context.Cause(x.ctx); errors.Is(cause, errRevoked) || errors.Is(cause, errDemoted) {
		return cause
	}
	return nil
}

// sessions is what an engine and a tenant have in common.
type sessions interface {
	Session(ctx context.Context, id string) (*lode.Session, error)
	Search(ctx context.Context, q lode.Query) (lode.Found, error)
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
	// Later requests can only narrow its authority, so they need no such check.
	if name := x.authority(spec.Fields); name != "" && !x.caller.Admin && !x.caller.Execution {
		return fmt.Errorf("%w: you may not create a session that has %s", fault.ErrForbidden, name)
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
