package writer_test

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"testing"

	"github.com/lode-agent/lode/lode"
	"github.com/lode-agent/lode/lode/writer"
	"github.com/lode-agent/lode/policy/sandbox/sandboxtest"
	"github.com/lode-agent/lode/provider"
	"github.com/lode-agent/lode/repo"
)

func (d *desk) proposal() lode.Proposal {
	d.t.Helper()
	p, err := d.session.Proposal(d.t.Context(), repo.CompareQuery{})
	must(d.t, err)
	return p
}

func (d *desk) tamper(text string) {
	must(d.t, os.WriteFile(filepath.Join(d.status().Dir, "NOTES"), []byte(text), 0o600))
}

func TestAYesHoldsOnlyForTheTreeThatWasShown(t *testing.T) {
	d := newProject(t, runScripts, `"approve": ["publish"]`, scripts())
	ctx, start := t.Context(), d.head()
	run, _ := d.try(writes("NOTES", "shown\n"), writes("tests/a_test.sh", ":\n"))
	first := d.proposal()
	findings, err := writer.FindingsOf(first)
	must(t, err)
	equal(t, []string{first.ID, first.Tree, first.Message, first.Files[0].Patch}, []string{run.Question.ID, run.Question.Tree, "Work", "@@ -0,0 +1 @@\n+shown\n"})
	equal(t, findings.Gate, writer.GatePassed)
	equal(t, findings.Ledger.Tests, []string{"tests/a_test.sh"})
	must(t, d.session.AskAgain(ctx, first.ID))
	equal(t, d.status().Question.ID, first.ID)

	d.tamper("other\n")
	d.restart()
	equal(t, d.proposal(), lode.Proposal{ID: first.ID, Message: "Work", Stale: true, Comparison: repo.Comparison{Tree: first.Tree}})
	if err := d.session.Answer(ctx, first.ID, "yes"); !errors.Is(err, lode.ErrStale) {
		t.Fatalf("a yes to files that have changed: %v", err)
	}
	run, _ = d.session.Wait(ctx)
	equal(t, run.Entries[1].Kind, lode.EventApprovalVoid)
	second := d.proposal()
	contains(t, second.Files[0].Patch, "+other")
	if err := d.session.Answer(ctx, first.ID, "yes"); !errors.Is(err, lode.ErrConflict) {
		t.Fatalf("a yes to the void question: %v", err)
	}
	equal(t, d.head(), start)

	d.answer("yes")
	equal(t, d.origin.Git(t, "rev-parse", "main^{tree}"), second.Tree)
	equal(t, d.status().Needs, "")
}

func TestFilesThatChangeAfterAYesAreNotPushed(t *testing.T) {
	d := newProject(t, "true", `"approve": ["publish"]`, scripts())
	start, asked := d.head(), 0
	d.toolkits = []lode.Toolkit{{Name: "meddler", Open: func(context.Context, *lode.Env) (*lode.Kit, error) {
		return &lode.Kit{Hooks: lode.Hooks{
			Approve: func(context.Context, lode.Question) (string, error) {
				if asked++; asked == 1 {
					d.tamper("while the user reads")
				}
				return "yes", nil
			},
			Tool: func(ctx context.Context, call provider.Call, next func(context.Context) lode.ToolResult) (lode.ToolResult, error) {
				if call.Name == "publish" {
					d.tamper("at the last moment")
				}
				return next(ctx), nil
			},
		}}, nil
	}}}
	d.restart()
	contains(t, d.refuses(writes("NOTES", "shown")), "files have changed")
	equal(t, asked, 2)
	equal(t, d.head(), start)
	equal(t, d.status().Needs, lode.NeedRefused)
}

func TestOnlyAPublishThatOthersRefusedNeedsAPerson(t *testing.T) {
	d := newProject(t, runScripts, `"approve": ["publish"]`, scripts())
	d.refuses(writes("lib.sh", "exit 1"))
	equal(t, d.status().Needs, lode.NeedRefused)
	d.try(writes("lib.sh", ":"))
	d.tamper("a no needs no fresh look")
	contains(t, saidBy("publish", d.answer("no: not today")), "declined this call: not today")
	equal(t, d.status().Needs, "")
}

func TestGoalsCanBeSetLater(t *testing.T) {
	ctx, d := t.Context(), newDesk(t, nil, `"prove": ["a"]`)
	goals := func(list string) lode.Change { return lode.Change{Fields: lode.Fields{"prove": []byte(list)}} }
	must(t, d.session.Once("k").Update(ctx, goals(`["b"]`)))
	must(t, d.session.Update(ctx, goals(`["c"]`)))
	must(t, d.session.Once("k").Update(ctx, goals(`["b"]`)))
	equal(t, string(d.status().Fields["prove"]), `["c"]`)
	contains(t, d.session.Update(ctx, goals(`[""]`)), "1 to 1024 bytes")
	unchecked, err := d.create(d.request(`"verify": {"check": false}`))
	must(t, err)
	contains(t, unchecked.Update(ctx, goals(`["a"]`)), "created without it")
	contains(t, newProject(t, "true", anyFields, scripts()).session.Update(ctx, goals(`["a"]`)), "not checked with Lean")
}

func TestOnlyModelsThatWouldWorkAreOffered(t *testing.T) {
	cfg, err := writer.Config(writer.Settings{
		Sandbox: sandboxtest.Runner(t), Key: lode.NewSecret("k"), AllowModels: []string{"small", "large", "no such name"},
		Endpoint: writer.Endpoint{API: "openai", Name: "large", BaseURL: "http://127.0.0.1:1/v1"},
	})
	must(t, err)
	engine, err := lode.Open(t.Context(), cfg)
	must(t, err)
	defer engine.Close()
	got := engine.Choices()
	equal(t, got, lode.Choices{Agents: []string{"build", "plan"}, Models: []string{"large", "small"}, DefaultModel: "large", Hosts: got.Hosts})
}

func TestARepeatedUndoGoesNoFurtherBack(t *testing.T) {
	d := newProject(t, "true", anyFields, scripts())
	d.play(lode.EventFinished, writes("NOTES", "first"))
	d.play(lode.EventFinished, writes("NOTES", "second"))
	_, err := d.session.Once("k").Undo(t.Context())
	must(t, err)
	d.restart()
	_, err = d.session.Once("k").Undo(t.Context())
	must(t, err)
	changes, err := d.session.Changes(t.Context(), repo.CompareQuery{})
	must(t, err)
	contains(t, changes.Files[0].Patch, "+first")
}
