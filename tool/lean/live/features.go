package live

import (
	"context"
	"errors"
	"fmt"
)

// A Feature is something that may not work with every version of Lean.
type Feature struct {
	Name  string `json:"name"`
	Works bool   `json:"works"`
	// Detail says why it does not, and what happens instead.
	Detail string `json:"detail,omitempty"`
}

// sample is the text on which the features are tried.
const sample text = "theorem sample (a b : Nat) : a + b = b + a := by\n  sorry\ntheorem proved : 1 < 2 := by omega\n"

var sampleGoal = At{Declaration: "sample"}

// features are tried in order, each whatever became of the others.
var features = []struct {
	name string
	try  func(context.Context, *revision) error
}{
	{"diagnostics", func(ctx context.Context, r *revision) error {
		verdict, err := r.wait(ctx)
		return expect(verdict.Ready && verdict.Counts.Sorries == 1, verdict.Diagnostics, err)
	}},
	{"goals", func(ctx context.Context, r *revision) error {
		state, err := r.goals(ctx, Position{Line: 1, Character: 2})
		return expect(len(state.Goals) == 1 && state.Goals[0].Target == "a + b = b + a", state.Goals, err)
	}},
	{"probes", func(ctx context.Context, r *revision) error { return r.trySample(ctx, true, &r.doc.shadow) }},
	{"axioms", func(ctx context.Context, r *revision) error {
		result, err := r.axioms(ctx, "sample")
		return expect(!result.Standard, result.Axioms, err)
	}},
	{"profile", func(ctx context.Context, r *revision) error {
		_, err := r.profile(ctx, "proved")
		return err
	}},
	{"fast probes", func(ctx context.Context, r *revision) error {
		if err := loads(probeLibrary)(ctx, r); err != nil {
			return err
		}
		return r.trySample(ctx, false, &r.proc.plugin)
	}},
	{"saves without a build", loads(saveLibrary)},
	{"proof search", loads(autoLibrary)},
}

// Features tries each feature on the project's toolchain, with a text of its own.
// The first time, that compiles every library, which can take a minute.
func (s *Server) Features(ctx context.Context) ([]Feature, error) {
	var found []Feature
	for _, f := range features {
		_, err := withRevision(ctx, s, target{unsaved: s.unsaved(sample)}, func(ctx context.Context, r *revision) (struct{}, error) {
			return struct{}{}, f.try(ctx, r)
		})
		if ctx.Err() != nil {
			return nil, context.Cause(ctx)
		}
		feature := Feature{Name: f.name, Works: err == nil}
		if err != nil {
			feature.Detail = abridge(s.unroot(err.Error()))
		}
		found = append(found, feature)
	}
	return found, nil
}

func (r *revision) trySample(ctx context.Context, verify bool, e engine) error {
	site, err := r.siteOf(ctx, sampleGoal)
	if err != nil {
		return err
	}
	result, err := r.probe(ctx, &trial{site: site}, Probe{Text: "omega", Verify: verify}, e)
	return expect(result.Success && len(result.Goals) == 0 && result.Verified == verify, result.Messages, err)
}

func loads(lib *library) func(context.Context, *revision) error {
	return func(ctx context.Context, r *revision) error {
		err := r.load(ctx, lib)
		if errors.Is(err, errNoLibrary) {
			return fmt.Errorf("%s; %w", lib.without, err)
		}
		return err
	}
}

func expect[T any](right bool, answer T, err error) error {
	if err == nil && !right {
		return fmt.Errorf("the answer is not the expected one: %+v", answer)
	}
	return err
}
