package lean

import (
	"context"
	"errors"
	"os"
	"path"
	"strings"

	"github.com/lode-agent/lode/policy/sandbox"
	"github.com/lode-agent/lode/repo"
	"github.com/lode-agent/lode/tool/lean/internal/claims"
	"github.com/lode-agent/lode/tool/ledger"
)

// Survey returns the lists of the work's ledger, at the level [ledger.Builds],
// with no violations. Call it right after a [Build] has succeeded in ws, whose
// files must be those of work.Tree.
//
// It reads what that build left, and believes it: no kernel is asked. If
// opts.Known lacks the base, the base's version of each changed module is built
// in a sandbox, which runs its code.
func Survey(ctx context.Context, runner *sandbox.Runner, ws *repo.Workspace, work Work, opts JudgeOptions) (*ledger.Ledger, error) {
	return withExaminer(ctx, runner, work.Mirror, opts, false, func(ctx context.Context, e *examiner) (*ledger.Ledger, error) {
		base, err := e.list(ctx, work.Base)
		if err != nil {
			return nil, err
		}
		now, err := e.surveyCheckout(ctx, ws, work.Tree, e.recall(base))
		if err != nil {
			return nil, err
		}
		c, _, err := e.history(ctx, work, now)
		if err != nil {
			return nil, err
		}
		c.After, c.Goals = now.Snapshot, nil
		l := claims.Judge(c)
		l.Level, l.Violations = ledger.Builds, nil
		return l, nil
	})
}

// surveyCheckout makes the record of a tree from the outputs in a workspace.
func (e *examiner) surveyCheckout(ctx context.Context, ws *repo.Workspace, tree string, from *record) (*record, error) {
	l, err := e.list(ctx, tree)
	if err != nil {
		return nil, err
	}
	if r := e.archive.load(recordName(l.id, true)); r != nil {
		return r, nil
	}
	x := e.newExamination(l, from)
	if x.copy, err = openProject(ws); err != nil {
		return nil, err
	}
	defer x.copy.close()
	for _, dir := range l.packages {
		x.setups[dir] = x.newSetup(dir)
	}
	for name, f := range x.fresh {
		if !x.setups[f.Package].findOutput(f) {
			x.Snapshot.Skipped[name] = f.Blob
			delete(x.fresh, name)
		}
	}
	if err := x.read(ctx); err != nil {
		return nil, err
	}
	if x.dir, err = e.archive.begin(); err != nil {
		return nil, err
	}
	// Its outputs are the session's own, and stay in the checkout.
	err = x.keep()
	x.outputs = ws.Root
	return x.record, err
}

// findOutput looks for a file's module where Lake puts it by default. The
// module's name is some end of the file's path, and its trace names the file.
func (s *setup) findOutput(f *freshFile) bool {
	source := s.relative(f.Path)
	for module := strings.TrimSuffix(source, ".lean"); module != ""; _, module, _ = strings.Cut(module, "/") {
		for _, lib := range libDirs(s.path()) {
			stem := path.Join(lib, module)
			if _, err := s.root.Stat(stem + ".olean"); errors.Is(err, os.ErrNotExist) {
				continue
			}
			if trace := readSource(s.root, stem+".trace"); module+".lean" == source || strings.Contains(trace, "/"+source) {
				f.Module, f.builder, f.text = strings.ReplaceAll(module, "/", "."), s.path(), readSource(s.root, f.Path)
				f.olean, f.cFile = stem+".olean", s.path(".lake/build/ir", module+".c")
				return true
			}
		}
	}
	return false
}
