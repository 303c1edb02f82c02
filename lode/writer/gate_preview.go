package writer

import (
	"context"
	"os"
	"slices"

	"github.com/lode-agent/lode/repo"
	"github.com/lode-agent/lode/tool"
	"github.com/lode-agent/lode/tool/commitcheck"
	"github.com/lode-agent/lode/tool/ledger"
)

// preview judges what a waiting publish expects to push, and records nothing.
// If that very candidate comes to the gate, its check is not run again.
//
// It is for a check command, which starts from nothing anyway. Lean's judge starts
// from its record of the publish before, and would do more work by not waiting for that.
func (g *gate) preview(ctx context.Context, c repo.Candidate) {
	// An approval does not extend to code that others have yet to publish.
	if g.env.NeedsApproval(tool.RunsCode) || g.lendsRemoved(ctx, c) {
		return
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	g.previewing = true
	defer func() { g.previewing = false }()
	if j, err := g.judge(ctx, c); err == nil && ctx.Err() == nil && !slices.ContainsFunc(j.own.Violations, breaks(ledger.RuleBuilds)) {
		g.last = j
	}
}

// lendsRemoved reports whether the checkout's dependency folders could bring into a copy a file that c's base has removed.
func (g *gate) lendsRemoved(ctx context.Context, c repo.Candidate) bool {
	dirs := commitcheck.Installed(os.DirFS(g.env.Workspace.Root))
	args := []string{"diff-tree", "-r", "--quiet", "--diff-filter=D", g.env.Checkout.State().LocalBase, c.Base, "--"}
	for _, dir := range dirs {
		args = append(args, ":(literal)"+dir)
	}
	return len(dirs) > 0 && g.env.Checkout.Mirror().Git(ctx, nil, nil, args...) != nil
}
