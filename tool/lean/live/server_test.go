package live

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/lode-agent/lode/policy/sandbox"
)

func TestChangedImportsAreRebuilt(t *testing.T) {
	p := warmProject(t)
	p.write("Demo/A.lean", "def one := 1\n")
	p.write("Demo/B.lean", "/- import Nothing -/ import Demo.A\n")
	c := p.write("Demo/C.lean", "import Demo.B\ndef two := one + 1\n")
	var notices []Notice
	clean := get(p.Sync(WithObserver(t.Context(), func(n Notice) { notices = append(notices, n) }), c))(t)
	same(t, clean, SyncResult{Path: c, Version: clean.Version, Diagnostics: []Diagnostic{}, Ready: true})
	mentions(t, notices, "Kind:progress", "Line:3 Lines:3", "Built Demo.A")

	// The size stays the same, and the command puts the time back.
	rename := `cp -p Demo/A.lean was; sed s/one/uno/ was > Demo/A.lean; touch -r was Demo/A.lean`
	same(t, get(p.ws.Box.Run(t.Context(), sandbox.Command{Args: []string{"sh", "-ec", rename}, Dir: p.ws.ProjectDir()}))(t).Code, 0)
	_, err := p.Hover(t.Context(), At{Path: c, Version: clean.Version})
	if stale, ok := errors.AsType[*VersionError](err); !ok || stale.Current <= clean.Version {
		t.Errorf("a version from before the import changed got: %v", err)
	}
	same(t, p.verdict(c), "1:11 error Unknown identifier `one`")
	same(t, get(p.Sync(t.Context(), c))(t).StaleImports, []string{"Demo/A.lean"})

	p.write(c, "import Demo.A\nimport Demo.D\ndef two := uno + eins\n")
	mentions(t, p.verdict(c), "0:0 error", "Demo/D.lean")
	_, err = p.Goals(t.Context(), spot(c, 2, 12), "")
	mentions(t, err, "imports of Demo/C.lean could not be loaded")
	p.write("Demo/D.lean", "def eins := nope\n")
	mentions(t, Diagnose(t.Context(), p.Server, c, patient), "the file was not checked", "Demo/D.lean:1:12: Unknown identifier `nope`")
	p.write("Demo/D.lean", "def eins := 1\n")
	same(t, p.verdict(c), "")
}

// gated returns a command that says when it starts, and lasts until the file gate exists.
func gated(gate string) string {
	return fmt.Sprintf("#eval show IO Unit from do\n  IO.FS.writeFile \"%[1]s.waiting\" \"\"\n  while !(← System.FilePath.pathExists %[1]q) do IO.sleep 10\n", gate)
}

func (p project) reaches(gate string) {
	eventually(p.t, "Lean waits at "+gate, func() bool { return os.Remove(p.absolute(gate+".waiting")) == nil })
}

func TestUnfinishedOrOvertakenWorkIsNeverClean(t *testing.T) {
	p := warmProject(t)
	path := p.write(scratch, gated("slow"))
	ctx, cancel := context.WithCancel(t.Context())
	cancelled, verdict := make(chan error), make(chan SyncResult)
	go func() {
		_, err := p.Sync(ctx, path)
		cancelled <- err
	}()
	go func() {
		result, _ := p.Sync(t.Context(), path)
		verdict <- result
	}()
	p.reaches("slow")
	cancel()
	same(t, errors.Is(<-cancelled, context.Canceled), true) // though Lean cannot have answered
	mentions(t, Diagnose(t.Context(), p.Server, path, 50*time.Millisecond), "checking is incomplete after 50ms")

	p.write(path, gated("slow")+"example : 1 = 2 := by decide\n") // and Lean is not told
	p.write("slow", "")
	same(t, (<-verdict).Counts, Counts{Errors: 1})
}

func TestVersions(t *testing.T) {
	p := warmProject(t)
	path := p.write(scratch, "def a := 1\n")
	opened := get(p.Update(t.Context(), path))(t)
	same(t, get(p.Update(t.Context(), path))(t), UpdateResult{Path: path, Version: opened.Version})
	p.write(path, "")
	_, err := p.Hover(t.Context(), At{Path: path, Version: opened.Version, Position: Position{Character: 4}})
	mentions(t, err, fmt.Sprintf("is at version %d, not %d", opened.Version+1, opened.Version))
	same(t, get(p.Refresh(t.Context(), path))(t).Version, opened.Version+2)
	same(t, []bool{get(p.CloseFile(t.Context(), path))(t), get(p.CloseFile(t.Context(), path))(t)}, []bool{true, false})
}

func TestLeanReportsWithoutDelayAndWithTheProjectsOptions(t *testing.T) {
	p := warmProject(t)
	got := p.verdict(p.write(scratch, "def f (x : α) := x\n#eval do IO.println ((← IO.FS.readFile \"/proc/self/cmdline\").replace \"\\x00\" \" \")\n"))
	mentions(t, got, "0:11 error Unknown identifier `α`", "-Dserver.reportDelayMs=0", "-M16384")
}

func TestACrashFailsOneCall(t *testing.T) {
	p := warmProject(t)
	const exitOnce = "#eval show IO Unit from do\n  unless ← System.FilePath.pathExists \"crashed\" do IO.Process.exit 9\n"
	path := p.write("Demo/Crash.lean", exitOnce)
	if _, err := p.Sync(t.Context(), path); !errors.Is(err, ErrCrashed) {
		t.Fatalf("got %v", err)
	}
	p.write("crashed", "")
	same(t, p.verdict(path), "")

	// A worker that dies between calls would leave the next one without an answer.
	crashes := p.counters().Crashes
	p.write(path, "#eval discard <| IO.asTask (prio := .dedicated) do\n  while !(← System.FilePath.pathExists \"die\") do IO.sleep 10\n"+
		"  IO.FS.removeFile \"die\"\n  (IO.Process.forceExit 9 : IO Unit)\n")
	same(t, p.verdict(path), "")
	p.write("die", "")
	eventually(t, "the crash is noticed", func() bool { return p.counters().Crashes > crashes })
	same(t, p.verdict(path), "")
}

func TestLineEndingsAndByteOrderMarks(t *testing.T) {
	p := warmProject(t)
	const source = "def 𝔸 := \"𝔸𝔸\" ++ nope\ndef b := nope\n"
	path := p.write(scratch, source)
	plain := p.verdict(path)
	mentions(t, plain, "0:20 error", "1:9 error")
	mentions(t, Diagnose(t.Context(), p.Server, path, patient), "Lean: 2 errors, 0 warnings.\nDemo/Scratch.lean:1:17: error: Unknown identifier `nope`")
	same(t, p.verdict(p.write(path, strings.ReplaceAll(source, "\n", "\r\n"))), plain)
	// The same again, after what a build would stop at.
	mark, rest, _ := strings.Cut(p.verdict(p.write(path, bom+source)), "\n")
	mentions(t, mark, "0:0 error", "byte order mark")
	same(t, rest, plain)
}

func TestGoalsAroundATactic(t *testing.T) {
	p := warmProject(t)
	path := p.write(scratch, "example (a b : Nat) : a = b → a = b ∧ True := by\n  intro h; constructor\n  · exact h\n  · trivial\n")
	for _, c := range []struct {
		line, character int
		side            Side
		want            string
	}{
		{1, 2, "", "a = b → a = b ∧ True"}, {1, 4, "", "a = b ∧ True"},
		{1, 6, Before, "a = b → a = b ∧ True"}, {1, 2, After, "a = b ∧ True"}, {1, 0, After, "a = b ∧ True"},
		{1, 15, Before, "a = b ∧ True"}, {1, 11, After, "a = b, True"}, {2, 8, Before, "a = b"}, {2, 4, After, ""},
	} {
		var targets []string
		for _, goal := range get(p.Goals(t.Context(), spot(path, c.line, c.character), c.side))(t).Goals {
			targets = append(targets, goal.Target)
		}
		if got := strings.Join(targets, ", "); got != c.want {
			t.Errorf("%+v: got %q", c, got)
		}
	}
	same(t, get(p.Goals(t.Context(), spot(path, 2, 4), ""))(t).Goals, []Goal{{
		Case: "left", Target: "a = b", Text: "case left\na b : Nat\nh : a = b\n⊢ a = b",
		Hypotheses: []Hypothesis{{Names: []string{"a", "b"}, Type: "Nat"}, {Names: []string{"h"}, Type: "a = b"}},
	}})
	same(t, get(p.Goals(t.Context(), spot(path, 0, 1), ""))(t).InProof, false)
}

func TestTodoAndCodeActions(t *testing.T) {
	p := warmProject(t)
	path := p.write(scratch, `-- sorry /- admit
def word := "sorry"
def term : Nat := sorry
example (p : Nat) (h : p = 1) : p = 1 := by admit
def hole : Bool := _
example : True ∧ 1 = 1 := by
  constructor
  trivial
/-- info: 2 -/
#guard_msgs in #eval 1
example (a : Nat) : a + 0 = a := by simp?
`)
	todo := get(p.Todo(t.Context(), Span{Path: path}, TodoOptions{Suggest: true}))(t)
	var got []string
	var unresolved CodeAction
	for _, item := range todo.Items {
		line := fmt.Sprintf("%s %d:%d", item.Kind, item.ProbeAt.Line, item.ProbeAt.Character)
		if len(item.Goals) > 0 {
			line += " ⊢ " + item.Goals[0].Target + " by " + item.Suggestion
		}
		if item.Action != nil && item.Action.Edits == nil {
			unresolved = *item.Action
		}
		got = append(got, line)
	}
	mentions(t, strings.Join(got, "; "), "sorry 2:18 ⊢ Nat by grind; sorry 3:44 ⊢ p = 1 by assumption; hole 4:19 ⊢ Bool",
		"incomplete_proof 7:9 ⊢ 1 = 1", "diagnostic 9:0", "code_action 10:36")
	same(t, got[0], "sorry 2:18 ⊢ Nat by grind")
	mentions(t, get(p.ResolveCodeAction(t.Context(), path, todo.Version, unresolved))(t).Edits, "Path:Demo/Scratch.lean", "info: 1")

	line3 := Span{Path: path, Range: Range{Start: Position{Line: 3}, End: Position{Line: 5}}}
	same(t, len(get(p.Todo(t.Context(), line3, TodoOptions{Kinds: []TodoKind{TodoSorry}}))(t).Items), 1)
	mentions(t, p.lsp(`"code_actions","path":"Demo/Scratch.lean","line":10,"character":37`), `"newText":"simp only [Nat.add_zero]"`)
	mentions(t, p.lsp(`"todo","path":"Demo/Scratch.lean"`), `"probeAt":{"line":2,"character":18},"goals":["⊢ Nat"]`)
}
