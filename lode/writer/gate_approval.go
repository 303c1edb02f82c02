package writer

import (
	"context"
	"fmt"

	"github.com/lode-agent/lode/lode"
	"github.com/lode-agent/lode/repo"
	"github.com/lode-agent/lode/tool"
	"github.com/lode-agent/lode/tool/ledger"
)

// The gate's check runs the project's code. Where that needs the user's approval,
// it runs only on files with which they have approved a check, a publish or the
// verification at the end of a run.

// awaitsApproval reports whether checking c would run code that the user has yet to allow.
// The caller holds g.mu.
func (g *gate) awaitsApproval(ctx context.Context, c repo.Candidate) (bool, error) {
	if g.isApproved(ctx, c) {
		return false, nil
	}
	return g.runsCode(ctx, c)
}

// isApproved needs g.mu.
func (g *gate) isApproved(ctx context.Context, c repo.Candidate) bool {
	return !g.env.NeedsApproval(tool.RunsCode) || lode.Approved(ctx) || c.Tree == g.approvedTree || g.last.of == step{c.Base, c.Tree}
}

// runsCode reports whether there is a check to run on c.
func (g *gate) runsCode(ctx context.Context, c repo.Candidate) (bool, error) {
	switch level := g.want().level(); {
	case level == ledger.Off, g.command == noCheck, level == ledger.Builds && !g.env.Permits("check"):
		return false, nil
	case g.command != "" || level != ledger.Builds:
		return true, nil
	}
	files, err := g.filesOf(ctx, c.Tree)
	return g.concernsLake(files, c.Changes), err
}

// noteApproval remembers the files that an approved check or publish has left.
func (g *gate) noteApproval(ctx context.Context) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if c, err := g.files.Pending(ctx); err == nil { // or else the user is asked again
		g.approvedTree = c.Tree
	}
}

// finishOnceApproved asks the user before j verifies, if it must.
func (g *gate) finishOnceApproved(ctx context.Context, j *judge) (feedback string, err error) {
	if !g.want().Check || !g.env.NeedsApproval(tool.RunsCode) || lode.Approved(ctx) {
		return j.finish(ctx)
	}
	c, err := g.files.Pending(ctx)
	if err != nil {
		return "", err
	}
	g.mu.Lock()
	approved := c.Tree == g.approvedTree
	g.mu.Unlock()
	if !approved {
		return "", g.askToVerify(c)
	}
	return j.finish(ctx)
}

func (g *gate) askToVerify(c repo.Candidate) error {
	return lode.AskApproval("verify", "The model has finished. Verifying its work runs the project's code."+g.command.shown()+"\n\n"+describeChanges(c))
}

// shown is a line for an approval that would run the command, which the project may have chosen.
func (c checkCommand) shown() string {
	if c == "" || c == noCheck {
		return ""
	}
	return fmt.Sprintf("\nThe check is %q.", c)
}
