package writer

import (
	"context"
	"fmt"
	"strings"

	"github.com/lode-agent/lode/repo"
	"github.com/lode-agent/lode/tool/commitcheck"
	"github.com/lode-agent/lode/tool/lean"
	"github.com/lode-agent/lode/tool/ledger"
)

// verify tests the model's claim to have finished.
func (g *gate) verify(ctx context.Context) (v Verification, err error) {
	want := g.want()
	var changes []repo.Change // that are unpublished
	if checkout := g.env.Checkout; !g.inPlace() {
		state := checkout.State()
		if changes, err = checkout.Changes(ctx); err != nil {
			return v, err
		} else if len(changes) == 0 {
			v.Commit = &state.RemoteHead
		}
	}
	if want.Check {
		l, err := g.judgeSession(ctx)
		if err != nil {
			return v, err
		}
		for _, violation := range l.Violations {
			v.Failures = append(v.Failures, violation.String())
		}
	}
	if want.Published && len(changes) > 0 {
		v.Failures = append(v.Failures, unpublished(changes))
	}
	if want.Lun && len(v.Failures) == 0 { // cases can have effects, so they wait for the rest
		err = g.lun.verify(ctx, want.Cases, &v)
	}
	return v, err
}

// judgeSession judges all that the session has done, published or not. Unlike a
// publish, it must pass the check even if its base does not, and reach its goals.
func (g *gate) judgeSession(ctx context.Context) (l *ledger.Ledger, err error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	c, err := g.files.Pending(ctx)
	if err != nil {
		return nil, err
	}
	work, err := g.work(ctx, c)
	if err != nil {
		return nil, err
	}
	if g.command != "" {
		l, err = g.finishCommand(ctx, c)
	} else {
		opts := g.judgeOptions()
		work.Whole, opts.MustBuild = true, true
		l, err = lean.Judge(ctx, opts.Sandbox, work, opts)
	}
	if err != nil {
		return nil, err
	}
	if len(work.Published)+len(c.Changes) == 0 {
		l.Notes = append(l.Notes, "Nothing was changed.")
	}
	l.Violations = append(l.Violations, commitcheck.Protected(g.want().Protect, c.Changes)...)
	l = g.granted(l)
	return l, g.update(func(s *gateState) {
		if s.note(l); l.Passed() && (len(c.Changes) == 0 || g.inPlace()) {
			s.keepAttempt()
		}
	})
}

func unpublished(changes []repo.Change) string {
	var names []string
	for _, change := range changes {
		names = append(names, change.Path)
	}
	return fmt.Sprintf("There are unpublished changes. Publish or undo them: %.1000s", strings.Join(names, ", "))
}
