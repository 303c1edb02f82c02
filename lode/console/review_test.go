package console_test

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/lode-agent/lode/lode"
	"github.com/lode-agent/lode/provider/scripted"
	"github.com/lode-agent/lode/repo/repotest"
	"github.com/lode-agent/lode/tool/ledger"
)

func TestOnlyWhatIsShownCanBeApproved(t *testing.T) {
	t.Parallel()
	const path = "shop/catalogue/prices/kitchen.txt"
	origin := repotest.Bare(t, map[string]string{path: "10\n"})
	s := serve(t, setup{model: scripted.New(
		scripted.Use("write", object{"path": path, "content": "11\n"}),
		scripted.Use("publish", `{"message": "Raise the price", "Message": "Not what git gets"}`),
		scripted.Use("publish", `{"message": "Raise it more"}`),
	)})
	session := s.create(lode.Spec{Source: origin.Source(), Approve: []string{"publish"}, Message: "Raise"})
	p := s.open(session.ID())
	p.resize(320, 568)
	p.lists(".review .message", "Raise the price")
	p.lists(".review .added", "1+11")
	p.fits()
	want(p, true, `all(".review .scroller")[0].clientHeight > innerHeight * 0.6`)
	p.reach("Tab", "Reason to decline")
	p.write("Too little")
	p.reach("Tab", "Decline")
	p.press("Enter")
	p.lists(".review .message", "Raise it more")

	// While the page cannot tell what the files are, it shows none as current.
	p.click("Changes")
	p.lists(".changes .added", "1+11")
	p.click("Log")
	p.sees(".approval", "Too little")
	s.freeze("GET /sessions/" + session.ID())
	s.write(session, path, "12\n")
	p.click("Changes")
	p.lists(".stale .added", "1+11")
	p.click("Review")
	p.sees(".decision", "may be out of date")
	p.isOff("Approve and publish")
	p.fill("Reason to decline", "Meant for 11")
	s.heal()
	p.asTimePasses(func() { p.sees(".review", "The approval is void.") })
	p.lists(".decision button", "Decline")
	p.click("Review it again")
	p.lists(".review .added", "1+12")
	p.sees(".decision", "for an earlier question")
	p.isOff("Decline")
	p.click("Use it for this one")
	want(p, "false", `control("Decline").ariaDisabled`)

	// The files change again, and the reader is quicker than the page.
	want(p, "false", `control("Approve and publish").ariaDisabled`)
	s.freeze("GET /sessions/" + session.ID() + "/review")
	s.write(session, path, "13\n")
	p.click("Approve and publish")
	p.sees(".refused", "Your approval was not taken")
	equal(t, "the price", "10", strings.TrimSpace(origin.Git(t, "show", "HEAD:"+path)))
	s.heal()
	p.asTimePasses(func() { p.lists(".review .added", "1+13") })
	p.reach("Tab", "Approve and publish")
	p.press("Enter")
	p.sees(".event", "Finished")
	equal(t, "the price", "13", strings.TrimSpace(origin.Git(t, "show", "HEAD:"+path)))

	// The next session is two keys away.
	p.resize(1280, 800)
	p.sees(".task", "Raise")
	p.press("Tab")
	p.press("Enter")
	want(p, "#/"+session.ID(), "document.activeElement.hash")
}

// The ledger is put into the reply, so that the test needs no Lean.
func TestAChangedStatementIsShownOldBesideNew(t *testing.T) {
	t.Parallel()
	changed := ledger.Entry{Name: "Shop.le", File: "Shop.lean", Line: 7, Before: "discount p ≤ p", After: "discount p ≤ p + 1"}
	judged := encode(ledger.Ledger{Changed: []ledger.Entry{changed}, Proved: []ledger.Entry{{Name: "Shop.pos"}}})
	s := serve(t, setup{model: scripted.New(scripted.Use("write", `{"path": "b", "content": ""}`), scripted.Use("publish", `{"message": "Weaken"}`))})
	s.rewrite("/review", func(body string) string {
		return strings.TrimSuffix(strings.TrimSpace(body), "}") + `, "gate": "needs_grant", "ledger": {"summary": "One changed.", ` + judged[1:] + "}"
	})
	p := s.open(s.create(lode.Spec{Source: repotest.Bare(t, map[string]string{"a": ""}).Source(), Approve: []string{"publish"}, Message: "Go"}).ID())
	p.sees(".gate", "The gate refuses this.")
	p.lists(".claims summary", "Statements changed1", "Proved1")
	p.lists(".claim .tags", "Shop.leShop.lean:7")
	p.lists(".beside pre", changed.Before, changed.After)
	want(p, true, `const [before, after] = all(".beside pre").map((e) => e.getBoundingClientRect()); before.y === after.y && before.right < after.x`)
	p.resize(320, 568)
	p.fits()
}

func TestChangesSayAllThatChangedAndKeepTheReadersPlace(t *testing.T) {
	t.Parallel()
	const longPath = "shop/catalogue/prices/kitchen.bin"
	s := serve(t, setup{model: scripted.New()})
	session := s.create(lode.Spec{Source: repotest.Bare(t, map[string]string{"blanks": "\ta\nb c\né\nd e\n", "ends": "a\n", "mode": "a\n"}).Source()})
	dir := s.status(session).Dir
	var numbers strings.Builder
	for i := range 600 {
		fmt.Fprintln(&numbers, i)
	}
	const oddName = "run\n "
	for name, content := range map[string]string{
		"blanks": "  a \nb\u00a0c\ne\u0301\nd f\n", "ends": "a\r\n", "numbers": numbers.String(), oddName: "true\n",
		longPath: "\x00\x01", "wide": strings.Repeat("w", 8<<20),
	} {
		s.write(session, name, content)
	}
	ok(t, os.Chmod(filepath.Join(dir, oddName), 0o700))
	ok(t, os.Chmod(filepath.Join(dir, "mode"), 0o700))
	ok(t, os.Symlink("ends", filepath.Join(dir, "link")))

	p := s.open(session.ID())
	p.resize(390, 720)
	p.click("Changes")
	p.lists(".file summary", "blanks+4−4", "endsonly line ends changed+1−1", "linknewsymbolic link+1", "modeplain file → executable", "numbersnew+600",
		"runU+000A·newexecutable+1", longPath+"newbinary, 2 bytes", "widenewcut short+1")
	p.lists(".file:first-child :is(.added, .removed) > :last-child", "→a", "b·c", "é", "d e", "··a·", "bU+00A0c", "eU+0301", "d f")
	p.sees(".added", "aCR")
	p.fits()
	want(p, true, `all(".tag").every((e) => e.offsetHeight < 25)`)
	p.click("Load more of it")
	p.sees(".cut", "too long for this page")

	p.click("ends")
	p.reach("Tab", "Show more (101 lines)")
	p.press("Enter")
	const place = `[document.activeElement.textContent, String(Math.round(document.activeElement.getBoundingClientRect().y / 4))]`
	want(p, "500+499", "document.activeElement.textContent")
	var before []string
	ok(t, p.eval(&before, place))
	s.write(session, "added", "1\n2\n3\n")
	p.asTimePasses(func() { p.sees(".tally", "9 files changed") })
	want(p, before, place)
	p.lists(".file:not([open]) b", "ends")

	s.refuse("/changes", http.StatusConflict, `{"code": "changes_too_large", "error": "the changes are over 256 MiB"}`)
	p.asTimePasses(func() { p.lists(".changes [role=alert]", "the changes are over 256 MiB") })
	p.lists(".file")
}

func TestAnUndoGoesBackOneRunHoweverOftenItIsSent(t *testing.T) {
	t.Parallel()
	write := func(path string) scripted.Reply { return scripted.Use("write", object{"path": path, "content": "x"}) }
	s := serve(t, setup{model: scripted.New(write("first"), scripted.Say("Done."), write("second"), scripted.Say("Done."))})
	session := s.create(lode.Spec{Source: repotest.Bare(t, map[string]string{"a": ""}).Source()})
	for range 2 {
		_, err := session.Run(t.Context(), "Write")
		ok(t, err)
	}
	p := s.open(session.ID())
	p.click("Changes")
	s.dropReplies("POST")
	p.click("Undo the last run")
	p.sees(".unsent", "is not confirmed")
	s.heal()
	p.lists(".unsent")
	p.lists(".file b", "first")
	p.click("Redo")
	p.lists(".file b", "first", "second")
	p.click("Log")
	p.lists(":is([data-kind=undone], [data-kind=redone]) b", "Undone", "Redone")
}
