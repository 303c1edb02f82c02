package hub

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/lode-agent/lode/lode"
	"github.com/lode-agent/lode/lode/hub/api"
	"github.com/lode-agent/lode/lode/hub/internal/db"
	"github.com/lode-agent/lode/lode/internal/tree"
	"github.com/lode-agent/lode/policy/sandbox"
)

// A session is an active session, as reached by a caller who may use it.
type session struct {
	db.Session
	hub    *Hub
	core   *lode.Session
	caller caller
}

// workspace is where commands see their clone, if the sandbox can place it.
const workspace = "/workspace"

const maxPurpose = 500 // characters

func (h *Hub) clone(id string) string { return h.path(workName, id, "clone") }

func (h *Hub) mounts(id string) sandbox.Mounts {
	return sandbox.Mounts{Dir: h.clone(id), Alias: workspace, Scratch: h.path(workName, id, "home"), Read: []string{h.path(guidesName)}}
}

func (h *Hub) row(ctx context.Context, id string) (db.Session, error) {
	row, err := h.db.Session(ctx, id)
	if errors.Is(err, db.ErrNotFound) {
		return row, errNoSession
	}
	return row, err
}

// reach is the only way to an active session. The engine decides whose it is.
func (h *Hub) reach(ctx context.Context, c caller, id string) (*session, error) {
	row, err := h.row(ctx, id)
	if err != nil {
		return nil, err
	} else if row.State != api.Active {
		return nil, errNoSession
	}
	find := h.engine.Tenant(c.User.ID).Session
	if c.admin() {
		find = h.engine.Session
	}
	core, err := find(ctx, row.CoreID)
	if errors.Is(err, lode.ErrNotFound) {
		if row, _ = h.db.Session(ctx, id); row.State != api.Active { // it has ended just now
			return nil, errNoSession
		}
		return nil, errNotOwner
	}
	return &session{row, h, core, c}, err
}

func (h *Hub) create(ctx context.Context, c caller, want api.NewSession) (api.Session, error) {
	if utf8.RuneCountInString(want.Purpose) > maxPurpose {
		return api.Session{}, invalidf("purpose is over %d characters", maxPurpose)
	}
	limits, purpose := h.opts.Limits, h.redact(want.Purpose)
	row, err := h.db.AddSession(ctx, c.Login, purpose, limits.room())
	if why := limits.whyFull(err); why != "" {
		return row.Session, overLimitf("%s", why)
	} else if err != nil {
		return row.Session, err
	}
	e := c.event(api.OpCreate, row.ID)
	e.Purpose = purpose
	if err := h.furnish(ctx, &row, e); err != nil {
		h.opts.Logger.Error("a hub session could not be created", "session", row.ID, "error", err)
		const reason = "its clone could not be made"
		return row.Session, errors.Join(refusef(http.StatusBadGateway, api.Unavailable, "the session failed: "+reason), h.fail(ctx, row, reason))
	}
	row, err = h.row(ctx, row.ID)
	return row.Session, err
}

// furnish gives a created session its clone and its lode session.
func (h *Hub) furnish(ctx context.Context, row *db.Session, e api.Event) (err error) {
	if err := os.Mkdir(h.path(workName, row.ID), 0o700); err != nil {
		return err
	}
	name, email := author(row.Session)
	if e.BaseCommit, err = h.git.Clone(ctx, h.clone(row.ID), row.Branch, name, email); err != nil {
		return err
	}
	if err := h.createCore(ctx, row); err != nil {
		return err
	}
	return h.db.Activate(ctx, row.CoreID, e)
}

func author(s api.Session) (name, email string) {
	user := strings.Trim(s.User, "()")
	if email = user; !strings.Contains(email, "@") {
		email += "@lode"
	}
	return fmt.Sprintf("%s (session %s)", user, s.ID), email
}

func (s *session) close(ctx context.Context) (api.Session, error) {
	if !s.caller.tools().Allows(execName) {
		return api.Session{}, forbidden("a token that cannot run commands cannot close a session")
	}
	if err := s.hub.end(ctx, s.Session, api.Closed, "closed by "+s.caller.User.Name, s.caller.event(api.OpClose, s.ID)); err != nil {
		return api.Session{}, err
	}
	row, err := s.hub.row(ctx, s.ID)
	return row.Session, err
}

func (h *Hub) fail(ctx context.Context, row db.Session, reason string) error {
	return h.end(ctx, row, api.Failed, reason, api.Event{Op: api.OpFail, Session: row.ID, Error: reason})
}

// end records what a session leaves unpushed, stops its calls and removes its
// files. Once begun, it does not depend on the caller waiting.
func (h *Hub) end(ctx context.Context, row db.Session, state api.State, reason string, e api.Event) error {
	if state != api.Failed {
		e.Reason = reason
		h.describeWork(h.serving, row.ID, &e)
		if h.serving.Err() != nil {
			return errStopping
		}
	}
	ctx = context.WithoutCancel(ctx)
	if err := h.db.End(ctx, state, reason, e); errors.Is(err, db.ErrNotFound) {
		return errNoSession
	} else if err != nil {
		return err
	}
	if err := errors.Join(h.deleteCore(ctx, row.CoreID), tree.Remove(h.path(workName, row.ID)), h.git.Prune(ctx, row.Branch)); err != nil {
		h.opts.Logger.Warn("a hub session left something behind", "session", row.ID, "error", err)
	}
	return nil
}

func (h *Hub) deleteCore(ctx context.Context, id string) error {
	core, err := h.engine.Session(ctx, id)
	if errors.Is(err, lode.ErrNotFound) {
		return nil
	} else if err != nil {
		return err
	}
	return core.Delete(ctx)
}

// describeWork runs git in the sandbox, since the session chose its settings and hooks.
func (h *Hub) describeWork(ctx context.Context, id string, e *api.Event) {
	box := h.runner.Box(h.mounts(id))
	git := func(args ...string) string {
		var out capture
		if err := box.Git(ctx, sandbox.Git{Args: args, Stdout: &out, Timeout: 10 * time.Second}); err != nil {
			fmt.Fprintln(&out, err)
		}
		return h.audited(&out)
	}
	e.GitStatus = git("status", "--short")
	e.Diffstat = git("diff", "--stat", "HEAD")
	e.Unpushed = git("log", "--oneline", "HEAD", "--not", "--remotes=origin")
}
