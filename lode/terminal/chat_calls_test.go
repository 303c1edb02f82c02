package terminal

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/lode-agent/lode/lode"
	"github.com/lode-agent/lode/provider"
)

func TestCallsAreShownAheadOfTheirEntryAndOnlyOnce(t *testing.T) {
	slow := provider.Call{ID: "1", Name: "bash", Arguments: `{"command": "make"}`}
	quick := provider.Call{ID: "2", Name: "read", Arguments: `{"path": "a.png"}`}
	nested := provider.Call{ID: "1", Name: "ls"} // a sub-agent's ids are its own
	picture := provider.Result{ID: "2", Name: "read", Content: "A picture.", Images: []lode.Image{{MediaType: "image/png", Width: 4, Height: 3, Size: 1500}}}
	results := []provider.Result{{ID: "1", Name: "bash", Content: "built"}, picture, {ID: "3", Name: "nothing", Content: "denied", IsError: true}}
	progress := func(p lode.Progress) lode.Update { return lode.Update{Progress: &p} }
	output := func(text string) lode.Update {
		return progress(lode.Progress{Stage: lode.CallOutput, Call: slow, Output: text})
	}
	const tail = "  ┌ bash make\n  │ 99%\n  │ \\u001b[2J"

	c := newChat(t.Context(), nil, ChatOptions{})
	for i, step := range []struct {
		update        lode.Update
		said, running string
	}{
		{lode.Update{Entry: &lode.Entry{Type: lode.EntryAssistant, Calls: []provider.Call{slow, quick}}}, "● bash make\n● read a.png\n", ""},
		{progress(lode.Progress{Stage: lode.CallStarted, Call: slow}), "", "  ┌ bash make"},
		{output(strings.Repeat("old\n", 5000) + "1%\r"), "", "  ┌ bash make\n  │ old\n  │ 1%"},
		{output("99%\r\n\x1b[2J"), "", tail},
		{progress(lode.Progress{Stage: lode.CallStarted, Call: quick}), "", "  ┌ bash make\n  ┌ read a.png"},
		{progress(lode.Progress{Stage: lode.CallEnded, Call: quick, Result: &picture}), "  ┌ read a.png\n  │ A picture.\n  └ [image] image/png, 4×3, 2 kB\n", tail},
		{progress(lode.Progress{Stage: lode.CallStarted, Call: nested, Task: "t"}), "", "  ┌ bash make\n    ┌ ls"},
		{progress(lode.Progress{Stage: lode.CallEnded, Call: nested, Task: "t", Result: &results[0]}), "", tail},
		{lode.Update{Entry: &lode.Entry{Type: lode.EntryResults, Results: results}}, "  ┌ bash make\n  └ built\n  ┌ nothing\n  └ error: denied\n", ""},
	} {
		c.waiting = nil
		c.update(step.update)
		if diff := cmp.Diff([]string{step.said, step.running}, []string{asLines(c.waiting...), strings.Join(c.running(3), "\n")}); diff != "" {
			t.Errorf("step %d (-want +got):\n%s", i, diff)
		}
	}
}

func TestADiffIsColouredEscapedAndCut(t *testing.T) {
	v := view{palette: true, columns: 40}
	got := v.result("", provider.Result{Content: "Edited.", Diff: "@@ -1 +1,100 @@\n-\x1b[2J\n" + strings.Repeat("+new\n", 100)})
	want := v.paint(faint, "  │ Edited.") + "\n" + v.paint(cyan, "  │ @@ -1 +1,100 @@") + "\n" + v.paint(red, `  │ -\u001b[2J`) + "\n" +
		strings.Repeat(v.paint(green, "  │ +new")+"\n", 21) + v.paint(faint, "  └ … 79 more lines") + "\n"
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestACallIsNamedByWhatItRuns(t *testing.T) {
	if got := title(provider.Call{Name: "bash", Arguments: `{"command": "rm x", "Command": "ls", "todos": []}`}); got != "bash rm x" {
		t.Errorf("the title is %q", got)
	}
}
