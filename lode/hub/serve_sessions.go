package hub

import (
	"cmp"
	"context"
	"errors"
	"io"
	"strconv"

	"github.com/lode-agent/lode/lode/hub/api"
	"github.com/lode-agent/lode/lode/hub/internal/db"
	"github.com/lode-agent/lode/lode/internal/wire"
)

const maxListed = 500

func (x *exchange) createSession() error {
	var want api.NewSession
	if err := x.decode(&want); err != nil {
		return err
	}
	return x.reply(x.hub.create(x.ctx, x.caller, want))
}

func (x *exchange) listSessions() error {
	query := x.r.URL.Query()
	limit, err := x.number("limit")
	if err != nil {
		return err
	}
	all := query.Has("all") && query.Get("all") != "false" && query.Get("all") != "0"
	return x.reply(x.hub.list(x.ctx, api.SessionQuery{All: all, User: query.Get("user"), Before: query.Get("before"), Limit: int(limit)}))
}

func (h *Hub) list(ctx context.Context, q api.SessionQuery) ([]api.Session, error) {
	q.Limit = min(cmp.Or(q.Limit, maxListed), maxListed)
	rows, err := h.db.Sessions(ctx, q)
	sessions := make([]api.Session, len(rows))
	for i, row := range rows {
		sessions[i] = row.Session
	}
	return sessions, err
}

func (x *exchange) showSession() error {
	row, err := x.hub.row(x.ctx, x.r.PathValue("id"))
	return x.reply(row.Session, err)
}

func (x *exchange) closeSession() error { return x.reply(x.session.close(x.ctx)) }

// sessionLog goes by the hub's own record of the owner, which outlasts the lode session.
func (x *exchange) sessionLog() error {
	id := x.r.PathValue("id")
	owner, err := x.hub.db.AgentOwner(x.ctx, id)
	if errors.Is(err, db.ErrNotFound) {
		var row db.Session
		row, err = x.hub.row(x.ctx, id)
		owner = row.UserID
	}
	if err != nil {
		return err
	}
	if owner != x.caller.User.ID && !x.caller.admin() && !x.hub.opts.SharedLogs {
		return errNotOwner
	}
	return x.log(id)
}

func (x *exchange) wholeLog() error { return x.log("") }

func (x *exchange) log(session string) error {
	after, badAfter := x.number("after")
	limit, badLimit := x.number("limit")
	if err := cmp.Or(badAfter, badLimit); err != nil {
		return err
	}
	media, opening, between, closing := linesMedia, "", "", ""
	if x.r.URL.Query().Get("format") == "json" {
		media, opening, between, closing = jsonMedia, "[", ",", "]\n"
	}
	var sent int64
	for e, err := range x.hub.db.Events(x.ctx, session, after) {
		if err := cmp.Or(revocation(x.ctx), err); err != nil {
			return err
		}
		x.w.Start(x.route.status, media)
		line, _ := wire.Marshal(e) // it always encodes
		if _, err := x.w.Write(append([]byte(opening), line...)); err != nil {
			return err
		}
		if opening, sent = between, sent+1; sent == limit {
			break
		}
	}
	if x.w.Start(x.route.status, media); sent == 0 {
		closing = opening + closing
	}
	_, err := io.WriteString(x.w, closing)
	return err
}

// number returns 0 for a query parameter that is absent.
func (x *exchange) number(name string) (int64, error) {
	n, err := strconv.ParseUint(cmp.Or(x.r.URL.Query().Get(name), "0"), 10, 62)
	if err != nil {
		return 0, invalidf("%s must be a whole number", name)
	}
	return int64(n), nil
}
