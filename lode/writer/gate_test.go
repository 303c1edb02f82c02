package writer_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/lode-agent/lode/lode"
	"github.com/lode-agent/lode/lode/writer"
	"github.com/lode-agent/lode/policy/sandbox"
	"github.com/lode-agent/lode/policy/sandbox/sandboxtest"
	"github.com/lode-agent/lode/provider/scripted"
	"github.com/lode-agent/lode/repo/repotest"
	"github.com/lode-agent/lode/tool/ledger"
)

// newProject is a desk on a repository with these files. With no command it is Lean's.
func newProject(t *testing.T, command, fields string, files map[string]string) *desk {
	if testing.Short() {
		t.Skip("-short leaves out whole runs through the gate")
	}
	t.Parallel()
	d := &desk{host: &host{t: t, origin: repotest.Bare(t, files)}}
	d.settings = writer.Settings{Dir: t.TempDir(), Sandbox: sandboxtest.Runner(t), Local: true, Model: d, CheckCommand: command}
	d.restart()
	t.Cleanup(func() { must(t, d.engine.Close()) })
	var err error
	d.session, err = d.create(d.request(fields))
	must(t, err)
	return d
}

const (
	anyFields = `"labels": {}`
	// runScripts fails if one of the project's scripts does.
	runScripts = "for f in *.sh; do sh $f || exit 1; done"
)

func scripts() map[string]string {
	return map[string]string{"lib.sh": "total() { :; }\n", ".gitignore": "installed\n", "tests/a_test.sh": "true\n"}
}

// try plays replies and then a publish, and returns the run and what the publish said.
func (d *desk) try(replies ...scripted.Reply) (run lode.Result, said string) {
	d.replies = append(slices.Clip(replies), publishes())
	run, _ = d.session.Run(d.t.Context(), "Go.")
	return run, saidBy("publish", run)
}

func saidBy(tool string, run lode.Result) (said string) {
	for _, e := range run.Entries {
		for _, r := range e.Results {
			if r.Name == tool {
				said = r.Content
			}
		}
	}
	return said
}

func (d *desk) head() string { return d.origin.Git(d.t, "rev-parse", "main") }

func (d *desk) refuses(replies ...scripted.Reply) string {
	d.t.Helper()
	before := d.head()
	_, said := d.try(replies...)
	if d.head() != before || !strings.Contains(said, "nothing was pushed") {
		d.t.Fatalf("the publish was not refused: %s", said)
	}
	return said
}

func (d *desk) lands(replies ...scripted.Reply) string {
	d.t.Helper()
	_, said := d.try(replies...)
	if !strings.HasPrefix(said, "Published "+d.head()) {
		d.t.Fatalf("the publish did not land: %s", said)
	}
	return said
}

func (d *desk) ledger() (l ledger.Ledger) {
	must(d.t, d.status().Fields.Decode("ledger", &l))
	return l
}

func (d *desk) answer(answer string) lode.Result {
	d.t.Helper()
	question := d.status().Question
	if question == nil {
		d.t.Fatal("nothing was asked")
	}
	must(d.t, d.session.Answer(d.t.Context(), question.ID, answer))
	run, _ := d.session.Wait(d.t.Context())
	return run
}

func equal[T any](t *testing.T, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestWorkThatBreaksTheCheckStaysUnpublished(t *testing.T) {
	d := newProject(t, runScripts, anyFields, scripts())
	d.play(lode.EventFinished)
	equal(t, d.ledger().Notes, []string{"Nothing was published."})

	run, said := d.try(writes("use.sh", "missing\n"))
	contains(t, said, "refused", "[builds]", "missing: not found")
	contains(t, run.Detail, "1 file(s) unpublished: use.sh")
	equal(t, run.Unpublished, []string{"use.sh"})
	d.restart()
	equal(t, d.status().Unpublished, []string{"use.sh"})
	equal(t, d.ledger().Violations[0].Rule, ledger.RuleBuilds)

	direct, err := d.session.Call(t.Context(), "publish", []byte(`{"message": "Round the model"}`))
	must(t, err)
	contains(t, direct.Content, "refused")

	contains(t, d.lands(writes("use.sh", "true\n"), writes("tests/a_test.sh", ":\n")), "Tests changed 1: tests/a_test.sh", "The check passes")
	equal(t, d.status().Unpublished, nil)
	d.lands(writes("more.sh", "true\n"))
	equal(t, d.ledger(), ledger.Ledger{Level: ledger.Builds, Tests: []string{"tests/a_test.sh"}, Notes: []string{"The check passes."}})
}

func TestABaseThatFailsTooExcusesThePublish(t *testing.T) {
	d := newProject(t, runScripts, anyFields, map[string]string{"broken.sh": "false\n"})
	contains(t, d.lands(writes("NOTES", "n")), "also failed before", "exit code 1")
}

func TestAGoodBaseExcusesNothing(t *testing.T) {
	const needs = "test -e installed && "
	for name, c := range map[string]struct {
		command, verify string
		before          []scripted.Reply
	}{
		"it needs an ignored file":      {needs + runScripts, `{}`, []scripted.Reply{runs("touch installed")}},
		"fresh copies need one":         {needs + runScripts, `{"check": true}`, []scripted.Reply{runs("touch installed")}},
		"an ignored file breaks it":     {"test ! -e installed && " + runScripts, `{}`, []scripted.Reply{runs("touch installed")}},
		"it needs git":                  {"git diff --check HEAD && " + runScripts, `{"check": true}`, nil},
		"the work adds a directory":     {needs + "test ! -e new", `{}`, []scripted.Reply{runs("touch installed; mkdir new; touch new/a")}},
		"it has no check yet":           {"sh -c '. ./lib.sh; bash use.sh'", `{"check": true}`, nil},
		"the work's output would spoil": {needs + "cat *.sh >>installed && sh -e installed", `{}`, []scripted.Reply{runs("touch installed"), checks()}},
	} {
		t.Run(name, func(t *testing.T) {
			d := newProject(t, c.command, `"verify": `+c.verify, scripts())
			d.refuses(append(c.before, writes("use.sh", "false\n"))...)
		})
	}
}

func TestTheCheckSeesWhatWouldLandAndLeavesNothing(t *testing.T) {
	files := scripts()
	files[".gitignore"] += "node_modules/\n"
	d := newProject(t, "touch report && "+runScripts, `"approve": ["publish"]`, files)
	contains(t, d.refuses(runs("touch installed"), writes("use.sh", "test -e installed\n")), "what would be published")

	run, _ := d.try(runs("mkdir node_modules && touch node_modules/a"), writes("use.sh", "test -e node_modules/a\n"))
	contains(t, run.Question.Review, "The check passes.", "1 file(s)")
	must(t, os.WriteFile(filepath.Join(d.status().Dir, "unseen"), nil, 0o600))
	if err := d.session.Answer(t.Context(), run.Question.ID, "yes"); !errors.Is(err, lode.ErrStale) {
		t.Fatalf("got %v", err)
	}
	_, _ = d.session.Wait(t.Context()) // it asks again
	d.answer("no")

	d.try(runs("rm unseen"))
	equal(t, d.answer("yes").Unpublished, nil)
	equal(t, d.origin.Git(t, "show", "--format=", "--name-only", "main"), "use.sh")
}

func TestACheckThatTimesOutPublishesNothing(t *testing.T) {
	d := newProject(t, "sleep 600", anyFields, scripts())
	d.settings.CheckTimeout = 10 * time.Millisecond
	d.restart()
	contains(t, d.refuses(writes("NOTES", "n")), "timed out")
}

// restartWithLittleMemory makes a check that takes 48 MiB fail, in the base too.
func (d *desk) restartWithLittleMemory() {
	sandboxtest.Need(d.t, "bwrap")
	var err error
	d.settings.Sandbox, err = d.settings.Sandbox.Limited(sandbox.Limits{MemoryBytes: 24 << 20})
	must(d.t, err)
	d.restart()
}

func TestACheckThatACapStopsIsNotExcused(t *testing.T) {
	d := newProject(t, "(head -c 48M /dev/zero; sleep 30) | tail", anyFields, scripts())
	d.restartWithLittleMemory()
	contains(t, d.refuses(writes("NOTES", "n")), "24 MiB of memory", "LODE_SANDBOX_MEMORY_MIB")
}

func TestStrictRunsTheCommandInAFreshCopy(t *testing.T) {
	d := newProject(t, runScripts, `"verify": {"check": true}`, scripts())
	contains(t, d.refuses(runs("touch installed"), writes("use.sh", "test -e installed\n")), "fresh copy")
	d.refuses(runs("touch ~/mine"), writes("use.sh", "test -e ~/mine\n"))
	d.lands(writes("use.sh", "true\n"))
	equal(t, d.verification().Passed, true)
}

func TestTheCheckWaitsForTheApprovalOfCode(t *testing.T) {
	d := newProject(t, runScripts, `"approve": ["bash"], "verify": {"check": true}`, scripts())
	asksAbout := func(name string, run lode.Result) {
		t.Helper()
		if run.Question == nil || run.Question.Call.Name != name {
			t.Fatalf("the run ended with %s (%s), not a question about %s", run.Reason, run.Detail, name)
		}
		equal(t, d.verification(), nil)
	}
	before := d.head()
	run, _ := d.try(writes("use.sh", "false\n"))
	asksAbout("publish", run)
	contains(t, run.Question.Review, "not checked yet", "use.sh")
	d.replies = []scripted.Reply{writes("use.sh", "touch ran\n"), checks(), stops()}
	run = d.answer("yes")
	contains(t, saidBy("publish", run), "nothing was pushed")
	equal(t, d.head(), before)
	asksAbout("check", run)
	asksAbout("verify", d.answer("no"))
	if _, err := os.Stat(filepath.Join(d.status().Dir, "ran")); err == nil {
		t.Error("the project's code ran")
	}
	d.answer("yes")
	equal(t, d.verification().Passed, true)
}

func TestTheDefaultRunsNothingThatTheSessionCouldNot(t *testing.T) {
	for name, fields := range map[string]string{
		"no check tool": `"tools": ["write", "publish"]`,
		"turned off":    `"verify": {"check": false}`,
	} {
		t.Run(name, func(t *testing.T) {
			d := newProject(t, "touch ran; false", fields, scripts())
			contains(t, d.lands(writes("use.sh", "false\n")), "Not checked")
			if _, err := os.Stat(filepath.Join(d.status().Dir, "ran")); err == nil {
				t.Error("the check ran")
			}
		})
	}
}

// meddler commits to the branch during each of its first calls, and refuses trees with a file named "bad".
func meddler(d *desk, commits ...map[string]string) lode.Toolkit {
	return writer.Gate("house", func(_ context.Context, env *lode.Env) ([]string, error) {
		if len(commits) > 0 {
			d.origin.Commit(d.t, "Theirs", commits[0])
			commits = commits[1:]
		}
		if _, err := os.Stat(filepath.Join(env.Workspace.Root, "bad")); err == nil {
			return []string{"there is a bad file"}, nil
		}
		return nil, nil
	})
}

func TestABranchThatMovesIsJudgedAgain(t *testing.T) {
	d := newProject(t, runScripts, anyFields, scripts())
	d.toolkits = []lode.Toolkit{meddler(d, map[string]string{"NOTES": "n"}, map[string]string{"lib.sh": "sum() { :; }\n"})}
	d.restart()
	_, said := d.try(writes("use.sh", ". ./lib.sh; total\n"))
	contains(t, said, "nothing was pushed", "now merged", "total: not found")
	equal(t, d.origin.Git(t, "log", "--format=%s", "-2", "main"), "Theirs\nTheirs")

	contains(t, d.refuses(writes("use.sh", ". ./lib.sh; sum\n"), writes("bad", "")), "[house] there is a bad file")
	d.lands(runs("rm bad"))
	equal(t, d.origin.Git(t, "show", "--format=", "--name-only", "main"), "use.sh")
}

func TestARunStartsFromTheHeadOfTheBranch(t *testing.T) {
	d := newProject(t, runScripts, anyFields, scripts())
	d.play(lode.EventFinished, writes("mine", "1"))
	before := d.status().Entries - 1
	theirs := d.origin.Commit(t, "Theirs", map[string]string{"lib.sh": "sum() { :; }\n"})

	run, _ := d.try(runs("cat lib.sh mine"))
	contains(t, saidBy("bash", run), "sum() { :; }\n1")
	equal(t, run.Entries[2].Kind, lode.EventBranchMoved)
	contains(t, run.Entries[2].Detail, theirs, "lib.sh")

	fork, err := d.session.Fork(t.Context(), before)
	must(t, err)
	was, err := fork.Call(t.Context(), "bash", []byte(`{"command": "cat lib.sh mine"}`))
	must(t, err)
	contains(t, was.Content, "total() { :; }\n1")

	must(t, os.Rename(d.origin.Dir, d.origin.Dir+".away"))
	run, err = d.session.Run(t.Context(), "Go.")
	must(t, err)
	equal(t, run.Entries[2].Kind, lode.EventBranchUnmerged)
}

func TestProtectedPathsNeverChange(t *testing.T) {
	d := newProject(t, runScripts, `"protect": ["tests/"], "verify": {"check": false}, "attended": true`, scripts())
	contains(t, d.refuses(runs("rm -r tests")), "tests/a_test.sh", "[protected]")
}

func TestAStrayFileNeedsAPersonOrTheRequest(t *testing.T) {
	stray := runs("mkdir -p node_modules/a vendor/node_modules && touch node_modules/a/index.js vendor/node_modules/b.js")
	d := newProject(t, runScripts, `"approve": ["publish"], "allow": ["./vendor/"]`, scripts())
	said := d.refuses(stray)
	contains(t, said, "[dependencies]", "node_modules")

	run, _ := d.try()
	contains(t, run.Question.Review, "Saying yes allows", "node_modules", "added    node_modules/a/index.js")
	contains(t, saidBy("publish", d.answer("no")), "declined")

	d.try()
	d.restart()
	contains(t, saidBy("publish", d.answer("yes")), "Published", "ranted 2")
	d.try(writes("NOTES", "n"))
	d.answer("yes")
	equal(t, len(d.ledger().Granted), 2)
}

func TestTermsThatCannotWorkAreRefused(t *testing.T) {
	d := newProject(t, "", anyFields, scripts())
	for fields, want := range map[string]string{
		`"prove": "a"`:                               "prove cannot be a JSON string",
		`"verify": {"change": [" "]}`:                "change takes",
		`"prove": ["a"], "verify": {"check": false}`: "prove needs the check",
	} {
		if _, err := d.create(d.request(fields)); !errors.Is(err, lode.ErrInvalid) || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", fields, err, want)
		}
	}
	contains(t, d.session.Update(t.Context(), lode.Change{Fields: lode.Fields{"assume": []byte(`["*"]`)}}), "fixed")
}

func TestTheGateHoldsBehindTheBroker(t *testing.T) {
	h := newHost(t, func(h *host) { h.settings.CheckCommand = "test ! -e bad" }).launch()
	before := h.origin.Git(t, "rev-parse", "main")
	h.run(`write {"path": "bad", "content": "x"}`)
	contains(t, h.run(`publish {"message": "Break it"}`), "nothing was pushed", "unpublished: bad")
	equal(t, h.origin.Git(t, "rev-parse", "main"), before)
}

func ExampleGate() {
	noDrafts := func(_ context.Context, env *lode.Env) (failures []string, err error) {
		drafts, err := filepath.Glob(filepath.Join(env.Workspace.ProjectDir(), "*.draft"))
		for _, name := range drafts {
			failures = append(failures, filepath.Base(name)+" is a draft")
		}
		return failures, err
	}
	var cfg lode.Config // usually from writer.Config
	cfg.Toolkits = append(cfg.Toolkits, writer.Gate("drafts", noDrafts))
	fmt.Println(cfg.Toolkits[0].Name)
	// Output: drafts
}
