package writer_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/lode-agent/lode/lode"
	"github.com/lode-agent/lode/lode/writer"
	"github.com/lode-agent/lode/lunclient/luntest"
	"github.com/lode-agent/lode/provider/scripted"
)

func TestAFalseClaimNeverFinishes(t *testing.T) {
	t.Parallel()
	d := newDesk(t, luntest.New(t, luntest.Options{}), withoutLSP+`"verify": {"check": true}`)
	const lakefile = "name = \"p\"\ndefaultTargets = [\"P\"]\n[[lean_lib]]\nname = \"P\"\n" +
		"[[require]]\nname = \"linen\"\ngit = \"https://github.com/typednotes/linen\"\nrev = \"v1.12.0\"\n"
	// The check passes, in a session that has doctored its own copy of the package.
	const planted = ".lake/packages/linen/.lake/planted.trace"
	feedback := d.play(lode.EventError,
		writes("lakefile.toml", lakefile), runs("lake update && mkdir -p .lake/packages/linen/.lake && touch "+planted),
		writes("P.lean", `def s := include_str "`+planted+`"`), checks(), stops(),
		writes("P.lean", "def n : Nat := true"), stops(),
		writes("P.lean", "axiom cheat : False\nset_option warn.sorry false\ntheorem t : 1 = 2 := sorry"), stops())
	contains(t, feedback[0], "1 of 3", "[builds]", "planted.trace")
	contains(t, feedback[1], "2 of 3", "P.lean:1:")
	contains(t, d.verification().Failures, "P.lean:1: [assumption]", "P.lean:3: [assumption]")
	contains(t, d.status().Error, "failed 3 times")
}

func TestEachRunHasThreeVerifications(t *testing.T) {
	t.Parallel()
	d := newDesk(t, nil, `"verify": {"published": true}`)
	contains(t, d.play(lode.EventError, writes("NOTES", "n")), "2 of 3", "unpublished", "NOTES")
	if v := d.verification(); v.Commit != nil {
		t.Errorf("unpublished files passed for the commit %s", *v.Commit)
	}
	d.restart()
	d.play(lode.EventError)
	d.play(lode.EventFinished, stops(), stops(), publishes())
	want := &writer.Verification{Passed: true, Commit: new(d.origin.Git(t, "rev-parse", "main")), Failures: []string{}}
	if diff := cmp.Diff(want, d.verification()); diff != "" {
		t.Error(diff)
	}
	if d.play(lode.EventQuestion, scripted.Use("ask_user", `{"text": "More?"}`)); d.verification() != nil {
		t.Error("a new run kept the old verdict")
	}
}

func TestCasesCompareValuesExactly(t *testing.T) {
	if testing.Short() {
		t.Skip("-short leaves out a run for each case")
	}
	t.Parallel()
	for _, c := range []struct {
		expected, answer string
		passes           bool
	}{
		{`{"a": [1.50, 1e3], "b": "\u0041"}`, `{"output": {"b": "A", "a": [1.5, 1000]}}`, true},
		{`null`, `{"output": null}`, true},
		{`9007199254740993`, `{"output": 9007199254740992}`, false},
		{`{"a": 1}`, `{"output": {"a": "1"}}`, false},
		{`null`, `{"error": "refused"}`, false},
	} {
		lun := luntest.New(t, luntest.Options{WithoutLean: true})
		lun.Inject(luntest.Fault{Route: luntest.Function, Times: -1, Body: c.answer})
		d := newDesk(t, lun, `"verify": {"cases": [{"function": "f", "output": `+c.expected+`}]}`)
		d.play(map[bool]lode.EventKind{true: lode.EventFinished, false: lode.EventError}[c.passes], stops(), writes("lun.json", oneFunction), publishes())
	}
}

func TestWhatNoModelCanRepairEndsTheRunAtOnce(t *testing.T) {
	t.Parallel()
	lun := luntest.New(t, luntest.Options{WithoutLean: true})
	d := newDesk(t, lun, lent("Trace")+`, "verify": {"cases": [{"function": "f", "output": 1}]}`)
	untested := func(cause string, replies ...scripted.Reply) {
		t.Helper()
		if feedback := d.play(lode.EventError, replies...); feedback != nil {
			t.Errorf("the model was blamed: %q", feedback)
		}
		contains(t, d.status().Error, "could not be verified", cause)
	}
	lun.Inject(luntest.Fault{Route: luntest.Submit, Status: http.StatusUnauthorized})
	untested("401", writes("lun.json", oneFunction), publishes())
	lun.Inject(luntest.Fault{Route: luntest.Function, Drop: true})
	untested("no usable reply")
	d.restart()
	untested("send it again")
}

const oneFunction = `{"functions": [{"name": "f", "module": "P", "function": "f", "signature": "Eff [] Nat"}]}`

func TestAVerifyThatCannotWorkIsRefused(t *testing.T) {
	t.Parallel()
	d, without := newDesk(t, luntest.New(t, luntest.Options{WithoutLean: true}), `"verify": {}`), newDesk(t, nil, `"verify": null`)
	refused := func(err error, want string) {
		t.Helper()
		if !errors.Is(err, lode.ErrInvalid) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	for verify, want := range map[string]string{
		`true`:                           "verify cannot be",
		`{"publish": true}`:              `"publish"`,
		`{"cases": [{"function": "f"}]}`: "expects no output",
		`{"cases": [{"function": "a/b", "output": 1}]}`:                 "not the name",
		`{"cases": [{"graph": "g", "output": 1}]}`:                      "cases[0]: give",
		`{"cases": [{"function": "g", "output": 1}]}, ` + lent("Trace"): "does not list g",
	} {
		_, err := d.create(d.request(`"verify": ` + verify))
		refused(err, want)
	}
	_, err := without.create(without.request(`"verify": {"lun": true}`))
	refused(err, "no lun is configured")
	_, err = d.create(`{"verify": {"check": true}}`)
	refused(err, "source")
	refused(d.session.Refresh(t.Context(), lode.Fields{"verify": []byte("{}")}), "fixed")
}

func ExampleVerifier() {
	ctx := context.Background()
	tests := writer.Verifier("tests", func(context.Context, *lode.Env) ([]string, error) {
		return []string{"TestTotal fails"}, nil // a real one runs go test in the Env's Workspace.Box
	})
	engine, err := lode.Open(ctx, lode.Config{Model: scripted.New(scripted.Say("Done.")), Toolkits: []lode.Toolkit{tests}})
	if err != nil {
		panic(err)
	}
	defer engine.Close()
	session, err := engine.Create(ctx, lode.Spec{})
	if err != nil {
		panic(err)
	}
	result, err := session.Run(ctx, "Make the tests pass.")
	fmt.Println(result.Reason, "after", result.Steps, "claims:", err)
	status, _ := session.Status(ctx)
	fmt.Printf("%s\n", status.Fields["tests"])
	// Output:
	// error after 3 claims: verification failed 3 times, the last with: TestTotal fails
	// {"passed":false,"commit":null,"build":null,"failures":["TestTotal fails"]}
}
