package writer

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/lode-agent/lode/policy/sandbox"
	"github.com/lode-agent/lode/repo"
	"github.com/lode-agent/lode/tool/lean"
	"github.com/lode-agent/lode/tool/ledger"
)

// A buildFailure is what is wrong with the default targets, or with one file that they do not reach.
type buildFailure struct {
	file       string // from the project directory; empty for the targets
	violations []ledger.Violation
}

// inSources reports whether Lean itself complained, so that a missing toolchain or network is not the cause.
func (f buildFailure) inSources() bool {
	return slices.ContainsFunc(f.violations, func(v ledger.Violation) bool { return v.Line > 0 })
}

// buildLean is the default level for Lean. It builds in the session's checkout,
// where that is quick, unless it may differ from the candidate. It builds the base only if the candidate fails.
func (g *gate) buildLean(ctx context.Context, c repo.Candidate) (own, whole *ledger.Ledger, err error) {
	files, err := g.filesOf(ctx, c.Tree)
	if err != nil {
		return nil, nil, err
	}
	if !g.concernsLake(files, c.Changes) {
		return notChecked("the project has no lakefile, and the session no check command"), nil, nil
	}

	var failures []buildFailure
	build := func(ws *repo.Workspace) (err error) {
		if failures, err = g.build(ctx, ws, c.Changes); err == nil && len(failures) == 0 {
			own, whole, err = g.survey(ctx, ws, c)
		}
		return err
	}
	differs, err := g.hasOtherSources(ctx, files)
	if err == nil && (differs || g.jobsInterfere()) {
		err = g.inCopy(ctx, c, sessionHome, build)
	} else if err == nil {
		err = g.inCheckout(build)
	}
	if err != nil || len(failures) == 0 {
		return own, whole, err
	}

	first := failures[0].violations[0]
	if failures, err = g.newFailures(ctx, c, failures); err != nil {
		return nil, nil, err
	}
	own = &ledger.Ledger{Level: ledger.Builds}
	for _, f := range failures {
		own.Violations = append(own.Violations, f.violations...)
	}
	if own.Passed() {
		own.Notes = []string{baseFailsToo(first.String())}
	} else if differs {
		own.Notes = []string{"It was built without the files that git ignores, and the changes that a publish leaves out."}
	}
	return own, nil, nil
}

// inCheckout calls build with the session's workspace. A manifest that Lake
// writes only now is removed, or it would be left over as unpublished work.
func (g *gate) inCheckout(build func(*repo.Workspace) error) error {
	ws := g.env.Workspace
	root, err := os.OpenRoot(ws.Root)
	if err != nil {
		return err
	}
	defer root.Close()
	manifest := path.Join(ws.Project, "lake-manifest.json")
	if _, err := root.Lstat(manifest); errors.Is(err, fs.ErrNotExist) {
		defer func() { _ = root.Remove(manifest) }() // Lake may have written none
	}
	return build(ws)
}

// concernsLake reports whether the project, or a changed file, belongs to a Lake package or did.
func (g *gate) concernsLake(files treeFiles, changes []repo.Change) bool {
	isPackage := func(dir string) bool {
		return files.has(path.Join(dir, "lakefile.toml")) || files.has(path.Join(dir, "lakefile.lean"))
	}
	return isPackage(g.env.Workspace.Project) || slices.ContainsFunc(changes, func(c repo.Change) bool {
		for dir := path.Dir(c.Path); isLeanSource(c.Path) && dir != "."; dir = path.Dir(dir) {
			if isPackage(dir) {
				return true
			}
		}
		return strings.HasPrefix(path.Base(c.Path), "lakefile.") && isLeanSource(c.Path)
	})
}

// build builds the default targets, and then each changed file that they did not reach.
func (g *gate) build(ctx context.Context, ws *repo.Workspace, changes []repo.Change) (failures []buildFailure, err error) {
	opts := g.settings.leanOptions(g.env)
	opts.Changed = func(context.Context) ([]string, error) { return remaining(changes), nil }
	note := func(file string, report *lean.Report, err error) {
		if err != nil {
			failures = append(failures, buildFailure{file, []ledger.Violation{{Rule: ledger.RuleBuilds, Detail: err.Error()}}})
		} else if violations := report.Violations(ws.Project); len(violations) > 0 {
			failures = append(failures, buildFailure{file, violations})
		}
	}
	report, err := lean.Build(ctx, ws, opts)
	if note("", report, err); errors.Is(err, sandbox.ErrCapped) {
		return nil, err
	} else if err != nil {
		return failures, context.Cause(ctx)
	} else if report.Outcome == lean.TimedOut {
		return nil, errors.New("the build timed out: run check until it is complete, and publish again")
	}
	for _, file := range report.Unbuilt {
		compiled, err := lean.Compile(ctx, ws, opts, file)
		if errors.Is(err, sandbox.ErrCapped) {
			return nil, err
		}
		note(file, compiled, err)
	}
	return failures, context.Cause(ctx)
}

// newFailures leaves out the failures that the base has too.
func (g *gate) newFailures(ctx context.Context, c repo.Candidate, failures []buildFailure) ([]buildFailure, error) {
	if g.goodBase == c.Base && failures[0].file == "" {
		return failures, nil
	}
	var before []buildFailure
	err := g.inCopy(ctx, baseOf(c), sessionHome, func(ws *repo.Workspace) (err error) {
		modified := slices.DeleteFunc(slices.Clone(c.Changes), func(change repo.Change) bool { return change.Kind != repo.Modified })
		before, err = g.build(ctx, ws, modified)
		return err
	})
	if err == nil && len(before) == 0 {
		g.goodBase = c.Base
	}
	// A base that Lake could not even start on, or that has no project yet, excuses no error in a source.
	return slices.DeleteFunc(failures, func(now buildFailure) bool {
		return slices.ContainsFunc(before, func(then buildFailure) bool {
			return then.file == now.file && (then.inSources() || !now.inSources())
		})
	}), err
}

// survey reads the ledger from what the build left in ws.
func (g *gate) survey(ctx context.Context, ws *repo.Workspace, c repo.Candidate) (own, whole *ledger.Ledger, err error) {
	opts := g.judgeOptions()
	work, err := g.work(ctx, c)
	if err == nil {
		own, err = lean.Survey(ctx, opts.Sandbox, ws, work, opts)
	}
	if work.Whole = true; err == nil && len(work.Published) > 0 {
		whole, err = lean.Survey(ctx, opts.Sandbox, ws, work, opts)
	}
	if err != nil { // this level asks only that it builds
		return &ledger.Ledger{Level: ledger.Builds, Notes: []string{fmt.Sprintf("The check passes, but the declarations could not be compared: %.300s.", err)}}, nil, context.Cause(ctx)
	}
	return own, whole, nil
}

// treeFiles are the paths in a tree, each with whether it is a submodule.
type treeFiles map[string]bool

func (t treeFiles) has(name string) bool {
	_, ok := t[name]
	return ok
}

func (g *gate) filesOf(ctx context.Context, tree string) (treeFiles, error) {
	listed, err := g.files.Mirror().Files(ctx, tree)
	files := treeFiles{}
	for _, f := range listed {
		files[f.Name] = f.IsSubmodule()
	}
	return files, err
}

// hasOtherSources reports whether the checkout has Lean sources that would not
// land, and with which it could build where the branch does not.
func (g *gate) hasOtherSources(ctx context.Context, files treeFiles) (found bool, err error) {
	ws := g.env.Workspace
	if ws.Project != "" && !g.inPlace() {
		changes, err := g.env.Checkout.Changes(ctx)
		outside := func(c repo.Change) bool { return isLeanSource(c.Path) && !strings.HasPrefix(c.Path, ws.Project+"/") }
		if err != nil || slices.ContainsFunc(changes, outside) {
			return true, err
		}
	}
	err = fs.WalkDir(os.DirFS(ws.Root), ".", func(name string, entry fs.DirEntry, _ error) error {
		switch {
		case entry == nil:
		case entry.IsDir() && (entry.Name() == ".lake" || entry.Name() == ".git" || files[name]):
			return fs.SkipDir
		case !entry.IsDir() && isLeanSource(name) && !files.has(name):
			found = true
			return fs.SkipAll
		}
		return ctx.Err()
	})
	return found, err
}

func isLeanSource(name string) bool {
	return path.Ext(name) == ".lean" || path.Base(name) == "lakefile.toml"
}

// remaining returns the paths of the changed files that still exist.
func remaining(changes []repo.Change) (paths []string) {
	for _, change := range changes {
		if change.Kind != repo.Deleted {
			paths = append(paths, change.Path)
		}
	}
	return paths
}
