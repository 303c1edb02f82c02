package client

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"strings"

	"github.com/lode-agent/lode/lode"
	"github.com/lode-agent/lode/lode/internal/wire"
	"github.com/lode-agent/lode/repo"
)

// Search is [lode.Engine.Search] among the sessions that the caller may see.
func (c *Client) Search(ctx context.Context, q lode.Query) (lode.Found, error) {
	params := url.Values{
		"q": {q.Words}, "state": {strings.Join(q.States, ",")}, "repo": {q.Repo}, "owner": {q.Owner},
		"limit": {strconv.Itoa(q.Limit)}, "cursor": {q.Cursor},
	}
	list, err := call[wire.List[lode.Status]](ctx, c, get(sessionsPath+"?"+params.Encode()))
	if err == nil && list.Needing == nil { // it has ignored the query
		return lode.Found{}, errors.New("the server cannot search: upgrade it")
	}
	return lode.Found{Sessions: list.Sessions, Next: list.Next, Needing: wire.OrZero(list.Needing), Damaged: list.Damaged}, err
}

// Me is who the server takes the caller for, and what they can give a new session.
type Me struct {
	Owner string
	Admin bool
	Tools []string
	lode.Choices
}

// Me asks the server who the caller is.
func (c *Client) Me(ctx context.Context) (Me, error) {
	me, err := call[wire.Me](ctx, c, get("/v0/me"))
	choices := lode.Choices{Agents: me.Agents, Models: me.Models, DefaultModel: me.DefaultModel, Hosts: wire.OrZero(me.Hosts)}
	return Me{wire.OrZero(me.Owner), me.Admin, me.Tools, choices}, err
}

// Withdraw takes a message out of the queue, unless it is too late.
func (s *Session) Withdraw(ctx context.Context, id string) error {
	return s.do(ctx, request{method: http.MethodDelete, path: s.path("/queue/" + url.PathEscape(id)), repeatable: true})
}

// Dismiss says that a session which stopped short needs nobody.
func (s *Session) Dismiss(ctx context.Context) error { return s.postOnce(ctx, "/dismiss") }

// Changes returns what the session has not yet published, as data.
func (s *Session) Changes(ctx context.Context, q repo.CompareQuery) (repo.Comparison, error) {
	return call[repo.Comparison](ctx, s.c, get(s.path("/changes"+fileParam(q))))
}

// Proposal returns the publish that waits for approval.
func (s *Session) Proposal(ctx context.Context, q repo.CompareQuery) (lode.Proposal, error) {
	return call[lode.Proposal](ctx, s.c, get(s.path("/review"+fileParam(q))))
}

// AskAgain has a question about a publish replaced, if its files have changed.
func (s *Session) AskAgain(ctx context.Context, id string) error {
	body, err := encode("", nil, wire.AskAgain{ID: &id})
	if err != nil {
		return err
	}
	return s.do(ctx, request{http.MethodPost, s.path("/review"), body, true})
}

func fileParam(q repo.CompareQuery) string {
	if q.File == nil {
		return ""
	}
	return fmt.Sprint("?file=", *q.File)
}
