package worktree

import (
	"context"
	"os"
	"path/filepath"

	"github.com/lode-agent/lode/lode/internal/tree"
	"github.com/lode-agent/lode/repo"
)

// NeedsMirror reports whether a checkout in this state has commits that its
// remote made up, which no fetch would bring back.
func NeedsMirror(s repo.State) bool { return s.LocalBase != s.RemoteHead }

// Renew makes a checkout in place of one that was pruned in the state s: from its
// mirror if that was needed, and otherwise from the head of the branch. Before is how
// the old one was left, if that can be told: not if unpublished work was dropped with it.
func Renew(ctx context.Context, cfg Config, s repo.State, dropped bool) (_ Tree, before Checkpoint, err error) {
	var renewed Tree
	if _, missing := os.Stat(filepath.Join(cfg.Dir, mirrorName)); !NeedsMirror(s) || missing != nil {
		renewed, _, err = Clone(ctx, cfg)
	} else if err = tree.Remove(CheckoutDir(cfg.Dir)); err == nil {
		var c *repo.Checkout
		c, err = repo.Renew(ctx, cfg.local(), s)
		renewed = checkout{repo: c}
	}
	if err != nil {
		return nil, before, err
	}
	before.Workspace = repo.State{RemoteHead: s.RemoteHead, LocalBase: s.LocalBase, Branch: s.Branch}
	if !dropped {
		before.Tree, _ = renewed.Checkout().Mirror().TreeOf(ctx, s.LocalBase) // none if the branch was rewritten
	}
	return renewed, before, context.Cause(ctx)
}
