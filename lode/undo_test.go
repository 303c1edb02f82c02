package lode_test

import (
	"context"
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/lode-agent/lode/lode"
	"github.com/lode-agent/lode/policy/sandbox/sandboxtest"
	"github.com/lode-agent/lode/provider"
	"github.com/lode-agent/lode/repo"
	"github.com/lode-agent/lode/repo/repotest"
	"github.com/lode-agent/lode/tool/workspace"
)

// A desk is a session with bash and write, whose model takes the turns that it is handed.
type desk struct {
	*lode.Session
	t      *testing.T
	cfg    lode.Config
	engine *lode.Engine
	model  *fakeModel
	turns  []turn
	dir    string
}

func newDesk(t *testing.T, spec lode.Spec) *desk {
	d := &desk{t: t}
	d.model = &fakeModel{reply: func(ctx context.Context, req *provider.Request, emit func(provider.Delta)) (*provider.Reply, error) {
		next := says("done")
		if len(d.turns) > 0 {
			next, d.turns = d.turns[0], d.turns[1:]
		}
		return next(ctx, req, emit)
	}}
	d.cfg = lode.Config{Dir: t.TempDir(), Model: d.model, Sandbox: sandboxtest.Runner(t), Toolkits: []lode.Toolkit{{
		Name: "files", Tools: []string{"bash", "write", "publish"},
		Open: func(_ context.Context, env *lode.Env) (*lode.Kit, error) {
			jobs := workspace.NewJobs(env.Workspace, workspace.JobOptions{})
			kit := &lode.Kit{Tools: []lode.Tool{jobs.Bash(), workspace.Write(env.Workspace)}, Close: jobs.Close}
			if env.Checkout != nil {
				kit.Tools = append(kit.Tools, workspace.Publish(env.Checkout))
			}
			return kit, nil
		},
	}}}
	d.engine = open(t, d.cfg)
	d.Session = create(t, d.engine, spec)
	d.dir = status(t, d.Session).Dir
	return d
}

// deskOn works in place, in a directory that the script fills.
func deskOn(t *testing.T, script string) *desk {
	dir := t.TempDir()
	shell(t, dir, script)
	return newDesk(t, lode.Spec{Dir: dir})
}

func shell(t *testing.T, dir, script string) string {
	t.Helper()
	cmd := exec.Command("bash", "-ec", script)
	cmd.Dir, cmd.Env = dir, []string{"PATH=" + os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM=1"}
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", script, err, out)
	}
	return string(out)
}

func bash(script string) turn {
	quoted, _ := json.Marshal(script)
	return uses(fmt.Sprintf(`bash {"command": %s}`, quoted))
}

func (d *desk) user(script string) string { d.t.Helper(); return shell(d.t, d.dir, script) }

// meanwhile has the user run a script while the model thinks.
func (d *desk) meanwhile(script string, next turn) turn {
	return func(ctx context.Context, req *provider.Request, emit func(provider.Delta)) (*provider.Reply, error) {
		d.user(script)
		return next(ctx, req, emit)
	}
}

func (d *desk) run(turns ...turn) lode.Result {
	d.t.Helper()
	d.turns = turns
	result := run(d.t, d.Session, "go")
	for _, e := range result.Entries {
		for _, r := range e.Results {
			if r.IsError {
				d.t.Fatalf("a call failed: %s", r.Content)
			}
		}
	}
	return result
}

func (d *desk) undo() lode.UndoReport {
	d.t.Helper()
	report, err := d.Undo(d.t.Context())
	ok(d.t, err)
	return report
}

func (d *desk) redo() lode.UndoReport {
	d.t.Helper()
	report, err := d.Redo(d.t.Context())
	ok(d.t, err)
	return report
}

func (d *desk) restart() {
	ok(d.t, d.engine.Close())
	d.engine = open(d.t, d.cfg)
	var err error
	d.Session, err = d.engine.Session(d.t.Context(), d.ID())
	ok(d.t, err)
}

func (d *desk) diff() string {
	var diff strings.Builder
	ok(d.t, d.Diff(d.t.Context(), &diff))
	return diff.String()
}

// everything describes each file, link and directory below dir.
func everything(t *testing.T, dir string) map[string]string {
	all := map[string]string{}
	ok(t, filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		info, err := entry.Info()
		content, notLink := os.Readlink(path)
		if notLink != nil {
			data, _ := os.ReadFile(path)
			content = string(data)
		}
		all[strings.TrimPrefix(path, dir)] = fmt.Sprint(info.Mode(), " ", content)
		return err
	}))
	return all
}

func pathsLeft(files []repo.LeftFile) (paths []string) {
	for _, f := range files {
		paths = append(paths, f.Path)
	}
	return paths
}

const commitAll = "git add -A; git -c user.name=u -c user.email=u@example.com commit -qm c;"

func TestUndoPutsBackEveryByte(t *testing.T) {
	d := deskOn(t, `git init -q; git config core.autocrlf true; git config filter.x.clean 'tr a b'; git config core.safecrlf false
		echo '*.big filter=x' > .gitattributes; echo '*.log' > .gitignore; echo aaa > a.big; printf 'a\r\nb\n' > crlf; echo 1 > staged
		mkdir -p dir/sub empty nested; echo x > dir/sub/x; echo f > file; echo run > tool; chmod 750 tool; ln -s file link
		`+commitAll+`echo stash > staged; git -c user.name=u -c user.email=u@example.com stash -q; echo 2 > staged; git add staged; echo 3 > staged
		echo notes > my.log; chmod 600 my.log; echo odd > $'-od d\n\xff"'; git -C nested init -q; echo n > nested/n; mkdir locked; echo l > locked/l; chmod 555 locked`)
	t.Cleanup(func() { d.user("chmod -R u+w .") })
	before := everything(t, d.dir)
	result := d.run(uses(`write {"path": "new/deep/file", "content": "new"}`), bash(`set -e
		rm -r a.big dir empty file link my.log ./-od*; echo dir > dir; mkdir file link; echo in > file/in; ln -s /etc empty; echo 4 >> staged
		printf 'a\nb\n' > crlf; chmod 644 tool; echo m > nested/n; chmod 755 locked; rm locked/l; mkdir ro; echo r > ro/r; chmod 500 ro`))
	after := everything(t, d.dir)
	same(t, result.Changed, []string{"-od d\n\xff\"", "a.big", "crlf", "dir", "dir/sub/x", "empty", "file", "file/in", "link", "locked/l", "my.log", "nested/n", "new/deep/file", "ro/r", "staged", "tool"})
	has(t, result.Detail, "16 file(s) changed")

	d.restart()
	report := d.undo()
	same(t, everything(t, d.dir), before)
	same(t, report.IsWhole(), true)
	has(t, report.String(), "16 file(s)", "a.big: brought back", "new/deep/file: removed", "crlf: restored", `"-od d\n\xff\""`)
	same(t, d.diff(), "")
	d.restart()
	same(t, d.redo().IsWhole(), true)
	same(t, everything(t, d.dir), after)
	d.undo()
	same(t, everything(t, d.dir), before)

	d.run()
	var told strings.Builder
	for _, m := range d.model.last().Messages {
		told.WriteString(m.Text)
	}
	has(t, told.String(), "Undid a run", "Redid a run", "a.big")
	has(t, outline(t, d.Session), "run_finished undone redone undone run_started")
}

func TestUndoLeavesWhatTheUserDid(t *testing.T) {
	d := deskOn(t, "seq 20 | tee apart same between reverted > thinking; echo x > gone")
	d.run(
		bash("sed -i 1s/1/run/ apart same between reverted; rm gone; mkdir made; echo run > made/run"),
		d.meanwhile("sed -i 10s/10/user/ between; echo user > thinking; echo user > saved", bash("sed -i 20s/20/run/ between")),
		d.meanwhile("echo user > late", says("done")),
	)
	d.user("sed -i 20s/20/user/ apart; sed -i 1s/run/user/ same; seq 20 > reverted; echo user > gone; echo user > made/user")
	diff := d.diff()
	has(t, diff, "a/apart", "made/run")
	for _, name := range []string{"thinking", "saved", "late", "made/user", "reverted"} {
		lacks(t, diff, name)
	}

	changes, err := d.Changes(t.Context(), repo.CompareQuery{})
	ok(t, err)
	same(t, changes.Total, strings.Count(diff, "diff --git"))

	report := d.undo()
	same(t, report.Merged, []string{"apart", "between"})
	same(t, pathsLeft(report.Clashes), []string{"gone", "same"})
	same(t, d.user("grep -rn '[a-z]' . | LC_ALL=C sort | xargs"),
		"./apart:20:user ./between:10:user ./gone:1:user ./late:1:user ./made/user:1:user ./same:1:user ./saved:1:user ./thinking:1:user\n")

	d.user("echo user > made/run")
	same(t, pathsLeft(d.redo().Clashes), []string{"made/run"})
	same(t, d.user("grep -h '[a-z]' apart between made/run | xargs"), "run user run user run user\n")
}

func TestUndoLeavesWhatTheUserSavesWhileACommandRuns(t *testing.T) {
	d := deskOn(t, "mkdir node_modules dir; seq 20 | tee saved both gone run > dir/f; ln run linked")
	// The cues are in a directory that is not recorded.
	user := exec.Command("bash", "-ec", `until [ -e node_modules/started ]; do sleep 0.01; done
		sed -i 20s/20/user/ saved both dir/f; echo user | tee new > removed; rm gone; touch node_modules/saved`)
	user.Dir = d.dir
	ok(t, user.Start())
	t.Cleanup(func() { _ = user.Process.Kill(); _ = user.Wait() })
	result := d.run(bash(`touch node_modules/started; until [ -e node_modules/saved ]; do sleep 0.01; done
		sed -i 1s/1/run/ both; echo run >> run; rm removed; mv dir moved`))
	same(t, result.Changed, []string{"both", "dir/f", "linked", "moved/f", "removed", "run"})
	lacks(t, d.diff(), "a/saved")

	report := d.undo()
	same(t, report.IsWhole(), true)
	same(t, report.Replaced, "")
	same(t, d.user("ls | xargs; grep -rn '[a-z]' . | LC_ALL=C sort | xargs"),
		"both dir linked new node_modules removed run saved\n./both:20:user ./dir/f:20:user ./new:1:user ./removed:1:user ./saved:20:user\n")
}

func TestUndoRemovesWhatWasDisabledInANewRepository(t *testing.T) {
	d := deskOn(t, "true")
	result := d.run(bash(`git init -q --template= --separate-git-dir store apart; git -C apart config core.pager evil; mkdir store/hooks; touch store/hooks/x`))
	has(t, strings.Join(result.Changed, " "), "store/config.disabled", "store/hooks.disabled/x")
	d.undo()
	same(t, d.user("ls -A"), "")
}

func TestUndoGoesBackRunByRun(t *testing.T) {
	d := deskOn(t, "echo 0 > n")
	is(t, errOf(d.Undo(t.Context())), lode.ErrNothingToUndo)
	d.run(bash("echo 1 > n"))
	d.run(bash("echo 2 > n"), uses(`ask_user {"text": "More?", "freeText": true}`), bash("echo 3 > n"))
	is(t, errOf(d.Undo(t.Context())), lode.ErrConflict)
	d.restart()
	d.user("echo user > waiting")
	ok(t, d.Answer(t.Context(), status(t, d.Session).Question.ID, "yes"))
	await(t, d.Session, lode.EventFinished)
	d.run()
	same(t, d.run(bash("touch temporary"), bash("rm temporary")).Changed, nil)

	same(t, d.undo(), lode.UndoReport{PassedOver: 2, Restored: []repo.Change{{Path: "n", Kind: repo.Modified}}})
	same(t, d.user("cat n waiting"), "1\nuser\n")
	d.undo()
	is(t, errOf(d.Undo(t.Context())), lode.ErrNothingToUndo)
	d.run(bash("true"))
	d.redo()
	same(t, d.user("cat n"), "1\n")
	d.run(bash("echo 4 > n"))
	is(t, errOf(d.Redo(t.Context())), lode.ErrNothingToRedo)
	d.undo()
	d.undo()
	same(t, d.user("cat n"), "0\n")

	g := newGate()
	d.turns = []turn{g.before(says("done"))}
	send(t, d.Session, "go")
	<-g.reached
	is(t, errOf(d.Redo(t.Context())), lode.ErrConflict)
}

func TestUndoNamesWhatItHasNoCopyOf(t *testing.T) {
	d := deskOn(t, `git init -q; printf '%s\n' .env '*.bin' target data cache > .gitignore; echo TOKEN=hunter2 > .env
		truncate -s 9M gone.bin moved.bin; chmod +x *.bin; truncate -s 65M huge; mkdir target data cache node_modules; echo o > target/o; echo c > cache/c; (cd data; touch {1..2000}; mkdir -m 700 set; echo rows > set/a)`)
	d.run(bash("rm -r gone.bin node_modules .gitignore; echo x >> huge; mv moved.bin elsewhere; echo p > target/p; echo d > cache/c; mkdir .lake; touch .lake/x"))
	report := d.undo()
	same(t, pathsLeft(report.NotKept), []string{"elsewhere", "gone.bin", "huge", "moved.bin", "node_modules"})
	same(t, d.user("cat cache/c target/o; ls data | wc -l; ls elsewhere .gitignore .lake/x | wc -l"), "c\no\n2001\n3\n")
	secret := strings.TrimSpace(d.user("git hash-object .env"))
	same(t, shell(t, d.cfg.Dir, "find . -name "+secret[2:]), "")

	d.run(uses(`write {"path": "target/o", "content": "edited"}`))
	has(t, d.undo().String(), "target: build output")

	before := everything(t, filepath.Join(d.dir, "data"))
	d.run(bash("echo x > data/1; rm -r data/2 data/set; touch data/new"))
	same(t, d.undo().IsWhole(), true)
	same(t, everything(t, filepath.Join(d.dir, "data")), before)
}

func TestUndoCoversBackgroundJobs(t *testing.T) {
	d := deskOn(t, "mkdir node_modules")
	// The job takes its cues from a directory that is not recorded.
	cue := func(name string) string {
		return fmt.Sprintf("touch node_modules/%s; until [ -s %[1]s ]; do sleep 0.01; done", name)
	}
	d.run(
		uses(`bash {"background": true, "command": "for f in during after; do until [ -e node_modules/$f ]; do sleep 0.01; done; echo job > $f; done; sleep 600"}`),
		d.meanwhile(cue("during")+"; echo user > first", says("done")),
	)
	d.user(cue("after") + "; echo user > second")
	report := d.undo()
	same(t, report.Restored, []repo.Change{{Path: "during", Kind: repo.Deleted}})
	same(t, pathsLeft(report.Clashes), []string{"after"})
}

func TestUndoInACheckoutKeepsWhatIsPublished(t *testing.T) {
	origin := repotest.Bare(t, map[string]string{"a": "1\n", "b": "1\n", "gone": "1\n", ".gitignore": "*.log\n"})
	d := newDesk(t, lode.Spec{Source: origin.Source()})
	other := origin.Clone(t)
	d.run(bash("echo 2 > a; rm gone; echo log > x.log"), func(ctx context.Context, req *provider.Request, emit func(provider.Delta)) (*provider.Reply, error) {
		other.Commit(t, "theirs", map[string]string{"b": "theirs\n"})
		other.Git(t, "push", "-q")
		return uses(`publish {"message": "mine"}`)(ctx, req, emit)
	})
	head, last := origin.Git(t, "rev-parse", "main"), status(t, d.Session).Entries-1
	d.restart()
	report := d.undo()
	same(t, report.Published, []string{head})
	same(t, d.user("ls; cat a b gone"), "a\nb\ngone\n1\ntheirs\n1\n")
	same(t, origin.Git(t, "rev-parse", "main"), head)
	same(t, status(t, d.Session).Unpublished, []string{"a", "gone"})

	fork, err := d.Fork(t.Context(), last)
	ok(t, err)
	same(t, shell(t, status(t, fork).Dir, "cat a"), "2\n")
	d.redo()
	same(t, d.diff(), "")
}

func TestSnapshotsCountInTheSizeAndArePruned(t *testing.T) {
	d := deskOn(t, "head -c 300000 /dev/urandom > noise")
	d.run(bash("echo > noise"))
	if size := status(t, d.Session).Size; size < 300000 {
		t.Errorf("the size is %d", size)
	}
	other := resume(t, d.cfg, d.Session) // as another process would
	var diff strings.Builder
	ok(t, other.Diff(t.Context(), &diff))
	has(t, diff.String(), "a/noise")

	_, err := d.engine.Prune(t.Context(), lode.PruneOptions{OlderThan: time.Nanosecond})
	ok(t, err)
	if size := status(t, d.Session).Size; size > 100000 {
		t.Errorf("the size is still %d", size)
	}
	is(t, errOf(d.Undo(t.Context())), lode.ErrNothingToUndo)
	d.run(bash("echo 2 > noise"))
	d.undo()
	same(t, d.user("cat noise"), "\n")
	ok(t, d.Delete(t.Context()))
	noSessionsIn(t, d.cfg.Dir)
}

func TestTheCandidateInPlaceHasOnlyTheSessionsChanges(t *testing.T) {
	top, ctx := t.TempDir(), t.Context()
	shell(t, top, "git init -q; mkdir sub; echo '*.log' > .gitignore; cd sub; seq 20 > both; echo 1 > tracked.log; git add -f .; echo 1 > x.log; echo 1 > .env")
	dir := filepath.Join(top, "sub")
	ws, err := repo.OpenDir(repo.DirConfig{Root: dir, Dir: t.TempDir()})
	ok(t, err)
	done := ws.Snapshots().StartCall(ctx, repo.CallStart{Direct: true})
	shell(t, dir, "sed -i 1s/1/session/ both; echo 2 | tee new x.log > tracked.log")
	done()
	shell(t, dir, "sed -i 20s/20/user/ both; echo user > mine")

	c, err := ws.Snapshots().Pending(ctx)
	ok(t, err)
	same(t, c.Changes, []repo.Change{{Path: "both", Kind: repo.Modified}, {Path: "new", Kind: repo.Added}, {Path: "tracked.log", Kind: repo.Modified}})
	again, err := ws.Snapshots().Pending(ctx)
	ok(t, err)
	same(t, again, c)
	copied, err := ws.Snapshots().Copy(ctx, t.TempDir(), "", c.Base, c.Tree)
	ok(t, err)
	same(t, shell(t, copied.Root, "ls -A | xargs; git show HEAD:both | sed -n '1p;$p'"), ".git both mine new tracked.log\n1\nuser\n")
}
