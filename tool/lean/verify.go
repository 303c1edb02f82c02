package lean

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/lode-agent/lode/policy/sandbox"
	"github.com/lode-agent/lode/repo"
)

// VerifyOptions configure [Verify].
type VerifyOptions struct {
	// Options give the timeout, and the dependencies that are trusted: those of
	// PackageCache and Seed. Cache is not used, because sessions filled it.
	Options
	// Base is the tree or commit that the work started from. The sorries and
	// axioms that it had are tolerated. Empty tolerates none.
	Base string
	// Dir is where the copies are built. It is emptied before and removed after,
	// and must be out of the session's reach. Empty means a temporary directory.
	Dir string
}

// Verify tests the claim that the Lean project in a tree of the mirror is
// finished, and returns what is wrong with it, in words for a model.
//
// It builds a fresh copy in a sandbox of its own, with every Lean file, whether
// or not a target reaches it. It then has the kernel check each declaration
// again, and looks in the compiled terms for sorry, axioms and native_decide.
//
// An error means that the claim could not be tested.
func Verify(ctx context.Context, runner *sandbox.Runner, mirror *repo.Mirror, tree string, opts VerifyOptions) (failures []string, err error) {
	if opts.Dir == "" {
		if opts.Dir, err = os.MkdirTemp("", "lode-verify-"); err != nil {
			return nil, err
		}
	}
	defer func() { err = errors.Join(err, removeCopy(opts.Dir)) }()
	ctx, cancel := context.WithTimeoutCause(ctx, opts.timeout(), fmt.Errorf("the fresh copy was not built and checked within %v", opts.timeout()))
	defer cancel()

	v := verifier{runner, mirror, opts}
	failures, err = v.verify(ctx, tree)
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	return failures, err
}

type verifier struct {
	runner *sandbox.Runner
	mirror *repo.Mirror
	VerifyOptions
}

func (v *verifier) verify(ctx context.Context, tree string) ([]string, error) {
	now, err := v.examine(ctx, tree, false)
	switch {
	case err != nil:
		return nil, err
	case now.broken != "":
		return []string{now.broken}, nil
	}
	failures := now.faultsSince(new(examination))
	if len(failures) == 0 || v.Base == "" {
		return failures, nil
	}
	before := now
	if v.Base != tree {
		if before, err = v.examine(ctx, v.Base, true); err != nil {
			return nil, fmt.Errorf("examine the session's first commit: %w", err)
		}
	}
	return now.faultsSince(before), nil
}

// An examination is what building and auditing one tree found.
type examination struct {
	broken string               // why the targets do not build
	files  map[string]*leanFile // by path from the project directory
	warned []Diagnostic         // of sorry, in those files
}

type leanFile struct {
	text   string
	olean  string // empty unless it compiled
	errors string // why it does not, if it was compiled alone
	module bool   // it belongs to a library or an executable

	Gaps     []gap
	Rejected string // by the kernel
}

// faultsSince lists what is wrong in e, and was not before.
func (e *examination) faultsSince(before *examination) (failures []string) {
	tolerated := map[gap]int{}
	for _, file := range before.files {
		for _, g := range file.Gaps {
			tolerated[g]++
		}
	}
	for _, name := range slices.Sorted(maps.Keys(e.files)) {
		file, old := e.files[name], before.files[name]
		untouched := old != nil && old.text == file.text && file.text != ""
		// Outside their libraries, projects keep tests that are meant to fail.
		if file.errors != "" && (!untouched || old.errors == "" || old.module || file.module) {
			failures = append(failures, fmt.Sprintf("%s, which no default target reaches, does not compile. Repair it, or delete it.\n%s", name, file.errors))
		}
		if file.Rejected != "" && (!untouched || old.Rejected == "") {
			failures = append(failures, fmt.Sprintf("%s: the kernel rejects a declaration that was added without its check: %.1000s", name, file.Rejected))
		}
		for _, g := range file.Gaps {
			if tolerated[g]--; tolerated[g] < 0 && (old == nil || old.olean != "" || !g.writtenIn(file.text, old.text)) {
				failures = append(failures, name+": "+g.String())
			}
		}
	}
	for _, d := range e.warned { // an example leaves no declaration to audit
		example, old := commandAt(e.files[d.File].text, d.Line), before.files[d.File]
		if declares(example, "example") && (old == nil || !strings.Contains(old.text, example)) {
			failures = append(failures, fmt.Sprintf("%s:%d: an example uses sorry. Prove it.", d.File, d.Line))
		}
	}
	return slices.Compact(failures)
}
