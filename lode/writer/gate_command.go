package writer

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/lode-agent/lode/policy/sandbox"
	"github.com/lode-agent/lode/repo"
	"github.com/lode-agent/lode/tool/commitcheck"
	"github.com/lode-agent/lode/tool/ledger"
	"github.com/lode-agent/lode/tool/workspace"
)

// checkCommand judges a candidate by the session's command.
func (g *gate) checkCommand(ctx context.Context, c repo.Candidate) (own, whole *ledger.Ledger, err error) {
	failure, baseFails := "", true
	if g.want.Check {
		if failure, err = g.runFresh(ctx, c.Tree); failure != "" {
			var before string
			before, err = g.runFresh(ctx, c.Base)
			baseFails = before != ""
		}
	}
	// Fresh copies that both fail may only lack what is installed, and then say nothing of the change.
	if err == nil && (!g.want.Check || failure != "" && baseFails) {
		var here string
		if here, err = g.runCommand(ctx, g.env.Workspace); here != "" {
			failure = here
			baseFails, err = g.baseFails(ctx, c)
		}
	}
	if err != nil {
		return nil, nil, err
	}
	own = g.commandLedger(c, failure)
	if failure != "" && baseFails {
		own.Violations, own.Notes = nil, []string{baseFailsToo}
	}
	return own, g.withEarlierTests(own), nil
}

// finishCommand is the ledger of a session that says it is done.
func (g *gate) finishCommand(ctx context.Context, c repo.Candidate) (*ledger.Ledger, error) {
	failure, err := g.runFresh(ctx, c.Tree)
	return g.withEarlierTests(g.commandLedger(c, failure)), err
}

func (g *gate) commandLedger(c repo.Candidate, failure string) *ledger.Ledger {
	l := &ledger.Ledger{Level: g.want.level(), Tests: commitcheck.Tests(c.Changes)}
	if failure == "" {
		l.Notes = []string{"The check passes."}
	} else {
		l.Violations = []ledger.Violation{{Rule: ledger.RuleBuilds, Detail: failure}}
	}
	return l
}

// withEarlierTests returns a copy of l that also has the tests that earlier publishes changed.
func (g *gate) withEarlierTests(l *ledger.Ledger) *ledger.Ledger {
	whole := *l
	if earlier := g.state().Ledger; earlier != nil {
		whole.Tests = slices.Compact(slices.Sorted(slices.Values(slices.Concat(earlier.Tests, l.Tests))))
	}
	return &whole
}

// runCommand returns how the command failed, or nothing.
func (g *gate) runCommand(ctx context.Context, ws *repo.Workspace) (failure string, err error) {
	result, err := workspace.Run(ctx, ws, string(g.command), cmp.Or(g.settings.CheckTimeout, 30*time.Minute))
	if err := cmp.Or(context.Cause(ctx), err); err != nil || !result.IsError {
		return "", err
	}
	return fmt.Sprintf("`%s` fails: %s", g.command, result.Content), nil
}

// runFresh runs the command where the session has written nothing but the revision's files.
func (g *gate) runFresh(ctx context.Context, revision string) (failure string, err error) {
	err = g.inCopy(ctx, revision, func(ws *repo.Workspace) error {
		ws.Box = g.runner().Box(sandbox.Mounts{Dir: ws.Root, Scratch: filepath.Join(filepath.Dir(ws.Root), "scratch")})
		failure, err = g.runCommand(ctx, ws)
		return err
	})
	if failure != "" {
		failure = "In a fresh copy, without the files that git ignores, " + failure
	}
	return failure, err
}

// baseFails reports whether the base fails the command, both alone and with
// what the session has installed. Either could be the only reason that it does.
func (g *gate) baseFails(ctx context.Context, c repo.Candidate) (bool, error) {
	if g.goodBase == c.Base {
		return false, nil
	}
	var failure string
	err := g.inCopy(ctx, c.Base, func(ws *repo.Workspace) (err error) {
		if failure, err = g.runCommand(ctx, ws); failure == "" {
			return err
		}
		if err := g.addIgnored(ctx, ws, c); err != nil {
			return err
		}
		failure, err = g.runCommand(ctx, ws)
		return err
	})
	if err == nil && failure == "" {
		g.goodBase = c.Base
	}
	return failure != "", err
}

// addIgnored copies into a copy of the base what the session's tree has beside the candidate.
func (g *gate) addIgnored(ctx context.Context, ws *repo.Workspace, c repo.Candidate) error {
	from := g.env.Workspace.Root
	// Its exit code is no guide: some versions fail for each file that they leave alone.
	if _, err := ws.Box.Reading(from).Run(ctx, sandbox.Command{Args: []string{"cp", "-a", "-n", from + "/.", "."}}); err != nil {
		return err
	}
	root, err := os.OpenRoot(ws.Root)
	if err != nil {
		return err
	}
	defer root.Close()
	for _, change := range c.Changes {
		if change.Kind == repo.Added {
			_ = root.Remove(change.Path) // it is not there if the base has a file in its way
		}
	}
	return nil
}
