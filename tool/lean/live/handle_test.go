package live

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/lode-agent/lode/tool/internal/tooltest"
)

func TestHandlesBranch(t *testing.T) {
	p := warmProject(t)
	at := p.proofs()
	path := at["less"].Path
	with := func(from ProbeResult, probe Probe) ProbeResult {
		t.Helper()
		result := get(p.RunWith(t.Context(), path, from.Handle, probe))(t)
		same(t, result.Engine, from.Engine)
		return result
	}
	for _, run := range []func(At, Probe) ProbeResult{p.run, p.byShadow} {
		same(t, run(at["less"], Probe{Text: "skip"}).Handle+run(at["less"], Probe{Text: "fail", Keep: true}).Handle, "")
		root := run(at["less"], Probe{Text: "have k : a < b + 2 := by omega\napply Nat.lt_succ_of_le", Keep: true})
		left := with(root, Probe{Text: "have j : a < b + 3 := by omega\nrevert h", Keep: true})
		same(t, summary(left), "ok; ⊢ a ≤ b → a ≤ b")
		same(t, summary(with(root, Probe{Text: "exact h"})), "ok")

		cheating := with(root, Probe{Text: "have : False := sorry", Keep: true, Consume: true})
		p.hasEnded(path, root.Handle)
		same(t, summary(with(left, Probe{Text: "exact id", Verify: true})), "ok; verified")
		same(t, summary(with(cheating, Probe{Text: "contradiction"})), "ok; sorry")
		same(t, with(cheating, Probe{Text: "fail", Consume: true}).Success, false)
		p.hasEnded(path, cheating.Handle)
		p.hasEnded("Demo/Base.lean", left.Handle)
		same(t, get(p.Release(t.Context(), path, left.Handle))(t), true)
		p.hasEnded(path, left.Handle)

		defined := run(at["between"], Probe{Text: "def three := secret + 1", Keep: true})
		same(t, summary(with(defined, Probe{Text: "#eval three"})), "ok; 0:0 3")
	}
}

func (p project) hasEnded(path, handle string) {
	p.t.Helper()
	if _, err := p.RunWith(p.t.Context(), path, handle, Probe{Text: "skip"}); !errors.Is(err, ErrHandle) || handle == "" {
		p.t.Errorf("the handle %q got: %v", handle, err)
	}
	same(p.t, get(p.Release(p.t.Context(), path, handle))(p.t), false)
}

func TestHandlesEnd(t *testing.T) {
	p := warmProject(t)
	const source = "example : True := by trivial\n"
	at := spot(p.write(scratch, source), 0, 21)
	keep := func() string { return p.run(at, Probe{Text: "skip", Keep: true}).Handle }

	used, oldest := keep(), keep()
	for range maxHandles - 2 {
		keep()
	}
	get(p.RunWith(t.Context(), at.Path, used, Probe{Text: "skip", Keep: true}))(t)
	p.hasEnded(at.Path, oldest)
	p.write(at.Path, source)
	get(p.RunWith(t.Context(), at.Path, used, Probe{Text: "skip"}))(t)

	// The plugin has let go of the one, and still holds the other.
	r, _ := p.findHandle(at.Path, used, false)
	for handle, want := range map[string]bool{oldest: false, used: true} {
		var held bool
		succeed(t, r.call(t.Context(), "$/lode/release", probeIDParams{TextDocument: r.id(), ID: handle}, &held))
		same(t, held, want)
	}

	for _, end := range []func(){
		func() { p.write(at.Path, source+"-- edited\n") },
		func() { get(p.Refresh(t.Context(), at.Path))(t) },
		func() { get(p.CloseFile(t.Context(), at.Path))(t) },
	} {
		handle := keep()
		end()
		p.hasEnded(at.Path, handle)
	}
}

func TestProbeTool(t *testing.T) {
	p := warmProject(t)
	at := p.proofs()["less"]
	call := func(format string, args ...any) string {
		result := tooltest.Call(t, ProbeTool(p.Server), `{"path":"Demo/Proofs.lean",`+fmt.Sprintf(format, args...)+`}`)
		if !result.IsError {
			same(t, string(result.Structured), result.Content)
		}
		return result.Content
	}
	here := fmt.Sprintf(`"line":%d,"character":%d`, at.Line, at.Character)
	var first shownProbe
	succeed(t, json.Unmarshal([]byte(call(`%s,"text":"apply Nat.lt_succ_of_le"`, here)), &first))
	same(t, first.Goals, []string{"a b : Nat\nh : a ≤ b\nmark : 0 = 0\n⊢ a ≤ b"})

	var all shownCandidates
	succeed(t, json.Unmarshal([]byte(call(`"handle":%q,"candidates":["rfl","exact h","sorry"],"verify":true`, first.Handle)), &all))
	var got []string
	for _, r := range all.Results {
		got = append(got, fmt.Sprint(r.Text, " ", r.Success, r.Sorry, r.Verified))
	}
	same(t, got, []string{"rfl false false false", "exact h true false true", "sorry true true false"})
	same(t, call(`"handle":%q,"release":true`, all.Results[1].Handle), `{"released":true}`)
	mentions(t, call(`"handle":%q,"text":"omega","release":true`, first.Handle), `"success":true`, `"goals":[]`)
	mentions(t, call(`"handle":%q,"text":"omega"`, first.Handle), "lean_probe: the handle has ended")
}

func TestProbeToolRefusesBadCallsBeforeStartingLean(t *testing.T) {
	p := doubleProject(t, Options{})
	p.write("A.lean", "def a := 1")
	p.write(".lake/A.lean", "")
	const here = `"path":"A.lean","line":0,"character":0`
	for arguments, want := range map[string]string{
		`"path":"../../A.lean","handle":"h","text":"x"`:                 "outside the workspace, or does not exist",
		`"path":".lake/A.lean","handle":"h","text":"x"`:                 "path must name",
		`"path":"A.lean","text":"x"`:                                    "line and character, or handle",
		`"path":"A.lean","line":0,"text":"x"`:                           "line and character, or handle",
		`"path":"A.lean","line":1,"character":0,"text":"x"`:             "past the end",
		`"path":"A.lean","handle":"h","text":"x"`:                       "handle has ended",
		here + `,"handle":"h","text":"x"`:                               "handle takes the place",
		`"declaration":"b","text":"x"`:                                  "the project spells out no declaration",
		`"declaration":"a","sorry":1,"text":"x"`:                        "a has no sorry number 1",
		here:                                                            "either text or candidates",
		here + `,"text":"x","candidates":["y"]`:                         "either text or candidates",
		here + `,"text":"x","release":true`:                             "release needs handle",
		here + `,"text":" -- nothing"`:                                  "no tactic or command",
		here + `,"candidates":[]`:                                       "candidates",
		here + `,"candidates":["x",""]`:                                 "candidates[1]",
		here + `,"text":"` + strings.Repeat("x", maxProbeBytes+1) + `"`: "longer than",
	} {
		if got := tooltest.Call(t, ProbeTool(p.Server), "{"+arguments+"}"); !got.IsError || !strings.Contains(got.Content, want) {
			t.Errorf("%.80s: got %q, want an error with %q", arguments, got.Content, want)
		}
	}
	same(t, p.counters().Starts, 0)
}
