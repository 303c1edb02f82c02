package writer

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/lode-agent/lode/lode/internal/tree"
	"github.com/lode-agent/lode/repo"
	"github.com/lode-agent/lode/tool/lean"
	"github.com/lode-agent/lode/tool/ledger"
)

// linenURL is the one dependency that a session may add unasked, since lun needs it.
const linenURL = "https://github.com/typednotes/linen"

// check returns the ledger of a candidate at the session's level, and that of
// the whole session if it is another.
func (g *gate) check(ctx context.Context, c repo.Candidate) (own, whole *ledger.Ledger, err error) {
	if waits, err := g.awaitsApproval(ctx, c); err != nil || waits {
		return nil, nil, cmp.Or(err, errors.New("checking it runs the project's code, which needs the user's approval: publish again"))
	}
	switch level := g.want().level(); {
	case level == ledger.Off:
		return notChecked("the session was made without the check"), nil, nil
	case g.command == noCheck:
		return notChecked("the project has no check command"), nil, nil
	case level == ledger.Builds && !g.env.Permits("check"):
		return notChecked("the session may not run check"), nil, nil
	case level == ledger.Builds && c.Tree == g.checkedTree:
		return g.commandLedger(c, outcome{}, "The check passes."), nil, nil
	case g.command != "":
		if own, err = g.checkCommand(ctx, c); err != nil {
			return nil, nil, err
		}
		return own, g.withEarlierTests(own), nil
	case level == ledger.Builds:
		return g.buildLean(ctx, c)
	}
	opts := g.judgeOptions()
	work, err := g.work(ctx, c)
	if err == nil {
		own, err = lean.Judge(ctx, opts.Sandbox, work, opts)
	}
	return own, nil, err
}

// noteJobs is called before a candidate is taken from the checkout.
func (g *gate) noteJobs() { g.jobRan.Store(g.settings.jobs.running(g.env)) }

// jobsInterfere reports whether a background job can have changed the checkout
// since the candidate was taken from it. A check there would then be of other files.
func (g *gate) jobsInterfere() bool { return g.jobRan.Load() || g.settings.jobs.running(g.env) }

func notChecked(why string) *ledger.Ledger {
	return &ledger.Ledger{Level: ledger.Off, Notes: []string{"Not checked: " + why + "."}}
}

// work places a candidate after the session's earlier publishes.
func (g *gate) work(ctx context.Context, c repo.Candidate) (w lean.Work, err error) {
	w = lean.Work{Mirror: g.files.Mirror(), Base: c.Base, Tree: c.Tree}
	if w.Published, err = g.state().landed(ctx, w.Mirror, c.Base); len(w.Published) > 0 {
		w.Start = w.Published[0].Base
	}
	return w, err
}

func (g *gate) judgeOptions() lean.JudgeOptions {
	return lean.JudgeOptions{
		Options: g.settings.leanOptions(g.env), Prove: g.want().Prove, Provided: []string{linenURL},
		Dir: filepath.Join(g.dir(), "judge"), Known: filepath.Join(g.env.CacheDir, "judged"),
	}
}

func (g *gate) dir() string { return filepath.Join(g.env.TempDir, "verify") }

// A home says which home directory the commands in a copy have.
type home bool

const sessionHome, emptyHome home = false, true

// inCopy calls use with a workspace that has c's files, and nothing that git ignores.
func (g *gate) inCopy(ctx context.Context, c repo.Candidate, h home, use func(*repo.Workspace) error) (err error) {
	dir, scratch := filepath.Join(g.dir(), "copy"), ""
	if h == emptyHome {
		scratch = filepath.Join(g.dir(), "scratch")
	}
	if err := errors.Join(tree.Remove(g.dir()), os.MkdirAll(dir, 0o700)); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, tree.Remove(g.dir())) }()
	ws, err := g.files.Copy(ctx, dir, scratch, c.Base, c.Tree)
	if err != nil {
		return err
	}
	return use(ws)
}

// baseOf is the candidate that changes nothing.
func baseOf(c repo.Candidate) repo.Candidate { return repo.Candidate{Base: c.Base, Tree: c.Base} }

// baseFailsToo is the note on a failure that is excused.
func baseFailsToo(failure string) string {
	return fmt.Sprintf("The check fails, and also failed before this change: %.400s", strings.Join(strings.Fields(failure), " "))
}
