package client

import (
	"context"
	"net/http"
	"net/url"

	"github.com/lode-agent/lode/lode"
	"github.com/lode-agent/lode/lode/internal/wire"
	"github.com/lode-agent/lode/lode/internal/wire/grants"
)

const grantsPath = "/v0/grants"

// Grants returns the caller's, as [lode.Tenant.Grants] does.
func (c *Client) Grants(ctx context.Context) ([]lode.Grant, error) {
	return c.grantsAt(ctx, grantsPath)
}

// Revoke ends one of [Client.Grants]. It is not retried.
func (c *Client) Revoke(ctx context.Context, id string) error { return c.revokeAt(ctx, grantsPath, id) }

// Grants returns all that hold for the session: its owner's for this project, and then its own.
func (s *Session) Grants(ctx context.Context) ([]lode.Grant, error) {
	return s.c.grantsAt(ctx, s.path("/grants"))
}

// Revoke ends one of [Session.Grants]. It is not retried.
func (s *Session) Revoke(ctx context.Context, id string) error {
	return s.c.revokeAt(ctx, s.path("/grants"), id)
}

func (c *Client) grantsAt(ctx context.Context, path string) ([]lode.Grant, error) {
	list, err := call[wire.Grants](ctx, c, get(path))
	return grants.Decode(list), err
}

func (c *Client) revokeAt(ctx context.Context, path, id string) error {
	_, err := call[wire.Revoked](ctx, c, request{method: http.MethodDelete, path: path + "/" + url.PathEscape(id)})
	return err
}
