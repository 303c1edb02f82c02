package writer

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
	"time"

	"github.com/lode-agent/lode/policy/sandbox"
	"github.com/lode-agent/lode/repo"
	"github.com/lode-agent/lode/tool/commitcheck"
	"github.com/lode-agent/lode/tool/ledger"
	"github.com/lode-agent/lode/tool/workspace"
)

// An outcome is how the check command ended.
type outcome struct {
	failure string // empty if it passed
	missing bool   // the shell could not run something
}

func (o outcome) passed() bool { return o.failure == "" }

// excuses reports whether o, of the base, excuses the candidate's failure. A
// base that has no check yet does not excuse one that runs and fails.
func (o outcome) excuses(now outcome) bool { return !o.passed() && (!o.missing || now.missing) }

// A place runs the command on a candidate's files.
type place func(context.Context, repo.Candidate) (outcome, error)

// checkCommand judges a candidate by the session's command. It prefers copies,
// which have just what would land and leave nothing in the checkout. Where
// both the candidate and the base fail, the cause may be what that place
// lacks, so the next one is tried.
func (g *gate) checkCommand(ctx context.Context, c repo.Candidate) (*ledger.Ledger, error) {
	type trial struct {
		candidate, base place
		note            string // if the candidate passes
	}
	trials := []trial{
		{g.inFreshCopy, g.inFreshCopy, "The check passes."},
		{g.withInstalled, g.withInstalled, "The check passes."},
		{g.inOwnTree, g.withIgnored(c), "The check passes among the session's own files, but not in a copy, where it failed before too."},
	}
	if g.want().Check {
		trials[1].note = "The check passes with what the session installed, but not in a fresh copy, where it failed before too."
	} else {
		trials = trials[1:]
	}
	interfere := g.jobsInterfere() || g.previewing
	if interfere { // so the checkout cannot stand for the candidate
		trials = trials[:len(trials)-1]
	}
	var now outcome
	for _, t := range trials {
		var err error
		if now, err = t.candidate(ctx, c); err != nil || now.passed() {
			return g.commandLedger(c, now, t.note), err
		}
		before, err := t.base(ctx, baseOf(c))
		if err != nil && !errors.Is(err, errCheckTimedOut) {
			return nil, err
		} else if err == nil && !before.excuses(now) {
			return g.commandLedger(c, now, ""), nil
		}
	}
	if interfere { // a job may be why the base fails too, as by holding a port
		now.failure += "\nA background job may be the cause: stop any that runs."
		return g.commandLedger(c, now, ""), nil
	}
	if g.goodBase == c.Base { // so it is the copies of the base that are at fault
		return g.commandLedger(c, now, ""), nil
	}
	return g.commandLedger(c, outcome{}, baseFailsToo(now.failure)), nil
}

// finishCommand is the ledger of a session that says it is done.
func (g *gate) finishCommand(ctx context.Context, c repo.Candidate) (*ledger.Ledger, error) {
	now, err := g.inFreshCopy(ctx, c)
	return g.withEarlierTests(g.commandLedger(c, now, "The check passes.")), err
}

func (g *gate) commandLedger(c repo.Candidate, o outcome, ifPassed string) *ledger.Ledger {
	l := &ledger.Ledger{Level: g.want().level(), Tests: commitcheck.Tests(c.Changes)}
	if o.passed() {
		l.Notes = []string{ifPassed}
	} else {
		l.Violations = []ledger.Violation{{Rule: ledger.RuleBuilds, Detail: o.failure}}
	}
	return l
}

// withEarlierTests returns a copy of l that also has the tests that earlier publishes changed.
func (g *gate) withEarlierTests(l *ledger.Ledger) *ledger.Ledger {
	whole := *l
	if earlier := g.state().Ledger; earlier != nil && !g.inPlace() {
		whole.Tests = slices.Compact(slices.Sorted(slices.Values(slices.Concat(earlier.Tests, l.Tests))))
	}
	return &whole
}

// inFreshCopy is where the session has written nothing but the candidate's files.
func (g *gate) inFreshCopy(ctx context.Context, c repo.Candidate) (o outcome, err error) {
	if c.Tree == g.freshPass { // as at the finish that follows a publish
		return o, nil
	}
	err = g.inCopy(ctx, c, emptyHome, func(ws *repo.Workspace) error {
		o, err = g.runCommand(ctx, ws, "In a fresh copy, without the files that git ignores, ")
		return err
	})
	if err == nil && o.passed() {
		g.freshPass = c.Tree
	}
	return o, err
}

// withInstalled is a copy that also has the checkout's dependency folders, such as node_modules.
func (g *gate) withInstalled(ctx context.Context, c repo.Candidate) (o outcome, err error) {
	err = g.inCopy(ctx, c, sessionHome, func(ws *repo.Workspace) error {
		if err := g.lend(ctx, ws, commitcheck.Installed(os.DirFS(g.env.Workspace.Root))); err != nil {
			return err
		}
		where := "In a copy of what would be published, "
		if g.inPlace() {
			where = "In a copy of the files that git does not ignore, "
		}
		o, err = g.runCommand(ctx, ws, where)
		return err
	})
	return o, err
}

func (g *gate) inOwnTree(ctx context.Context, _ repo.Candidate) (outcome, error) {
	return g.runCommand(ctx, g.env.Workspace, "")
}

// withIgnored is a copy that also has all that the checkout has beside the files of own.
func (g *gate) withIgnored(own repo.Candidate) place {
	return func(ctx context.Context, c repo.Candidate) (o outcome, err error) {
		err = g.inCopy(ctx, c, sessionHome, func(ws *repo.Workspace) error {
			if err := cmp.Or(g.lend(ctx, ws, []string{"."}), removeAdded(ws, own.Changes)); err != nil {
				return err
			}
			o, err = g.runCommand(ctx, ws, "")
			return err
		})
		return o, err
	}
}

// lend copies directories of the checkout into ws, and overwrites nothing there.
// It does so in the sandbox, since their links and special files are the model's.
func (g *gate) lend(ctx context.Context, ws *repo.Workspace, dirs []string) error {
	if len(dirs) == 0 {
		return nil
	}
	// The exit code is no guide: some versions of cp fail for each file that they leave alone.
	// The copy has a .git of its own, and the user's can be huge.
	const script = `from=$1; shift; for dir; do [ -d "./$(dirname "./$dir")" ] && mkdir -p "./$dir" &&
		find "$from/$dir/." -mindepth 1 -maxdepth 1 ! -name .git -exec sh -c 'cp -a -n "$@" "$0"' "./$dir" {} +; done`
	from := g.env.Workspace.Root
	exit, err := ws.Box.Reading(from).Run(ctx, sandbox.Command{Offline: true, Args: append([]string{"sh", "-c", script, "sh", from}, dirs...)})
	return cmp.Or(err, exit.Cap.Err())
}

// removeAdded removes the added files from ws, and the directories that only they filled.
func removeAdded(ws *repo.Workspace, changes []repo.Change) error {
	root, err := os.OpenRoot(ws.Root)
	if err != nil {
		return err
	}
	defer root.Close()
	for _, change := range changes {
		name := change.Path
		for change.Kind == repo.Added && name != "." && root.Remove(filepath.FromSlash(name)) == nil {
			name = path.Dir(name)
		}
	}
	return nil
}

var errCheckTimedOut = errors.New("the check timed out")

func (g *gate) runCommand(ctx context.Context, ws *repo.Workspace, where string) (outcome, error) {
	result, exit, err := workspace.Execute(ctx, ws, string(g.command), cmp.Or(g.settings.CheckTimeout, 30*time.Minute))
	switch err = cmp.Or(context.Cause(ctx), err); {
	case err != nil || !result.IsError:
		return outcome{}, err
	case exit.Cap.Err() != nil: // no verdict on the files, and so no excuse
		return outcome{}, fmt.Errorf("the check was %w", exit.Cap.Err())
	case exit.TimedOut:
		return outcome{}, fmt.Errorf("%w: %s", errCheckTimedOut, strings.TrimSpace(result.Content))
	}
	const notExecutable, notFound = 126, 127
	return outcome{fmt.Sprintf("%s`%s` fails: %s", where, g.command, result.Content), exit.Code == notExecutable || exit.Code == notFound}, nil
}
