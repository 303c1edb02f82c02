// Package attempt gives one task to several sessions at once. They share one
// budget, the first whose work is verified wins, and the others are stopped.
//
//	runner, err := attempt.New(lode.Budget{USD: 5})
//	cfg.Toolkits = append(cfg.Toolkits, runner.Toolkit())
//	engine, err := lode.Open(ctx, cfg)
//	result, err := runner.First(ctx, engine, attempt.Task{Specs: specs, Message: text, Verify: check})
//
// No attempt can publish, since it might yet lose. The winner's session is
// returned with its work in it, for the caller to publish or read.
package attempt

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"sync"

	"github.com/lode-agent/lode/lode"
	"github.com/lode-agent/lode/lode/internal/budget"
)

// ErrNoWinner means that every attempt ended without being verified.
var ErrNoWinner = errors.New("no attempt was verified")

// ErrLost is the [Outcome.Err] of an attempt that another finished before.
var ErrLost = errors.New("another attempt won")

// A Task is what [Runner.First] is to get done.
type Task struct {
	// Specs has one session for each attempt. They may be equal, or differ in
	// model or agent. None may have a Message or a Key, and no two the same Dir.
	Specs []lode.Spec
	// Message is given to each.
	Message string
	// Verify is called when an attempt's model stops, for several attempts at once.
	// Failures go back to the model. The third set ends that attempt, as an error
	// does at once. The engine's own [lode.Hooks.Finish] hooks must be satisfied
	// too, so if one of those is the verifier, Verify may be nil.
	Verify func(context.Context, *lode.Env) (failures []string, err error)
}

// A Result tells how the attempts at a task went.
type Result struct {
	// Winner is the session that was verified first, or nil. It is idle, and no
	// longer held to the shared budget. All the other sessions have been deleted.
	Winner *lode.Session
	// Attempts are in the order of [Task.Specs].
	Attempts []Outcome
	// Cost is that of all of them.
	Cost Cost
}

// An Outcome tells how one attempt ended.
type Outcome struct {
	// Result has the log of its run.
	lode.Result
	// Err is nil for the winner alone.
	Err error
}

// A Runner holds a budget, which all the attempts at all its tasks share. It is
// safe for concurrent use.
type Runner struct {
	account *account

	mu       sync.Mutex
	attempts map[string]*attempt // those in progress, by session
}

// New returns a runner whose attempts may together spend limit.
//
// Each model call first sets aside the most that it can cost, so calls in
// parallel cannot spend the same tokens or dollars twice. Near the limit, replies
// get less room and calls wait for each other. The size of a request is estimated,
// at a token for every two bytes that the server has not yet counted.
//
// Seconds are those of the clock while any task is in progress.
func New(limit lode.Budget) (*Runner, error) {
	if err := budget.Budget(limit).Check(); err != nil {
		return nil, err
	}
	return &Runner{account: newAccount(limit), attempts: map[string]*attempt{}}, nil
}

// Cost returns what all tasks have cost so far.
func (r *Runner) Cost() Cost { return r.account.total() }

// First runs all the attempts at once, in an engine that has [Runner.Toolkit],
// and returns when they have all ended. An attempt that asks a question has lost.
//
// Without a winner, the error is ctx's cause, or else wraps [ErrNoWinner] and
// each attempt's error: a [*lode.Halt] with [lode.EventOutOfBudget] if the budget
// ran out. The Result is valid in any case.
func (r *Runner) First(ctx context.Context, engine *lode.Engine, task Task) (Result, error) {
	if err := task.check(); err != nil {
		return Result{}, err
	}
	tab := r.account.open(len(task.Specs))
	running, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	running, release := tab.withDeadline(running)
	defer release()

	result := Result{Attempts: make([]Outcome, len(task.Specs))}
	var win sync.Once
	var all sync.WaitGroup
	for i, spec := range task.Specs {
		all.Go(func() {
			outcome := &result.Attempts[i]
			a := &attempt{verify: task.Verify, tab: tab}
			defer r.forget(a)
			var session *lode.Session
			if session, outcome.Result, outcome.Err = a.run(running, engine, spec, task.Message); outcome.Err == nil {
				outcome.Err = ErrLost
				win.Do(func() {
					result.Winner, outcome.Err = session, nil
					stop(ErrLost)
				})
			}
			if outcome.Err != nil && session != nil { // which also ends its background jobs
				outcome.Err = errors.Join(outcome.Err, discard(context.WithoutCancel(ctx), session))
			}
		})
	}
	all.Wait()
	result.Cost = tab.close()

	switch {
	case result.Winner != nil:
		return result, nil
	case ctx.Err() != nil:
		return result, context.Cause(ctx)
	}
	return result, fmt.Errorf("%w: %w", ErrNoWinner, distinctErrors(result.Attempts))
}

func (t Task) check() error {
	if len(t.Specs) == 0 {
		return fmt.Errorf("%w: a task needs a Spec for each attempt, and has none", lode.ErrInvalid)
	}
	var dirs []string
	for _, spec := range t.Specs {
		if spec.Message != "" || spec.Key != "" {
			return fmt.Errorf("%w: the Spec of an attempt cannot have a Message or a Key", lode.ErrInvalid)
		}
		if spec.Dir == "" {
			continue
		}
		dir, _ := filepath.Abs(spec.Dir) // the engine refuses a bad one
		if slices.Contains(dirs, dir) {
			return fmt.Errorf("%w: two attempts cannot both work in %s: give each a copy, or a Source", lode.ErrInvalid, dir)
		}
		dirs = append(dirs, dir)
	}
	return nil
}

func discard(ctx context.Context, session *lode.Session) error {
	if session.Abort(ctx) == nil { // its checkout was still being made, or a call waited for an answer
		_, _ = session.Wait(ctx)
	}
	return session.Delete(ctx)
}

func distinctErrors(outcomes []Outcome) error {
	var errs []error
	for _, o := range outcomes {
		if !slices.ContainsFunc(errs, func(err error) bool { return err.Error() == o.Err.Error() }) {
			errs = append(errs, o.Err)
		}
	}
	return errors.Join(errs...)
}
