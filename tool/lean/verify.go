package lean

import (
	"context"

	"github.com/lode-agent/lode/policy/sandbox"
	"github.com/lode-agent/lode/repo"
)

// VerifyOptions configure [Verify].
type VerifyOptions struct {
	// Options give the timeout and the dependencies.
	Options
	// Base is the tree or commit that the work started from. The sorries and
	// axioms that it had are tolerated. Empty tolerates none.
	Base string
	// Dir is where the copies are built. It is emptied before and removed after,
	// and must be out of the session's reach. Empty means a temporary directory.
	Dir string
}

// Verify is [Judge] with no goals and no grants, of a project that must build. It returns the violations of
// the Lean project in a tree of the mirror, in words for a model.
//
// An error means that the project could not be tested.
func Verify(ctx context.Context, runner *sandbox.Runner, mirror *repo.Mirror, tree string, opts VerifyOptions) (failures []string, err error) {
	l, err := Judge(ctx, runner, Work{Mirror: mirror, Base: opts.Base, Tree: tree}, JudgeOptions{Options: opts.Options, Dir: opts.Dir, MustBuild: true})
	if err != nil {
		return nil, err
	}
	for _, v := range l.Violations {
		failures = append(failures, v.String())
	}
	return failures, nil
}
