package live

import (
	"context"
	"testing"
)

func TestTheVerdictAfterAnEditHasEveryMessage(t *testing.T) {
	p := warmProject(t)
	const start = "theorem first : 1 = 1 := by\n  rfl\n"
	path := p.write(scratch, start)
	get(p.RunAt(t.Context(), spot(path, 1, 2), Probe{Text: "rfl"}))(t) // which builds the library
	for text, want := range map[string]Counts{
		"theorem late : 1 = 2 := by\n  sleep 200\n  decide\n":             {Errors: 1},
		"#check 1\ndef unused (x : Nat) := 1\nexample : 1 = 1 := sorry\n": {Warnings: 2, Information: 1, Sorries: 1},
		"theorem fine : 2 = 2 := by simp\n":                               {},
		"def (":                                                           {Errors: 2},
	} {
		p.write(path, start+text)
		same(t, get(p.Sync(t.Context(), path))(t).Counts, want)
		// Lean's own word, which would hide a wrong count, is not needed.
		get(withRevision(t.Context(), p.Server, target{At: At{Path: path}}, func(ctx context.Context, r *revision) (struct{}, error) {
			return struct{}{}, r.awaitDueMessages(ctx)
		}))(t)
	}
}
