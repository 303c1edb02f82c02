package writer

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"reflect"

	"github.com/lode-agent/lode/lode"
	"github.com/lode-agent/lode/repo"
	"github.com/lode-agent/lode/tool/commitcheck"
	"github.com/lode-agent/lode/tool/ledger"
	"github.com/lode-agent/lode/tool/workspace"
)

// In place, a change has its effect without a publish, so every level is judged when the model
// stops. A candidate is then all the session's work, on the user's files as they would be without it.

func (g *gate) inPlace() bool { return g.env.Checkout == nil }

// equipInPlace is the part of equipGate for a session that works in place.
func (g *gate) equipInPlace(kit *lode.Kit, j *judge) {
	g.files = g.env.Workspace.Snapshots()
	if g.env.Committer != nil {
		kit.Tools = append(kit.Tools, workspace.Commit(g.env.Committer, g.published))
	}
	kit.Hooks.Run = j.run
	kit.Hooks.Finish = func(ctx context.Context) (string, error) {
		if !g.want().Check {
			return g.finishIfChanged(ctx, j)
		}
		j.verify, j.quiet = g.verify, false // finishIfChanged sets others, and the session may have been given goals since
		return g.finishOnceApproved(ctx, j)
	}
}

// finishIfChanged judges changes that the model has not finished with before, so that to answer a question costs no check.
func (g *gate) finishIfChanged(ctx context.Context, j *judge) (feedback string, err error) {
	c, digest, err := g.pendingChanges(ctx)
	switch {
	case ctx.Err() != nil:
		return "", context.Cause(ctx)
	case err != nil: // this level is not worth making a directory unusable
		return "", g.keep(notChecked(fmt.Sprintf("the changes could not be listed (%.300s)", err)), "")
	case len(c.Changes) == 0:
		return "", g.keep(&ledger.Ledger{Level: g.want().level(), Notes: []string{"Nothing was changed."}}, "")
	case digest == g.state().Finished:
		return "", nil
	}
	g.mu.Lock()
	runs, err := g.runsCode(ctx, c)
	waits := runs && !g.isApproved(ctx, c)
	g.mu.Unlock()
	if err != nil {
		return "", err
	} else if waits {
		return "", g.askToVerify(c)
	}
	j.verify, j.quiet = func(ctx context.Context) (Verification, error) { return g.verifyBuilds(ctx, c) }, !runs
	if feedback, err = j.finish(ctx); feedback == "" && (err == nil || j.failed == maxVerifications) {
		err = cmp.Or(err, g.keep(nil, digest))
	}
	return feedback, err
}

// pendingChanges also returns a digest of the changes, which the user's edits of other files do not alter.
func (g *gate) pendingChanges(ctx context.Context) (c repo.Candidate, digest string, err error) {
	if c, err = g.files.Pending(ctx); err != nil || len(c.Changes) == 0 {
		return c, "", err
	}
	hash := sha256.New()
	err = g.files.Mirror().Git(ctx, nil, hash, "diff-tree", "-r", c.Base, c.Tree)
	return c, fmt.Sprintf("%x", hash.Sum(nil)), err
}

// keep makes l, or if that is nil the latest attempt, the ledger of the changes with this digest.
func (g *gate) keep(l *ledger.Ledger, digest string) error {
	if s := g.state(); l != nil && s.Attempt == nil && s.Finished == digest && reflect.DeepEqual(s.Ledger, l) {
		return nil
	}
	return g.update(func(s *gateState) {
		s.Attempt, s.Finished = cmp.Or(l, s.Attempt), digest
		s.keepAttempt()
	})
}

// verifyBuilds fails work that breaks the check, or touches a protected path. The rules about what a commit holds wait for one.
func (g *gate) verifyBuilds(ctx context.Context, c repo.Candidate) (v Verification, err error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.noteJobs()
	l, _, err := g.check(ctx, c)
	if err != nil {
		return v, err
	}
	l.Violations = append(l.Violations, commitcheck.Protected(g.want().Protect, c.Changes)...)
	for _, violation := range l.Violations {
		v.Failures = append(v.Failures, violation.String())
	}
	return v, g.update(func(s *gateState) { s.note(l) })
}

// notePass learns from a call of check that has passed in place.
func (g *gate) notePass(ctx context.Context) {
	if c, err := g.files.Pending(ctx); err == nil { // or else it is run again
		if g.goodBase = c.Base; !g.settings.jobs.running(g.env) {
			g.checkedTree = c.Tree
		}
	}
}
