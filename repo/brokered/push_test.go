package brokered_test

import (
	"errors"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/lode-agent/lode/policy/liaison"
	"github.com/lode-agent/lode/policy/liaison/liaisontest"
	"github.com/lode-agent/lode/repo"
)

func TestPublishCarriesWritesModesAndRemovalsInTheProject(t *testing.T) {
	w := cloned(t, liaisontest.Grant{Provider: "gitlab", Delete: true})
	w.write("new/é x", "<α>\r\n")
	w.write("../README", "outside\n")
	w.remove("b")
	must(t, os.Chmod(w.path("a"), 0o755))
	published, err := w.publish()
	must(t, err)
	equal(t, "commit", published.Commit, w.origin.Git(t, "rev-parse", "main"))
	equal(t, "changes", w.origin.Git(t, "show", "--format=%s", "--summary", "main"),
		"Ours\n\n mode change 100644 => 100755 lean/a\n delete mode 100644 lean/b\n create mode 100644 lean/new/é x")
	equal(t, "content", w.origin.Git(t, "show", "main:lean/new/é x", "main:README"), "<α>\r\nbooks")
}

func TestWriteDoesNotGrantDelete(t *testing.T) {
	w := cloned(t, liaisontest.Grant{})
	w.remove("b")
	_, err := w.publish()
	says(t, err, `"lean/b", and the right to write does not include the right to delete`)
	equal(t, "history", w.history(), "First commit")

	w.grant(liaisontest.Grant{Operations: []string{liaison.Read, liaison.Delete}})
	_, err = w.publish()
	must(t, err)
	equal(t, "history", w.history(), "Ours, First commit")
}

func TestABrokenRuleIsNamedAndNoCommitIsSent(t *testing.T) {
	for want, spoil := range map[string]func(*world){
		`"lean/x" is binary`:          func(w *world) { w.write("x", "\xff") },
		`"lean/x" is a symbolic link`: func(w *world) { must(w.t, os.Symlink("a", w.path("x"))) },
		`"lean/DIR" and "lean/dir"`:   func(w *world) { w.write("DIR/x", "") },
		`"lean/a" changes between`:    func(w *world) { w.remove("a"); w.write("a/x", "") },
		`"lean/dir" changes between`:  func(w *world) { w.remove("dir"); w.write("dir", "") },
		`the name "5%"`:               func(w *world) { w.write("5%", "") },
		`largest file is "lean/x"`:    func(w *world) { w.write("x", strings.Repeat("\n", 600<<10)) }, // too large once escaped
	} {
		t.Run(want, func(t *testing.T) {
			w := cloned(t, liaisontest.Grant{Delete: true})
			spoil(w)
			_, err := w.publish()
			says(t, err, want)
			equal(t, "commits sent", w.count("commit"), 0)
		})
	}
}

func TestAMovedBranchIsMergedFromItsChangedFilesAlone(t *testing.T) {
	w := cloned(t, liaisontest.Grant{})
	w.write("a", "ours\n")
	w.origin.Commit(t, "Before", files{"lean/b": "theirs\n"}, "lean/dir")
	w.Inject(liaisontest.Fault{View: "commit", Before: func() { w.origin.Commit(t, "During", files{"README": "more\n"}) }})
	before := w.count("file")
	published, err := w.publish()
	must(t, err)
	equal(t, "history", w.history(), "Ours, During, Before, First commit")
	equal(t, "merged", published.Merged, true)
	equal(t, "working tree", w.read("a")+w.read("b")+w.read("../README"), "ours\ntheirs\nmore\n")
	equal(t, "files read", w.count("file")-before, 2)

	w.write("b", "ours\n")
	w.origin.Commit(t, "Clash", files{"lean/b": "theirs again\n"})
	_, err = w.publish()
	says(t, err, "moved, and its new commits conflict with your changes in lean/b")
}

func TestACommitThatLandedUnconfirmedIsNeverSentAgain(t *testing.T) {
	lost, unpaid := liaisontest.Fault{LoseReply: true}, liaisontest.Fault{RefuseAfter: "budget_unavailable"}
	other, undo := files{"lean/b": "theirs\n"}, files{"lean/a": "a\n"}
	for name, tt := range map[string]struct {
		provider string
		fault    liaisontest.Fault
		onTop    []files
		reported string // the revision, if the commit can be recognised
	}{
		"lost":                 {"github", lost, nil, "main"},
		"unpaid":               {"gitlab", unpaid, nil, "main"},
		"under one commit":     {"github", unpaid, []files{other}, "main~"},
		"undone by one commit": {"gitlab", lost, []files{undo}, "main~"},
		"under two commits":    {"github", lost, []files{other, {"README": ""}}, "main"},
		"undone deeper down":   {"github", lost, []files{undo, other}, ""},
	} {
		t.Run(name, func(t *testing.T) {
			w := cloned(t, liaisontest.Grant{Provider: tt.provider})
			w.write("a", "ours\n")
			tt.fault.View = "commit"
			w.Inject(tt.fault)
			w.Inject(liaisontest.Fault{View: "branch", Skip: 1, Before: func() {
				for _, change := range tt.onTop {
					w.origin.Commit(t, "Theirs", change)
				}
			}})
			published, err := w.publish()
			equal(t, "commits sent", w.count("commit"), 1)
			equal(t, "history", w.history(), strings.Repeat("Theirs, ", len(tt.onTop))+"Ours, First commit")
			if tt.reported == "" {
				says(t, err, "never landed or were changed again")
				return
			}
			must(t, err)
			equal(t, "commit", published.Commit, w.origin.Git(t, "rev-parse", tt.reported))
			_, err = w.publish()
			equal(t, "nothing is left", errors.Is(err, repo.ErrNothingToPublish), true)
		})
	}
}

func TestACommitThatDidNotLandIsLeftToTheNextPublish(t *testing.T) {
	w := cloned(t, liaisontest.Grant{})
	w.write("a", "first\n")
	_, err := w.publish()
	must(t, err)
	w.write("a", "a\n") // so the head's parent has the very files that are pushed
	w.Inject(liaisontest.Fault{View: "commit", Refuse: "upstream_failed"})
	_, err = w.publish()
	equal(t, "unconfirmed", errors.Is(err, repo.ErrUnconfirmed), true)
	equal(t, "commits sent", w.count("commit"), 2)
	_, err = w.publish()
	must(t, err)
	equal(t, "history", w.history(), "Ours, Ours, First commit")
}

func TestALostReplyIsSettledAfterARestart(t *testing.T) {
	w := cloned(t, liaisontest.Grant{})
	w.write("a", "ours\n")
	w.Inject(liaisontest.Fault{View: "commit", LoseReply: true})
	w.Inject(liaisontest.Fault{View: "branch", Skip: 1, Before: func() { w.Advance(time.Hour) }})
	_, err := w.publish()
	says(t, err, "not confirmed")

	ours := w.origin.Git(t, "rev-parse", "main")
	w.origin.Commit(t, "Theirs", files{"lean/a": "theirs\n"})
	w.grant(liaisontest.Grant{})
	reopened, err := repo.Open(w.config, w.checkout.State())
	must(t, err)
	published, err := reopened.Recover(t.Context())
	if err != nil || published == nil || published.Commit != ours {
		t.Errorf("got %v, %v; want %s", published, err, ours)
	}
	equal(t, "commits sent", w.count("commit"), 1)
}
