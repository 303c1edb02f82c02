package rocq

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/lode-agent/lode/policy/sandbox"
	"github.com/lode-agent/lode/policy/sandbox/sandboxtest"
	"github.com/lode-agent/lode/repo"
	"github.com/lode-agent/lode/tool/internal/tooltest"
)

const proof = `From Demo Require Import Base. (* not. (* a "*)" *) sentence. *)
Lemma both : forall n : nat, n = n /\ two = 2.
Proof.
  (* 𝔸𝔸 *) intros n. split.
  - reflexivity.
  - reflexivity.
Qed.
Check nope.
Check two.
`

func TestGoals(t *testing.T) {
	sandboxtest.Need(t, "coqtop", "coqc")
	dir, _ := filepath.EvalSymlinks(t.TempDir())
	for name, text := range map[string]string{
		"_CoqProject": "# the library\n-Q . \"Demo\"\n-arg \"-w -all\"\nBase.v\n", "Base.v": "Definition two := 2.\n",
		"A.v": proof, "Saved.v": "\ufeff" + strings.ReplaceAll(proof, "\n", "\r\n"),
	} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	ws := &repo.Workspace{Root: dir, Box: sandboxtest.Box(t, dir)}
	if exit, err := ws.Box.Run(t.Context(), sandbox.Command{Args: []string{"coqc", "-Q", ".", "Demo", "Base.v"}}); err != nil || exit.Code != 0 {
		t.Fatalf("coqc: %+v, %v", exit, err)
	}
	n := []string{"n : nat"}
	open := func(goals ...goal) *state { return &state{Success: true, InProof: true, Goals: goals} }
	for name, c := range map[string]struct {
		arguments, says string
		want            *state // nil for an error
	}{
		"before":           {`"A.v","line":3,"character":23`, "1 goal", open(goal{n, `n = n /\ two = 2`})},
		"after":            {`"A.v","line":3,"character":23,"mode":"after"`, "2 goals", open(goal{n, "n = n"}, goal{n, "two = 2"})},
		"columns in units": {`"A.v","line":3,"character":21`, "1 goal", open(goal{nil, `forall n : nat, n = n /\ two = 2`})},
		"BOM and CRLF":     {`"Saved.v","line":5,"character":4`, "1 goal", open(goal{n, "two = 2"})},
		"text closes it":   {`"A.v","line":4,"character":0,"text":"2: { reflexivity. } auto."`, "No more goals", open()},
		"admitted":         {`"A.v","line":4,"character":0,"text":"all: admit."`, "gave up", open()},
		"text fails":       {`"A.v","line":4,"character":0,"text":"exact foo. auto. auto."`, "foo was not found", &state{InProof: true}},
		"no proof":         {`"A.v","line":7,"character":0`, "No proof", &state{Success: true}},
		"file fails":       {`"A.v","line":8,"character":0`, "at line 7", nil},
		"unfinished text":  {`"A.v","line":4,"character":0,"text":"auto"`, "period", nil},
		"past the end":     {`"A.v","line":2,"character":7`, "past the end", nil},
		"outside":          {`"../A.v","line":0,"character":0`, "in the workspace", nil},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			result := tooltest.Call(t, Goals(ws), `{"path":`+c.arguments+`}`)
			if !strings.Contains(result.Content, c.says) || result.IsError != (c.want == nil) {
				t.Fatalf("got %+v, want it to say %q", result.Content, c.says)
			}
			var got *state
			_ = json.Unmarshal(result.Structured, &got) // an error has none
			if diff := cmp.Diff(c.want, got, cmpopts.EquateEmpty(), cmpopts.IgnoreFields(state{}, "Summary", "Messages")); diff != "" {
				t.Error(diff)
			}
		})
	}
}

func TestSplit(t *testing.T) {
	want := []string{`Notation "[ x ; .. ; y ]" := (cons x .. (cons y nil) ..).`, `idtac "a. ""b"". ".`, "Check Nat.add.", "--", "[g]: {", "auto...", "}"}
	sentences, rest := split(strings.Join(want, " ") + " (* open")
	var got []string
	for _, s := range sentences {
		got = append(got, s.text)
	}
	if diff := cmp.Diff(want, got); diff != "" || rest != "(* open" {
		t.Errorf("rest %q\n%s", rest, diff)
	}
}
