package lean

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/lode-agent/lode/policy/sandbox"
	"github.com/lode-agent/lode/repo"
	"github.com/lode-agent/lode/tool/lean/internal/claims"
	"github.com/lode-agent/lode/tool/ledger"
)

// Work is a change to the Lean project in the directory Mirror.Source().Path.
// Its ids are those of trees or commits in the mirror.
type Work struct {
	Mirror *repo.Mirror
	// Base is what Tree would sit on. Empty means a repository with no files.
	Base, Tree string
	// Start is where the session began. Empty means Base. The ledger has a note
	// if other people have changed a goal since then.
	Start string
	// Published has the session's own earlier publishes, oldest first. With them,
	// two publishes cannot do what one may not.
	Published []Step
	// Whole makes the ledger's lists cover Published too: all that the session
	// changed, and nothing that others did. It does not affect the violations.
	Whole bool
}

// A Step is one publish: Tree went on top of Base.
type Step struct{ Base, Tree string }

// JudgeOptions configure [Judge] and [Survey].
type JudgeOptions struct {
	// Options give the dependencies, and the timeout of the whole call.
	Options
	// Prove names the goals. In each pattern, * stands for any text.
	Prove []string
	// MustBuild refuses a project that does not build, even if its base does not.
	MustBuild bool
	// Provided lists the git URLs and directories from which the work may add a
	// dependency. It may also add what is in PackageCache.
	Provided []string
	// Dir is where the copies are built. It is emptied before and removed after,
	// and must be out of the session's reach. Empty means a temporary directory.
	Dir string
	// Known is a directory that keeps what is known of each tree from one call to
	// the next. Sessions and processes can share it, and commands must not be able
	// to write there. Empty keeps nothing, so each call builds the base.
	Known string
}

// Judge builds a fresh copy of the work, has a kernel check its declarations in
// a sandbox where none of its code ran, and compares them with those of the base.
// The ledger's level is [ledger.Strict], or [ledger.Goals] with opts.Prove.
//
// It applies no grants: see [ledger.Ledger.Lift]. A goal that is not proved is a
// violation of [ledger.RuleGoal], which a caller may overlook until the work ends.
//
// An error means that the work could not be tested.
func Judge(ctx context.Context, runner *sandbox.Runner, work Work, opts JudgeOptions) (*ledger.Ledger, error) {
	l, err := withExaminer(ctx, runner, work.Mirror, opts, true, func(ctx context.Context, e *examiner) (*ledger.Ledger, error) {
		return e.judge(ctx, work)
	})
	if err != nil {
		return nil, err
	}
	if l.Level = ledger.Strict; len(opts.Prove) > 0 {
		l.Level = ledger.Goals
	}
	return l, nil
}

// An examiner finds out what trees declare, during one call of Judge or Survey.
type examiner struct {
	JudgeOptions // with real paths
	runner       *sandbox.Runner
	mirror       *repo.Mirror
	// strict is set if the kernel checks what is read.
	strict  bool
	archive *archive
	grounds map[string]*ground
}

func withExaminer(ctx context.Context, runner *sandbox.Runner, mirror *repo.Mirror, opts JudgeOptions, strict bool,
	use func(context.Context, *examiner) (*ledger.Ledger, error),
) (l *ledger.Ledger, err error) {
	if mirror == nil {
		return nil, errors.New("the work has no mirror")
	}
	lake, err := runner.LookPath("lake")
	if err != nil {
		return nil, fmt.Errorf("find lake, which comes with Lean (https://lean-lang.org/install): %w", err)
	}
	if opts.Dir == "" {
		opts.Dir, err = os.MkdirTemp("", "lode-judge-")
	} else {
		err = removeTree(opts.Dir)
	}
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, removeTree(opts.Dir)) }()
	if opts.Dir, err = makeDir(opts.Dir); err != nil {
		return nil, err
	}
	if opts.Known, err = makeDir(cmp.Or(opts.Known, filepath.Join(opts.Dir, "known"))); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeoutCause(ctx, opts.timeout(), fmt.Errorf("the fresh copy was not built and checked within %v", opts.timeout()))
	defer cancel()

	e := &examiner{JudgeOptions: opts, runner: runner, mirror: mirror, strict: strict, grounds: map[string]*ground{}}
	if e.archive, err = openArchive(opts.Known, mirror.Source(), lake); err != nil {
		return nil, err
	}
	if l, err = use(ctx, e); ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	return l, err
}

// makeDir returns the real path of a directory, which it creates if need be.
func makeDir(dir string) (string, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return "", err
	}
	return realDir(dir)
}

func (e *examiner) judge(ctx context.Context, work Work) (*ledger.Ledger, error) {
	c, base, err := e.history(ctx, work, nil)
	if err != nil {
		return nil, err
	}
	now, err := e.know(ctx, work.Tree, base, base)
	if err != nil {
		return nil, err
	}
	if c.After = now.Snapshot; e.MustBuild {
		c.MustBuild = path.Join(".", e.mirror.Source().Path)
	}
	if now.partial {
		return claims.JudgeBuild(c), nil
	}
	if now.Unfetched != "" && base.Unfetched != "" {
		return nil, fmt.Errorf("the dependency %.80s could not be fetched, for the base or for the work. %s", now.Unfetched, now.WhyUnfetched)
	}
	return claims.Judge(c), nil
}

// history returns all of a case but its outcome, and the record of its base.
// Each tree that is not yet known is built on top of the one before, and the first on top of from.
func (e *examiner) history(ctx context.Context, work Work, from *record) (c claims.Case, base *record, err error) {
	c = claims.Case{Whole: work.Whole, Goals: e.Prove, Provided: e.provides}
	next := func(tree string) *claims.Snapshot {
		if err == nil {
			from, err = e.know(ctx, tree, from, nil)
		}
		if err != nil {
			return nil
		}
		return from.Snapshot
	}
	if e.strict && len(e.Prove) > 0 && work.Start != "" {
		c.Start = next(work.Start)
	}
	if e.strict || work.Whole {
		for _, step := range work.Published {
			c.Earlier = append(c.Earlier, claims.Change{Before: next(step.Base), After: next(step.Tree)})
		}
	}
	if c.Before = next(work.Base); err != nil {
		return c, nil, fmt.Errorf("examine the base: %w", err)
	}
	if e.strict {
		e.archive.markLatest(from)
	}
	return c, from, nil
}

func (e *examiner) provides(name string, d claims.Dependency) bool {
	bare := func(url string) string { return strings.TrimSuffix(strings.TrimSuffix(url, "/"), ".git") }
	if slices.ContainsFunc(e.Provided, func(source string) bool { return bare(source) == bare(d.Source) }) {
		return true
	}
	return directoryName.MatchString(name) && commitID.MatchString(d.Revision) &&
		lendFromOperator(e.PackageCache, pin{name: name, rev: d.Revision}, func(*os.Root) error { return nil }) == nil
}
