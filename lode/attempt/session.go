package attempt

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"strings"

	"github.com/lode-agent/lode/lode"
	"github.com/lode-agent/lode/policy"
	"github.com/lode-agent/lode/provider"
	"github.com/lode-agent/lode/repo"
)

const maxVerifications = 3

var errMustNotPublish = errors.New("nothing was pushed: this is one of several attempts, and only the winner's work is published. Finish without publishing")

// An attempt is one session's part in a task.
type attempt struct {
	verify   func(context.Context, *lode.Env) ([]string, error)
	tab      *tab
	admitted bool // the engine has the toolkit
	failed   int  // verifications
	sizes    estimator
}

type attemptKey struct{}

// run returns a nil error only if the session's work was verified.
func (a *attempt) run(ctx context.Context, engine *lode.Engine, spec lode.Spec, message string) (session *lode.Session, result lode.Result, err error) {
	if session, err = engine.Create(context.WithValue(ctx, attemptKey{}, a), spec); err == nil {
		if !a.admitted {
			return session, result, errors.New("the engine lacks this runner's Toolkit, so the budget could not be kept")
		}
		result, err = session.Run(ctx, message)
	}
	switch {
	case err != nil && ctx.Err() != nil:
		err = context.Cause(ctx)
	case err == nil && result.Reason != lode.EventFinished:
		err = errors.New("the attempt asked a question, and nobody is there to answer")
	}
	return session, result, err
}

// Toolkit returns what an engine needs to run this runner's attempts. It leaves
// other sessions as they are.
func (r *Runner) Toolkit() lode.Toolkit {
	return lode.Toolkit{Name: "attempt", Admit: r.admit, Open: r.open}
}

func (r *Runner) admit(ctx context.Context, session lode.Identity, _ lode.Source) error {
	if a, ok := ctx.Value(attemptKey{}).(*attempt); ok && a.tab.account == r.account {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.attempts[session.ID], a.admitted = a, true
	}
	return nil
}

func (r *Runner) find(session string) *attempt {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.attempts[session]
}

func (r *Runner) forget(a *attempt) {
	r.mu.Lock()
	defer r.mu.Unlock()
	maps.DeleteFunc(r.attempts, func(_ string, other *attempt) bool { return other == a })
}

// open returns hooks that look for their attempt each time, since the winner's kit outlasts it.
func (r *Runner) open(_ context.Context, env *lode.Env) (*lode.Kit, error) {
	if r.find(env.ID) == nil {
		return nil, nil
	}
	return &lode.Kit{
		Gate: func(context.Context, repo.Candidate) error {
			if r.find(env.ID) != nil {
				return errMustNotPublish
			}
			return nil
		},
		Hooks: lode.Hooks{
			ReportsWrites: true,
			Run: func(ctx context.Context, next func(context.Context) error) error {
				if a := r.find(env.ID); a != nil {
					return a.meterCredits(ctx, next)
				}
				return next(ctx)
			},
			Model: func(m provider.Model) provider.Model {
				if a := r.find(env.ID); a != nil {
					return meteredModel{m, a}
				}
				return m
			},
			Finish: func(ctx context.Context) (string, error) {
				if a := r.find(env.ID); a != nil && a.verify != nil {
					return a.finish(ctx, env)
				}
				return "", nil
			},
		},
	}, nil
}

// meterCredits charges the shared account and then the session's own.
func (a *attempt) meterCredits(session context.Context, next func(context.Context) error) error {
	ctx, halt := context.WithCancelCause(session)
	defer halt(nil)
	err := next(policy.WithMeter(ctx, func(credits int64) error {
		if err := a.tab.chargeCredits(credits); err != nil {
			halt(err)
			return err
		}
		err := policy.Charge(session, credits)
		if err != nil {
			_ = a.tab.chargeCredits(-credits) // which undoes what was just allowed
		}
		return err
	}))
	if err != nil && ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return err
}

func (a *attempt) finish(ctx context.Context, env *lode.Env) (feedback string, err error) {
	failures, err := a.verify(ctx, env)
	switch {
	case ctx.Err() != nil:
		return "", context.Cause(ctx)
	case err != nil:
		return "", fmt.Errorf("the result could not be verified: %w", err)
	case len(failures) == 0:
		return "", nil
	}
	if a.failed++; a.failed >= maxVerifications {
		return "", fmt.Errorf("verification failed %d times, the last with: %.500s", a.failed, failures[0])
	}
	feedback = fmt.Sprintf("Verification failed (%d of %d). The task is not done. Repair what follows, and then finish again.\n\n- %s",
		a.failed, maxVerifications, strings.Join(failures, "\n- "))
	return lode.ToolResult{Content: feedback}.Bounded().Content, nil
}
