package client

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"iter"
	"net/http"
	"net/url"
	"strconv"

	"github.com/lode-agent/lode/lode/hub/api"
	"github.com/lode-agent/lode/repo/githost"
)

// Me says whose token the client has.
func (c *Client) Me(ctx context.Context) (api.Me, error) {
	return call[api.Me](ctx, c, "GET", "/me", nil)
}

// Guide returns the guide to working in the hub or, for the topic "okf", to the
// Open Knowledge Format. It needs no token.
func (c *Client) Guide(ctx context.Context, topic string) (string, error) {
	path := "/guide"
	if topic != "" {
		path += segment(topic)
	}
	body, err := c.send(ctx, "GET", path, http.Header{}, nil)
	if err != nil {
		return "", err
	}
	defer body.Close()
	text, err := io.ReadAll(body)
	return string(text), unreadable(err)
}

// CreateSession opens a session.
func (c *Client) CreateSession(ctx context.Context, want api.NewSession) (api.Session, error) {
	return call[api.Session](ctx, c, "POST", "/sessions", want)
}

// Sessions returns one page of sessions.
func (c *Client) Sessions(ctx context.Context, q api.SessionQuery) ([]api.Session, error) {
	query := url.Values{"all": {strconv.FormatBool(q.All)}, "user": {q.User}, "before": {q.Before}, "limit": {strconv.Itoa(q.Limit)}}
	return call[[]api.Session](ctx, c, "GET", "/sessions?"+query.Encode(), nil)
}

// Session returns a session, in any state.
func (c *Client) Session(ctx context.Context, id string) (api.Session, error) {
	return call[api.Session](ctx, c, "GET", "/sessions"+segment(id), nil)
}

// CloseSession closes a session, which loses what it has not pushed.
func (c *Client) CloseSession(ctx context.Context, id string) (api.Session, error) {
	return call[api.Session](ctx, c, "DELETE", "/sessions"+segment(id), nil)
}

// Log yields a session's audit log, the oldest event first.
func (c *Client) Log(ctx context.Context, id string) iter.Seq2[api.Event, error] {
	return c.events(ctx, "/sessions"+segment(id)+"/log")
}

// Audit yields every event with a Seq above after. It is for admins.
func (c *Client) Audit(ctx context.Context, after int64) iter.Seq2[api.Event, error] {
	return c.events(ctx, "/admin/audit?after="+strconv.FormatInt(after, 10))
}

func (c *Client) events(ctx context.Context, path string) iter.Seq2[api.Event, error] {
	return func(yield func(api.Event, error) bool) {
		body, err := c.send(ctx, "GET", path, http.Header{}, nil)
		if err != nil {
			yield(api.Event{}, err)
			return
		}
		defer body.Close()
		for lines := json.NewDecoder(body); ; {
			var e api.Event
			if err := lines.Decode(&e); errors.Is(err, io.EOF) || !yield(e, unreadable(err)) || err != nil {
				return
			}
		}
	}
}

// Tokens returns the caller's tokens, the oldest first.
func (c *Client) Tokens(ctx context.Context) ([]api.Token, error) {
	return call[[]api.Token](ctx, c, "GET", "/tokens", nil)
}

// CreateToken makes the caller another token.
func (c *Client) CreateToken(ctx context.Context, want api.NewToken) (api.Token, error) {
	return call[api.Token](ctx, c, "POST", "/tokens", want)
}

// RevokeToken revokes a token of the caller's or, for an admin, of anyone's.
func (c *Client) RevokeToken(ctx context.Context, id string) (api.Revoked, error) {
	return call[api.Revoked](ctx, c, "DELETE", "/tokens"+segment(id), nil)
}

// Users returns all users. It is for admins.
func (c *Client) Users(ctx context.Context) ([]api.User, error) {
	return call[[]api.User](ctx, c, "GET", "/admin/users", nil)
}

// CreateUser adds a user. It is for admins.
func (c *Client) CreateUser(ctx context.Context, want api.NewUser) (api.User, error) {
	return call[api.User](ctx, c, "POST", "/admin/users", want)
}

// RemoveUser revokes a user's tokens for good, and closes their sessions. It is for admins.
func (c *Client) RemoveUser(ctx context.Context, idOrName string) (api.User, error) {
	return call[api.User](ctx, c, "DELETE", "/admin/users"+segment(idOrName), nil)
}

// CreateUserToken makes a token for a user. It is for admins.
func (c *Client) CreateUserToken(ctx context.Context, idOrName string, want api.NewToken) (api.Token, error) {
	return call[api.Token](ctx, c, "POST", "/admin/users"+segment(idOrName)+"/tokens", want)
}

// Status describes the hub. It is for admins.
func (c *Client) Status(ctx context.Context) (api.Status, error) {
	return call[api.Status](ctx, c, "GET", "/admin/status", nil)
}

// Remote describes the hub's upstream repository. It is for admins.
func (c *Client) Remote(ctx context.Context) (githost.UpstreamStatus, error) {
	return call[githost.UpstreamStatus](ctx, c, "GET", "/admin/remote", nil)
}

// RemoteLog returns the latest attempts to reach the upstream. It is for admins.
func (c *Client) RemoteLog(ctx context.Context) ([]githost.Attempt, error) {
	return call[[]githost.Attempt](ctx, c, "GET", "/admin/remote/log", nil)
}

// SyncRemote brings main level with the upstream now. It is for admins.
func (c *Client) SyncRemote(ctx context.Context) (githost.UpstreamStatus, error) {
	return call[githost.UpstreamStatus](ctx, c, "POST", "/admin/remote/sync", nil)
}
