package writer_test

import (
	"slices"
	"testing"

	"github.com/lode-agent/lode/lode"
	"github.com/lode-agent/lode/lode/writer"
	"github.com/lode-agent/lode/policy/sandbox/sandboxtest"
	"github.com/lode-agent/lode/provider/scripted"
	"github.com/lode-agent/lode/tool/ledger"
)

const (
	double   = "def double (n : Nat) := n + n\n"
	openEven = "theorem even (n : Nat) : double n = 2 * n := sorry\n"
	openZero = "theorem zero : double 0 = 0 := sorry\n"
	even     = "theorem even (n : Nat) : double n = 2 * n := by unfold double; omega\n"
	zero     = "theorem zero : double 0 = 0 := rfl\n"
)

func newLeanProject(t *testing.T, fields string) *desk {
	sandboxtest.Need(t, "lake")
	return newProject(t, "", withoutLSP+fields, map[string]string{
		"lakefile.toml": "name = \"p\"\ndefaultTargets = [\"P\"]\n[[lean_lib]]\nname = \"P\"\n", ".gitignore": ".lake\nHidden.lean\n",
		"P.lean": double + openEven + openZero,
	})
}

func source(text string) scripted.Reply { return writes("P.lean", text) }

func names(entries []ledger.Entry) (list []string) {
	for _, e := range entries {
		list = append(list, e.Name)
	}
	return list
}

func TestABuildThatACapStopsIsNotExcused(t *testing.T) {
	d := newLeanProject(t, anyFields)
	d.restartWithLittleMemory()
	contains(t, d.refuses(writes("NOTES", "n")), "24 MiB of memory")
}

func TestByDefaultLeanMustBuild(t *testing.T) {
	d := newLeanProject(t, anyFields)
	contains(t, d.refuses(source(double+"def n : Nat := true\n")), "P.lean:2: [builds]")
	contains(t, d.refuses(writes("P/Hidden.lean", "def h := 1\n"), source("import P.Hidden\n"+double)), "[builds]", "git ignores")
	contains(t, d.refuses(runs("rm -r P"), source(double+even+openZero), writes("Script.lean", "def s : Nat := true\n")), "Script.lean:1: [builds]")
	contains(t, d.lands(writes("Script.lean", "def s := 1\n")), "Proved 1: even; still open 1: zero; no statement changed")
	contains(t, d.lands(source(double+even+zero)), "Proved 1: zero")
	equal(t, d.status().Unpublished, nil)
	equal(t, names(d.ledger().Proved), []string{"even", "zero"})

	d.origin.Commit(t, "Break it", map[string]string{"P.lean": "def n : Nat := true\n"})
	contains(t, d.lands(writes("NOTES", "n")), "also failed before", "P.lean:1")
}

// The cases share an engine and a first commit, so that the judge is compiled and the base examined once.
func TestStrictLean(t *testing.T) {
	d := newLeanProject(t, anyFields)
	first := d.head()
	for _, c := range []struct {
		name, fields string
		play         func(*testing.T, *desk)
	}{
		{"goals that are added later are proved as stated", anyFields, goalsAreProvedAsStated},
		{"two publishes cannot do what one may not", `"verify": {"check": true}`, twoPublishes},
		{"a project that still does not build is not verified", `"verify": {"check": true}`, stillBroken},
		{"a person allows just the change that they saw", `"verify": {"check": true}, "attended": true`, aPersonAllows},
	} {
		t.Run(c.name, func(t *testing.T) {
			outer := d.t
			defer func() { d.t = outer }()
			d.t = t
			d.origin.Git(t, "update-ref", "refs/heads/main", first)
			var err error
			d.session, err = d.create(d.request(withoutLSP + c.fields))
			must(t, err)
			c.play(t, d)
		})
	}
}

func goalsAreProvedAsStated(t *testing.T, d *desk) {
	_, err := d.session.Tools(t.Context()) // so that the gate is made before its goals change
	must(t, err)
	must(t, d.session.Update(t.Context(), lode.Change{Fields: lode.Fields{"prove": []byte(`["even", "zero"]`)}}))
	run, said := d.try(source(double + "theorem even (n : Nat) (h : False) : double n = 2 * n := h.elim\n" + openZero))
	contains(t, said, "nothing was pushed", "P.lean:2: [statement]", "h : False")
	equal(t, run.Reason, lode.EventError)
	feedback := run.Entries[slices.IndexFunc(run.Entries, func(e lode.Entry) bool { return e.Origin == lode.OriginEngine })]
	equal(t, feedback.Problems[1], lode.Problem{File: "P.lean", Line: 3, Text: "[goal] the goal zero is not proved."})

	d.replies = []scripted.Reply{source(double + even + openZero), publishes(), stops(), source(double + even + zero), publishes()}
	run, err = d.session.Run(t.Context(), "Go.")
	must(t, err)
	contains(t, run.Entries, "[goal]", "commit "+d.head()+". Proved 2: even, zero; no statement changed")
	equal(t, d.ledger().Level, ledger.Goals)
}

func twoPublishes(t *testing.T, d *desk) {
	const reworded = "def double (n : Nat) := 2 * n\n"
	d.lands(source(reworded + openEven + openZero))
	d.restart()
	contains(t, d.refuses(source(reworded+"theorem even (n : Nat) : double n = 2 * n := rfl\n"+openZero)), "[meaning]", "double")
}

func stillBroken(t *testing.T, d *desk) {
	d.origin.Commit(t, "Break it", map[string]string{"P.lean": "def n : Nat := true\n"})
	contains(t, d.lands(writes("NOTES", "n")), "Does not compile, here or at the base")
	contains(t, d.verification().Failures, "P.lean:1: [builds]")
}

func aPersonAllows(t *testing.T, d *desk) {
	run, _ := d.try(source(double + openEven + "theorem zero : double 0 ≤ 0 := by decide\n"))
	contains(t, run.Question.Review, "[statement]", "double 0 = 0", "double 0 ≤ 0", "modified P.lean")
	findings, err := writer.FindingsOf(d.proposal())
	must(t, err)
	equal(t, findings.Gate, writer.GateNeedsGrant)
	contains(t, findings.Ledger.Changed[0].Before, "double 0 = 0")
	contains(t, findings.Ledger.Changed[0].After, "double 0 ≤ 0")
	run = d.answer("yes")
	contains(t, saidBy("publish", run), "Published", "granted 1: zero")
	equal(t, run.Reason, lode.EventFinished)

	run, _ = d.try(source(double + openEven + "theorem zero : True := trivial\n"))
	contains(t, run.Question.Review, "True")
}
