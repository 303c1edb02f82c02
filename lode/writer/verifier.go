package writer

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/lode-agent/lode/lode"
	"github.com/lode-agent/lode/repo"
	"github.com/lode-agent/lode/tool/ledger"
)

// EventVerified records that the model's claim to have finished was tested, and held.
const EventVerified lode.EventKind = "verified"

const (
	maxVerifications = 3
	maxFailures      = 30
)

// A Verification is the outcome of the latest run's last verification.
type Verification struct {
	Passed bool `json:"passed"`
	// Commit is the published commit whose files were verified, if they were a commit's.
	Commit *string `json:"commit"`
	// Build is the id of lun's build, if one was asked for.
	Build    *string  `json:"build"`
	Failures []string `json:"failures"`
}

// Verifier returns a toolkit that calls check whenever the model stops. The
// failures that it returns go back to the model, and the third set in one run
// ends the run with [lode.EventError], as an error from check does at once.
// The status has a [Verification] in the field of that name.
//
// It needs nothing else from this package, and serves any engine.
func Verifier(name string, check func(context.Context, *lode.Env) (failures []string, err error)) lode.Toolkit {
	return lode.Toolkit{
		Name: name,
		Apply: func(state lode.State, req lode.Request) (lode.State, error) {
			if req.Occasion == lode.OnFork {
				return lode.State{}, nil
			}
			return state, nil
		},
		Status: func(state lode.State) lode.Fields {
			if state.Saved == nil {
				return lode.Fields{name: json.RawMessage("null")}
			}
			return lode.Fields{name: state.Saved}
		},
		Open: func(_ context.Context, env *lode.Env) (*lode.Kit, error) {
			j := judge{
				env: env,
				verify: func(ctx context.Context) (v Verification, err error) {
					v.Failures, err = check(ctx, env)
					return v, err
				},
				record: func(v *Verification) error {
					return env.Update(func(lode.State) (state lode.State, err error) {
						if v != nil {
							state.Saved, err = json.Marshal(v)
						}
						return state, err
					})
				},
			}
			return &lode.Kit{Hooks: j.hooks()}, nil
		},
	}
}

// Gate returns a toolkit that calls check before each push, with the working
// tree as it would land: merged with the branch, if that has moved. Failures
// refuse the publish and go back to the model, and so does an error. One
// function can serve both Gate and [Verifier], under two names.
func Gate(name string, check func(context.Context, *lode.Env) (failures []string, err error)) lode.Toolkit {
	return lode.Toolkit{Name: name, Open: func(_ context.Context, env *lode.Env) (*lode.Kit, error) {
		return &lode.Kit{Gate: func(ctx context.Context, candidate repo.Candidate) error {
			failures, err := check(ctx, env)
			if err != nil {
				return fmt.Errorf("%s could not test the work, so nothing was pushed: %w", name, err)
			}
			var l ledger.Ledger
			for _, failure := range failures {
				l.Violations = append(l.Violations, ledger.Violation{Rule: ledger.Rule(name), Detail: failure})
			}
			return refusal(&l, candidate)
		}}, nil
	}}
}

// A judge holds one session's runs to a verification.
type judge struct {
	env    *lode.Env
	verify func(context.Context) (Verification, error)
	record func(*Verification) error
	remark func() string // if set, ends the event of a pass
	quiet  bool          // a pass is no event, since no check was run
	failed int           // in this run
}

func (j *judge) hooks() lode.Hooks {
	return lode.Hooks{Run: j.run, Finish: j.finish, ReportsWrites: true}
}

// run forgets the last verdict, which says nothing of what this run will do.
func (j *judge) run(ctx context.Context, next func(context.Context) error) error {
	j.failed = 0
	if err := j.record(nil); err != nil {
		return err
	}
	return next(ctx)
}

func (j *judge) finish(ctx context.Context) (feedback string, err error) {
	v, untested := j.verify(ctx)
	if ctx.Err() != nil {
		return "", context.Cause(ctx)
	}
	if v.Failures = append([]string{}, v.Failures...); untested != nil {
		v.Failures = append(v.Failures, untested.Error())
	}
	if more := len(v.Failures) - maxFailures; more > 0 {
		v.Failures = append(v.Failures[:maxFailures], fmt.Sprintf("And %d more.", more))
	}
	for i, failure := range v.Failures {
		v.Failures[i] = lode.ToolResult{Content: failure}.Bounded().Content
	}
	v.Passed = len(v.Failures) == 0

	switch err := j.record(&v); {
	case err != nil:
		return "", err
	case untested != nil:
		return "", fmt.Errorf("the result could not be verified: %w", untested)
	case v.Passed && j.quiet:
		return "", nil
	case v.Passed:
		detail := v.summary()
		if j.remark != nil && j.remark() != "" {
			detail = strings.TrimPrefix(detail+". "+j.remark(), ". ")
		}
		return "", j.env.Emit(EventVerified, detail)
	}
	if j.failed++; j.failed == maxVerifications {
		return "", fmt.Errorf("verification failed %d times, the last with: %.500s", j.failed, v.Failures[0])
	}
	return fmt.Sprintf("Verification failed (%d of %d). The task is not done. Repair what follows, and then finish again.\n\n- %s",
		j.failed, maxVerifications, strings.Join(v.Failures, "\n- ")), nil
}

func (v Verification) summary() string {
	var parts []string
	if v.Commit != nil {
		parts = append(parts, "commit "+*v.Commit)
	}
	if v.Build != nil {
		parts = append(parts, "build "+*v.Build)
	}
	return strings.Join(parts, ", ")
}
