// Package grants converts between the engine's grants and their JSON shape.
package grants

import (
	"time"

	"github.com/lode-agent/lode/lode"
	"github.com/lode-agent/lode/lode/internal/wire"
)

// Encode returns a list that is never null.
func Encode(grants []lode.Grant) wire.Grants {
	list := make([]wire.Grant, len(grants))
	for i, g := range grants {
		list[i] = wire.Grant{
			ID: g.ID, Created: g.Created.UnixMilli(), Project: g.Project, Session: g.Session, Tool: g.Tool, Command: g.Command, Edits: g.Edits, Host: g.Host,
		}
	}
	return wire.Grants{Grants: list}
}

// Decode is the inverse of [Encode].
func Decode(list wire.Grants) (grants []lode.Grant) {
	for _, g := range list.Grants {
		grants = append(grants, lode.Grant{
			ID: g.ID, Created: time.UnixMilli(g.Created).UTC(), Project: g.Project, Session: g.Session, Tool: g.Tool, Command: g.Command, Edits: g.Edits, Host: g.Host,
		})
	}
	return grants
}
