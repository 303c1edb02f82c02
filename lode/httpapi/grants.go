package httpapi

import (
	"context"

	"github.com/lode-agent/lode/lode"
	"github.com/lode-agent/lode/lode/internal/wire"
	"github.com/lode-agent/lode/lode/internal/wire/grants"
)

// grantHolder is what a session and a tenant have in common.
type grantHolder interface {
	Grants(ctx context.Context) ([]lode.Grant, error)
	Revoke(ctx context.Context, id string) error
}

// grantHolder is the route's session, or else the caller, even if they are an admin.
func (x *exchange) grantHolder() grantHolder {
	if x.session != nil {
		return x.session
	}
	return x.h.engine.Tenant(x.caller.Owner)
}

func (x *exchange) grants() error {
	list, err := x.grantHolder().Grants(x.ctx)
	if err != nil {
		return err
	}
	return x.reply(grants.Encode(list))
}

// revoke only takes authority away, so like an abort it is open to a caller with a ceiling.
func (x *exchange) revoke() error {
	id := x.params["grant"]
	if err := x.grantHolder().Revoke(x.ctx, id); err != nil {
		return err
	}
	return x.reply(wire.Revoked{Revoked: id})
}
