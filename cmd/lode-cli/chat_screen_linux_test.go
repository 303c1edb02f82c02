package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/lode-agent/lode/provider/scripted"
)

func TestChatKeepsItsScrollbackOverAResize(t *testing.T) {
	u := newUser(t)
	pieces, heard := u.streamModel()
	w := u.inWindow("chat", "--repo", u.origin.Dir, "Count.")
	<-heard
	var want strings.Builder
	count := func(from, to int) {
		var text strings.Builder
		for n := from; n < to; n++ {
			fmt.Fprintf(&text, "**%d** 漢字 e\u0301 👍\n", n)
			fmt.Fprintf(&want, "%d 漢字 e\u0301 👍\n", n)
		}
		pieces <- text.String()
		w.shows(fmt.Sprintf(`\n%d 漢字.*\n\n. writing`, to-1))
	}
	count(0, 70)
	const typed = "漢字 e\u0301 👨\u200d👩\u200d👧 and words that no narrow row holds"
	w.keys(typed+" 👨\u200d👩\u200d👧", "BSpace", "BSpace")
	w.shows(`row holds` + statusLine)
	w.tmux("resize-window", "-x", "30", "-y", "12")
	w.shows(`\n› 漢字.*\n  .*row holds` + statusLine)
	count(70, 100)
	w.tmux("resize-window", "-x", "90", "-y", "30")
	w.shows(`\n› 漢字.*row holds` + statusLine)
	count(100, 150)
	pieces <- ""
	screen := w.shows(`Enter sends`)
	if !strings.Contains(screen, "› Count.\n\n"+want.String()+"\nEnter sends") {
		t.Errorf("lines were lost or doubled:\n%s", screen)
	}
	w.keys("Enter")
	if got := <-heard; got != typed {
		t.Errorf("the model heard %q", got)
	}

	pieces <- "Yes."
	pieces <- ""
	w.shows(`Yes\.\n\n` + atRest)
	w.keys("See @READ")
	w.shows(`▸ @README.md`)
	w.keys("Tab", "Enter")
	if got := <-heard; !strings.HasPrefix(got, "See @README.md") || !strings.Contains(got, `<file path="README.md">`) {
		t.Errorf("the model heard %q", got)
	}
}

func TestChatShowsEditsUndoesThemAndIsContinued(t *testing.T) {
	u := newUser(t)
	write := func(content string) scripted.Reply {
		return scripted.Use("write", fmt.Sprintf(`{"path": "a.txt", "content": %q}`, content))
	}
	u.origin = u.origin.Clone(t)
	config := u.config(write("one\n"), write("two\n"), scripted.Say("Written."), scripted.Say("Seen."))
	w := u.inWindow("chat", "--config", config, "--in-place", "--approve", "edit", "Write it, as in @README.md")
	w.shows(`\? Create a.txt\?\n  @@ -0,0 \+1 @@\n  \+one\n  always allows all edits`)
	w.keys("always", "Enter")
	w.shows(`(?s)-one\n  └ \+two\nWritten\.\n.*` + atRest)
	for _, step := range [][2]string{
		{"/undo", `a.txt`}, {"/diff", `no unpublished changes`}, {"/redo", `a.txt`}, {"/cost", `tokens .*\ncontext `}, {"/model", `the model is `},
		{"/compact", `context compacted`}, {"/clear", `a fresh conversation`}, {"/diff", `\+two`},
	} {
		w.keys(step[0], "Enter")
		w.shows(`(?s)› ` + step[0] + `\n[^›]*` + step[1] + `[^›]*` + atRest)
	}
	u.must(os.Rename(u.picture(), filepath.Join(u.home, "a b.png")))
	w.keys(`What is 'a b.png'?`, "Enter")
	w.shows(`\[image\] image/png, 4×3.*\n\nSeen`)
	w.keys("C-d")
	w.shows(`exit 0, restored$`)
	u.lode("session", "list").exits(0).prints("TITLE", "Write it, as in @README.md\n")

	u.lode("run", "--continue", "Elsewhere.").exits(1).says("no session to continue")
	p := u.lode("run", "--continue", "Again.")
	p.Dir = u.origin.Dir
	p.exits(0).says("session " + filepath.Base(u.glob("*")[0]))
}
