package hub

import (
	"context"

	"github.com/lode-agent/lode/lode/hub/api"
	"github.com/lode-agent/lode/repo/githost"
)

func (h *Hub) gitClient(s *session) githost.Client {
	name, email := author(s.Session.Session)
	return githost.Client{Branch: s.Branch, AuthorName: name, AuthorEmail: email, Merge: true, OnPush: h.pushRecorder(s.caller.event(api.OpPush, s.ID))}
}

func (h *Hub) pushRecorder(by api.Event) func(githost.Push) {
	return func(p githost.Push) {
		e := by
		e.Branch, e.Result, e.Reason = h.redact(p.Branch), "rejected", h.redact(p.Reason)
		e.Before, e.After, e.MainBefore, e.MainAfter = p.Before, p.After, p.MainBefore, p.MainAfter
		if p.Accepted {
			e.Result = "accepted"
		}
		if _, err := h.db.Record(context.WithoutCancel(h.serving), e); err != nil {
			h.opts.Logger.Error("a push could not be audited", "session", e.Session, "result", e.Result, "after", e.After, "error", err)
		}
	}
}

// serveGit lets any user fetch, and a session's owner push its branch.
func (x *exchange) serveGit() error {
	if !x.caller.tools().Allows(execName) {
		return forbidden("a token that cannot run commands cannot use git")
	}
	var client githost.Client
	if x.session != nil {
		client = x.hub.gitClient(x.session)
		if err := x.hub.db.Touch(x.ctx, x.session.ID); err != nil {
			return err
		}
	}
	r := x.r.Clone(x.ctx)
	r.URL.Path, r.URL.RawPath = "/"+x.r.PathValue("rest"), ""
	x.hub.git.Handler(client).ServeHTTP(x.w.ResponseWriter, r)
	return nil
}

func (x *exchange) remote() error     { return x.reply(x.hub.git.Upstream(), nil) }
func (x *exchange) remoteLog() error  { return x.reply(x.hub.git.Attempts(), nil) }
func (x *exchange) syncRemote() error { return x.reply(x.hub.git.Sync(x.ctx), nil) }
