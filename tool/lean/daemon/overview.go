package daemon

import (
	"context"
	"errors"
	"io/fs"
	"os"

	"github.com/lode-agent/lode/tool/lean/live"
)

// Overview says how Lean is doing in every daemon. It starts and replaces none,
// and keeps none from its idle end. With an error, it returns what it has learned.
func (c *Client) Overview(ctx context.Context) (all []live.Overview, _ error) {
	if _, err := os.Stat(c.Dir); errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	_, err := c.visit(ctx, func(conn *connection) bool {
		defer conn.close()
		var answer reply
		if send(conn, request{Overview: true}) == nil {
			_ = conn.decoder.Decode(&answer) // a daemon of an older build has none to give
		}
		if answer.Overview == nil {
			answer.Overview = []live.Overview{{Root: conn.status.Root}}
		}
		all = append(all, answer.Overview...)
		return false
	})
	return all, err
}
