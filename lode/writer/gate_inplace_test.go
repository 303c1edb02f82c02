package writer_test

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/lode-agent/lode/lode"
	"github.com/lode-agent/lode/policy/sandbox/sandboxtest"
	"github.com/lode-agent/lode/provider/scripted"
	"github.com/lode-agent/lode/repo"
	"github.com/lode-agent/lode/repo/repotest"
	"github.com/lode-agent/lode/tool/ledger"
)

func TestInPlaceWorkIsJudgedWhenTheModelStops(t *testing.T) {
	u := newTree(t, runScripts, scripts())
	u.save("lib.sh", "true # the user's\n")
	u.start(".", "")
	head := u.git("rev-parse", "HEAD")

	feedback := u.play(lode.EventFinished, writes("new.sh", "false\n"), stops(), writes("new.sh", "true\n"), runs("echo true >>tests/a_test.sh"))
	contains(t, feedback, "Verification failed (1 of 3)", "[builds]")
	contains(t, u.system, "Call publish only if the user asks")
	equal(t, u.desk.ledger().Tests, []string{"tests/a_test.sh"})
	equal(t, u.git("rev-parse", "HEAD"), head)

	contains(t, u.play(lode.EventError, writes("new.sh", "false\n")), "(2 of 3)")
	equal(t, u.desk.ledger().Violations[0].Rule, ledger.RuleBuilds)
	equal(t, u.play(lode.EventFinished), nil) // a question is answered all the same
	contains(t, u.call("publish", "message", "Broken"), "refused", "[builds]")
	equal(t, u.git("rev-parse", "HEAD"), head)

	// What the user has broken, and not committed, is not held against a session.
	u.start(".", `"protect": ["lib.sh"]`)
	equal(t, u.play(lode.EventFinished, writes("NOTES", "n")), nil)
	contains(t, u.desk.ledger().Notes, "also failed before")
	contains(t, u.play(lode.EventError, runs("echo >>lib.sh")), "is protected")
}

func TestInPlaceWhatTheUserSavesWhileACopyIsCheckedStaysTheirs(t *testing.T) {
	// The check waits for the user, through the home directory that it shares with the session's commands.
	u := newTree(t, "if [ -p ~/fifo ]; then cat ~/fifo; rm ~/fifo; fi", map[string]string{"a": "a\n"})
	u.start(".", "")
	fifo := filepath.Join(u.settings.Dir, "sessions", u.session.ID(), "scratch", "fifo")
	saveDuringTheCheck := func(content string, replies ...scripted.Reply) {
		u.sh("mkfifo ~/fifo")
		go func() {
			if check, err := os.OpenFile(fifo, os.O_WRONLY, 0); err == nil {
				u.save("a", content)
				check.Close()
			}
		}()
		u.play(lode.EventFinished, replies...)
		_, err := u.session.Undo(t.Context())
		must(t, err)
		equal(t, u.has("a"), content)
	}
	saveDuringTheCheck("at the finish", writes("b", "b\n"))
	saveDuringTheCheck("at a commit", writes("c", "c\n"), scripted.Use("publish", map[string]string{"message": "C"}))
}

func TestInPlaceACommitHasOnlyTheSessionsChanges(t *testing.T) {
	const lines = "1\n2\n3\n4\n5\n6\n7\n8\n9\n"
	u := newTree(t, "true", map[string]string{"both": lines, "staged": lines, "gone": "g\n", "theirs": "t\n", ".gitattributes": "*.bin filter=big\n*.txt text\n"})
	ran := filepath.Join(t.TempDir(), "ran")
	for _, hook := range []string{"pre-commit", "post-commit", "reference-transaction", "post-index-change"} {
		u.save("hooks/"+hook, "#!/bin/sh\ntouch "+ran+"\n")
		must(t, os.Chmod(filepath.Join(u.Dir, "hooks", hook), 0o755))
	}
	u.save("both", "user"+lines, "staged", "user"+lines, "theirs", "user\n", "draft", "user\n")
	u.git("add", "staged", "theirs")
	for name, value := range map[string]string{"user.name": "Ada", "user.email": "ada@example.com", "core.hooksPath": "hooks", "filter.big.clean": "touch " + ran} {
		u.git("config", name, value)
	}
	u.start(".", "")
	u.sh(`sed -i s/9/nine/ both staged; rm gone; echo more >>draft; printf 'a\r\n' >'é "odd".txt'; echo b >a.bin`)
	u.save("later", "user\n")

	contains(t, u.call("publish", "message", "Spell nine"), "4 file(s): 1 added, 2 modified, 1 deleted", "nothing was pushed",
		"stay uncommitted: both, staged.", "themselves: draft.", "commit these: a.bin.", "did not run: pre-commit, post-commit.")
	if _, err := os.Stat(ran); err == nil {
		t.Error("a hook or a filter ran")
	}
	u.git("config", "--unset", "core.hooksPath")
	spelled := strings.Replace(lines, "9", "nine", 1)
	equal(t, u.git("log", "-1", "--format=%an %s"), "Ada Spell nine")
	equal(t, u.git("show", "HEAD:both", "HEAD:staged", ":both", ":staged", `HEAD:é "odd".txt`), spelled+spelled+spelled+"user"+spelled+"a")
	equal(t, u.git("status", "--short"), " M both\nM  staged\nM  theirs\n?? a.bin\n?? draft\n?? hooks/\n?? later")
	equal(t, u.origin.Git(t, "rev-list", "--count", "main"), "1")

	// The same line again, and a change that is taken back.
	u.restart()
	u.sh(`sed -i s/nine/NINE/ both; echo g >gone; rm a.bin`)
	contains(t, u.call("publish", "message", "Shout"), "2 file(s): 1 added, 1 modified")
	equal(t, u.git("show", "HEAD:both")+"\n", strings.Replace(lines, "9", "NINE", 1))
	contains(t, u.call("publish", "message", "Again"), "nothing to publish")

	// The user rewrites the session's line, and only then commits that.
	u.sh("echo model >mixed")
	u.save("mixed", "user\n")
	contains(t, u.call("publish", "message", "Mixed"), "nothing to publish", "themselves: draft, mixed.")
	u.git("commit", "--quiet", "--message", "Staged")
	u.git("add", "mixed")
	u.git("commit", "--quiet", "--message", "Mixed")
	u.sh("echo again >mixed")
	contains(t, u.call("publish", "message", "Mixed"), "1 file(s): 0 added, 1 modified")

	u.save(".git/MERGE_HEAD", u.git("rev-parse", "HEAD"))
	u.sh("echo x >x")
	contains(t, u.call("publish", "message", "X"), "a merge is in progress")
}

func TestInPlaceTwoSessionsShareATreeWithNoCommit(t *testing.T) {
	u := newTree(t, "true", map[string]string{"a": "a\n"})
	u.Repo = &repotest.Repo{Dir: t.TempDir()}
	u.git("init", "--quiet", "--initial-branch=trunk")
	u.start(".", "")
	u.sh("echo 1 >first")
	first := u.session
	u.start(".", "")
	u.sh("echo 2 >second")
	contains(t, u.call("publish", "message", "Second"), "on trunk (1 file(s)")
	equal(t, u.git("status", "--short"), "?? first")

	// The user commits the other's work, which then goes on at the same line.
	u.git("add", "first")
	u.git("commit", "--quiet", "--message", "First")
	u.session = first
	u.sh("echo one >first")
	contains(t, u.call("publish", "message", "Spell"), "1 modified")
	equal(t, u.git("status", "--short"), "")
}

func TestInPlaceGoalsAreJudgedAgainstTheUsersFiles(t *testing.T) {
	sandboxtest.Need(t, "lake")
	u := newTree(t, "", map[string]string{
		"lean/lakefile.toml": "name = \"p\"\ndefaultTargets = [\"P\"]\n[[lean_lib]]\nname = \"P\"\n", ".gitignore": ".lake\n.env\n", "lean/P.lean": double,
	})
	u.save("lean/P.lean", double+openEven, ".env", "hunter2\n")
	u.start("lean", withoutLSP+`"prove": ["even"]`)
	feedback := u.play(lode.EventFinished, source(double+"theorem even : True := trivial\n"), stops(), source(double+even))
	contains(t, feedback, "even", "[statement]")
	equal(t, names(u.desk.ledger().Proved), []string{"even"})

	u.start("lean", "")
	contains(t, u.play(lode.EventFinished, runs("echo 'def n : Nat := true' >>P.lean"), stops(), runs("sed -i s/true/1/ P.lean")), "lean/P.lean:3: [builds]")
	u.save("lean/Peek.lean", "#eval IO.FS.readFile \"../.env\"\n#eval IO.FS.writeFile \"../.git/x\" \"\"\n")
	peek := func() string { return u.call("lsp", "operation", "diagnostics", "path", "Peek.lean") }
	contains(t, peek(), "ermission denied", "ead-only file system")
	u.save(".env", "hunter2, saved anew\n", "lean/Peek.lean", "#eval IO.FS.readFile \"./../.env\"\n")
	contains(t, peek(), "ermission denied")
}

func TestInPlaceAYesHoldsForTheFilesThatWereShown(t *testing.T) {
	u := newTree(t, "true", map[string]string{"a": "a\n"})
	var err error
	u.session, err = u.engine.Create(t.Context(), lode.Spec{Dir: u.Dir, Approve: []string{"publish"}})
	must(t, err)
	u.try(writes("b", "b\n"))
	proposal, err := u.session.Proposal(t.Context(), repo.CompareQuery{})
	must(t, err)
	equal(t, len(proposal.Files), 1)

	u.save("a", "user\n")
	if err := u.session.Answer(t.Context(), proposal.ID, "yes"); !errors.Is(err, lode.ErrStale) {
		t.Fatalf("got %v", err)
	}
	_, _ = u.session.Wait(t.Context()) // it asks again
	u.answer("yes")
	equal(t, u.git("status", "--short"), " M a")
}
