package lean

import (
	"context"
	"errors"
	"slices"

	"github.com/lode-agent/lode/policy/sandbox"
	"github.com/lode-agent/lode/repo"
	"github.com/lode-agent/lode/tool/ledger"
)

// LocalWork is work in a git repository on this machine, and what is asked of it.
type LocalWork struct {
	// Dir is a directory in the repository. The project is the nearest one from
	// there up that has a lakefile, or else the only one below.
	Dir string
	// Commit is the revision to judge. Empty means the working tree, untracked files included.
	Commit string
	// Base is the revision to compare with: see [repo.LocalOptions].
	Base string
	// Prove names the theorems that must be proved.
	Prove []string
	// Grants are what the work may change or assume.
	Grants ledger.Grants
}

// JudgeLocal is [Judge] for anyone's work, with no session. It changes nothing
// in the repository, and runs none of its hooks or filters. The ledger's first
// note says what was compared with what.
//
// An error means that the work could not be tested.
func JudgeLocal(ctx context.Context, runner *sandbox.Runner, work LocalWork, opts JudgeOptions) (_ *ledger.Ledger, err error) {
	local, err := repo.OpenLocal(ctx, repo.LocalOptions{
		Dir: work.Dir, Commit: work.Commit, Base: work.Base, Markers: []string{"lakefile.toml", "lakefile.lean"},
	})
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, local.Close()) }()
	opts.Prove = slices.Concat(opts.Prove, work.Prove)
	l, err := Judge(ctx, runner, Work{Mirror: local.Mirror, Base: local.Base, Tree: local.Tree}, opts)
	if err != nil {
		return nil, err
	}
	l.Lift(work.Grants.Cover)
	l.Notes = slices.Insert(l.Notes, 0, local.Description)
	return l, nil
}
