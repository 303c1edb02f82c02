package writer

import (
	"context"

	"github.com/lode-agent/lode/repo"
	"github.com/lode-agent/lode/tool/ledger"
)

// run keeps the status's ledger from speaking of an earlier run's attempt, or of nothing.
func (g *gate) run(ctx context.Context, next func(context.Context) error) error {
	if err := g.settleAttempt(ctx); err != nil {
		return err
	}
	if err := next(ctx); err != nil {
		return err
	}
	return g.noteNothingPublished()
}

func (g *gate) noteNothingPublished() error {
	if s := g.state(); s.Ledger != nil || len(s.Passed) > 0 {
		return nil
	}
	l := &ledger.Ledger{Level: g.want().level(), Notes: []string{"Nothing was published."}}
	return g.update(func(s *gateState) { s.Ledger = l })
}

// settleAttempt drops an earlier run's attempt, unless it landed and a crash kept the news back.
func (g *gate) settleAttempt(ctx context.Context) error {
	s, now := g.state(), g.env.Checkout.State()
	if s.Attempt == nil {
		return nil
	}
	landed, err := gateState{Passed: s.Passed[max(len(s.Passed)-1, 0):]}.landed(ctx, g.env.Checkout.Mirror(), now.LocalBase)
	if err != nil {
		return err
	}
	tree, err := g.env.Checkout.Mirror().TreeOf(ctx, now.LocalBase)
	if err != nil {
		return err
	}
	return g.update(func(s *gateState) {
		if s.Pushing && len(landed) > 0 {
			if s.keepAttempt(); landed[0].Tree == tree {
				s.Publication = &Publication{Commit: now.RemoteHead, Branch: now.Branch}
			}
		}
		s.Attempt, s.Pushing = nil, false
	})
}

// published records what landed, and returns the last words of the tool's result.
func (g *gate) published(p repo.Publication) string {
	g.mu.Lock()
	defer g.mu.Unlock()
	err := g.update(func(s *gateState) {
		if s.Publication = (&Publication{p.Commit, p.Branch, p.Note}); s.Pushing {
			s.keepAttempt()
		}
	})
	if err != nil { // the commit is on the branch all the same, and the model must hear that
		g.env.Logger.Warn("a publish's ledger could not be stored", "error", err)
	}
	summary := g.passing
	g.passing = ""
	return summary
}

// adoptFirstTree takes all that a session of format 1 has published for one step.
func (g *gate) adoptFirstTree(ctx context.Context, first string) error {
	if first == "" {
		return nil
	}
	tree, err := g.env.Checkout.Mirror().TreeOf(ctx, g.env.Checkout.State().LocalBase)
	if err != nil {
		return err
	}
	return updateAccess(g.env, func(a *access) {
		if a.FirstTree = ""; tree != first {
			a.Gate.Passed = []step{{first, tree}}
		}
	})
}
