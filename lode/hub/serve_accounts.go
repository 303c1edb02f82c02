package hub

import (
	"context"
	"errors"
	"time"

	"github.com/lode-agent/lode/lode/hub/api"
)

func (x *exchange) accounts() *Accounts { return x.hub.accounts.as(x.caller) }

func (x *exchange) health() error { return x.reply(api.Health{OK: true}, nil) }

func (x *exchange) me() error {
	c := x.caller
	return x.reply(api.Me{User: c.User.Name, UserID: c.User.ID, Admin: c.admin(), Token: c.Token.Label}, nil)
}

func (x *exchange) tokens() error { return x.reply(x.hub.db.Tokens(x.ctx, x.caller.User.ID)) }

func (x *exchange) createToken() error {
	if x.caller.User.ID == operator {
		return invalidf("the operator's token belongs to no user: create a user, and a token for them")
	}
	return x.grant(x.caller.User.ID)
}

func (x *exchange) createUserToken() error { return x.grant(x.r.PathValue("user")) }

func (x *exchange) grant(user string) error {
	var want api.NewToken
	if err := x.decode(&want); err != nil {
		return err
	}
	return x.reply(x.accounts().CreateToken(x.ctx, user, x.caller.within(want)))
}

func (x *exchange) revokeToken() error {
	id, whose := x.r.PathValue("id"), x.caller.User.ID
	if x.caller.admin() {
		whose = ""
	} else if x.caller.Token.Tools != nil && id != x.caller.Token.ID {
		return forbidden("a token that is limited to some tools can revoke only itself")
	}
	revoked, err := x.accounts().revoke(x.ctx, id, whose)
	return x.reply(api.Revoked{Revoked: revoked}, err)
}

func (x *exchange) users() error { return x.reply(x.accounts().Users(x.ctx)) }

func (x *exchange) createUser() error {
	var want api.NewUser
	if err := x.decode(&want); err != nil {
		return err
	}
	return x.reply(x.accounts().CreateUser(x.ctx, want))
}

func (x *exchange) removeUser() error {
	user, err := x.accounts().removeUser(x.ctx, x.r.PathValue("user"))
	if err != nil {
		return err
	}
	ctx := context.WithoutCancel(x.ctx) // the caller may have removed themselves
	rows, err := x.hub.db.Sessions(ctx, api.SessionQuery{User: user.ID, Limit: -1})
	for _, row := range rows {
		if failed := x.hub.end(ctx, row, api.Closed, "its user was removed", x.caller.event(api.OpClose, row.ID)); !errors.Is(failed, errNoSession) {
			err = errors.Join(err, failed)
		}
	}
	return x.reply(user, err)
}

func (x *exchange) status() error {
	h := x.hub
	sandbox := h.runner.Info()
	counts, err := h.db.Counts(x.ctx)
	return x.reply(api.Status{
		Version: h.opts.Version, UptimeSeconds: int64(time.Since(h.started).Seconds()),
		SandboxRuntime: sandbox.Backend, SandboxGaps: sandbox.Gaps, Sessions: counts, Remote: h.git.Upstream(),
	}, err)
}
