package main

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/lode-agent/lode/lode"
	"github.com/lode-agent/lode/policy/sandbox/sandboxtest"
	"github.com/lode-agent/lode/provider/scripted"
)

func TestRunKeepsAnswersApartFromProgress(t *testing.T) {
	u := newUser(t)
	work := bash(`printf '\033[2Jraw'; echo new > new.txt`)
	work.Text = "Working."
	first := u.lode("run", "--config", u.config(work, scripted.Use("nothing", nil), scripted.Say("One."), scripted.Say("Two.\n"))).
		input("secret task").exits(0).
		says("[lode] run_started\nWorking.\n[tool] bash\n[tool result] bash\n", "\x1b[2Jraw", "[tool error] nothing\n", "[lode] run_finished")
	id := first.after("session")
	second := u.lode("run", "--resume", id[:6], "again").exits(0)
	if diff := cmp.Diff([]string{"One.\n", "Two.\n"}, []string{first.stdout.String(), second.stdout.String()}); diff != "" {
		t.Error(diff)
	}
	if strings.Contains(first.stderr.String(), "secret task") || strings.Contains(second.stderr.String(), "Working.") {
		t.Errorf("the task or an earlier run was printed:\n%s%s", &first.stderr, &second.stderr)
	}

	u.lode("session", "list").exits(0).prints(id[:12], "idle", "main")
	u.lode("session", "list", "--json").exits(0).prints(`"id":"` + id)
	u.lode("session", "show", id[:4]).exits(0).prints(first.after("checkout"))
	u.lode("session", "log", id).exits(0).prints("[user]\nsecret task\n", `[tool] bash {"command"`, "[assistant]\nTwo.\n")
	u.lode("session", "diff", id).exits(0).prints("+++ b/new.txt", "+new")
	u.lode("session", "delete", id).exits(0)
	u.lode("session", "show", id).exits(1).says("no such session", "session list")
}

func entries(t *testing.T, lines string) (all []lode.Entry) {
	t.Helper()
	for line := range strings.Lines(lines) {
		var e lode.Entry
		if err := json.Unmarshal([]byte(line), &e); err != nil {
			t.Fatalf("%q: %v", line, err)
		}
		all = append(all, e)
	}
	return all
}

func TestFilesFromWindowsEditorsAreReadAsCleanOnes(t *testing.T) {
	u := newUser(t)
	config := u.write("\ufeff" + strings.ReplaceAll(u.script(scripted.Say("ok")), "\n", "\r\n"))
	for _, task := range []string{" é\nb\n", "\ufeff é\r\nb\r\n", "\xff\xfe \x00\xe9\x00\r\x00\n\x00b\x00\r\x00\n\x00"} {
		log := entries(t, u.lode("run", "--json", "--config", config).input(task).exits(0).stdout.String())
		if got := log[1]; got.Type != lode.EntryUser || got.Text != " é\nb\n" {
			t.Errorf("the task %q became %+v", task, got)
		}
	}
}

func TestAWorkingCloneGivesItsBranchAndDirectory(t *testing.T) {
	u := newUser(t)
	clone := u.origin.Clone(t)
	clone.Git(t, "switch", "-qc", "topic")
	clone.Commit(t, "Add a project", map[string]string{"my app/a.txt": "a\n"})
	u.must(os.WriteFile(filepath.Join(clone.Dir, "README.md"), []byte("draft"), 0o600))
	u.setenv("LODE_MODEL_API=scripted", "LODE_MODEL_NAME=m")
	p := u.lode("run", "--repo", ".", "task")
	p.Dir = filepath.Join(clone.Dir, "my app")
	u.lode("session", "show", p.exits(0).says("uncommitted").after("session")).exits(0).prints("topic", "(my app)")

	u.origin.Git(t, "branch", "-m", "main", "trunk")
	u.lode("session", "show", u.lode("run", "--repo", u.origin.Dir, "task").exits(0).after("session")).exits(0).prints("trunk")
}

func TestThePrintedCommandsAnswerAndWithdrawAQuestion(t *testing.T) {
	u := newUser(t)
	ask := scripted.Use("ask_user", map[string]any{"text": "Which?", "options": []string{"--it's $HOME", "b"}, "freeText": false})
	asked := u.lode("run", "--config", u.config(ask, ask, scripted.Say("Done.")), "task").exits(1).says("question: Which?")
	if n := strings.Count(asked.stderr.String(), "Which?"); n != 1 {
		t.Errorf("the question is printed %d times", n)
	}
	id := asked.after("session")
	u.lode("run", "--resume", id, "task").exits(1).says("--answer", "--withdraw")
	u.lode("run", "--resume", id, "--answer", "c").exits(1).says("must be one of")
	again := u.command("sh", "-c", asked.after("to answer:")).exits(1)
	u.command("sh", "-c", again.after("to withdraw the question:")).exits(0).prints("Done.")
	u.lode("session", "log", id).exits(0).prints("'Which?': --it's $HOME", "cancelled")
	u.lode("run", "--resume", id, "--answer", "b").exits(1).says("no question is pending")
}

func TestASignalAbortsAndThePrintedCommandResumes(t *testing.T) {
	for _, signal := range []syscall.Signal{syscall.SIGINT, syscall.SIGTERM} {
		t.Run(signal.String(), func(t *testing.T) {
			u := newUser(t)
			p := u.lode("run", "--config", u.config(bash("touch began; sleep 60"), scripted.Say("Resumed.")), "task").start()
			u.awaitFile("began", 1)
			u.must(p.Process.Signal(signal))
			u.command("sh", "-c", p.exits(1).says("[lode] aborted").after("to resume:")).exits(0).prints("Resumed.")
		})
	}
}

func TestASignalWhileAServerStartsMakesNoSession(t *testing.T) {
	u := newUser(t)
	u.must(os.MkdirAll(u.home+"/.config/lode", 0o700))
	const mute = "[mcp.mute]\ncommand = 'sh'\nargs = ['-c', 'cat > heard; exit']\nstart_timeout = 300\n"
	u.must(os.WriteFile(u.home+"/.config/lode/settings.toml", []byte(mute), 0o600))
	p := u.lode("run", "--config", u.config(), "task").start()
	u.await("the server", func() bool { _, err := os.Stat(u.home + "/heard"); return err == nil })
	u.must(p.Process.Signal(syscall.SIGINT))
	p.exits(1).says("lode: interrupted before the session began")
	if left := u.glob("*"); len(left) > 0 {
		t.Errorf("left %q", left)
	}
}

func TestASecondSignalExitsEvenIfOutputIsBlocked(t *testing.T) {
	u := newUser(t)
	unread, w, err := os.Pipe()
	u.must(err)
	defer unread.Close()
	p := u.lode("run", "--config", u.config(scripted.Say(strings.Repeat("x", 300_000))), "task")
	p.Stdout = w
	p.start()
	w.Close()
	_, err = unread.Read(make([]byte, 1))
	u.must(err)
	u.must(p.Process.Signal(syscall.SIGINT))
	u.must(p.Process.Signal(syscall.SIGTERM))
	if err := p.Wait(); p.ProcessState.ExitCode() <= 128 {
		t.Errorf("got %v, want the exit code of a signal", err)
	}
}

func TestTwoRunsAtOnceCanBeWatchedFromAThird(t *testing.T) {
	u := newUser(t)
	config := u.config(bash("touch began; until [ -e go ]; do sleep 0.05; done"), scripted.Say("Done."))
	a, b := u.lode("run", "--config", config, "a").start(), u.lode("run", "--config", config, "b").start()
	ids := u.awaitFile("began", 2)
	follower := u.lode("session", "log", "--follow", ids[0]).start()
	u.lode("session", "list").exits(0).prints(ids[0][:12]+"  running", ids[1][:12]+"  running")
	u.lode("session", "log", ids[0]).exits(0).prints("[tool] bash")
	u.lode("run", "--resume", ids[0], "c").exits(1).says("another process", "--follow")
	u.lode("session", "delete", ids[0]).exits(1).says("another process")
	for _, checkout := range u.glob("*/checkout") {
		u.must(os.WriteFile(filepath.Join(checkout, "go"), nil, 0o600))
	}
	for _, p := range []*process{a, b, follower} {
		p.exits(0).prints("Done.")
	}
}

func TestAClosedStdoutLosesNothing(t *testing.T) {
	u := newUser(t)
	r, w, err := os.Pipe()
	u.must(err)
	r.Close()
	defer w.Close()
	p := u.lode("run", "--json", "--config", u.config(bash("true"), scripted.Say("Kept.")), "task")
	p.Stdout = w
	u.lode("session", "log", p.exits(0).after("session")).exits(0).prints("Kept.", "run_finished")
}

func TestTheStepLimitIsNotSuccess(t *testing.T) {
	u := newUser(t)
	u.setenv("LODE_MAX_STEPS=1")
	u.lode("run", "--config", u.config(bash("true"), bash("true")), "task").exits(1).says("[lode] out_of_fuel", "to resume:")
}

func TestATypeErrorIsRepairedWithLakeAndPublished(t *testing.T) {
	sandboxtest.Need(t, "lake")
	u := newUser(t)
	if home, err := os.UserHomeDir(); err == nil {
		u.setenv("ELAN_HOME=" + filepath.Join(home, ".elan"))
	}
	if elan := os.Getenv("ELAN_HOME"); elan != "" {
		u.setenv("ELAN_HOME=" + elan)
	}
	u.origin.Commit(t, "Add a project", map[string]string{
		"lakefile.toml": "name = \"shop\"\ndefaultTargets = [\"Shop\"]\n[[lean_lib]]\nname = \"Shop\"\n",
		"Shop.lean":     "def price : Nat := \"one\"\n",
	})
	const repaired = "def price : Nat := 1"
	check := scripted.Use("check", nil)
	u.lode("run", "--config", u.config(
		check, scripted.Use("write", map[string]string{"path": "Shop.lean", "content": repaired + "\n"}),
		check, scripted.Use("publish", map[string]string{"message": "Repair the price"}),
	), "task").exits(0).says("[tool error] check", "Shop.lean:1", "String", "[tool result] check", "[tool result] publish")
	if got := u.origin.Git(t, "show", "main:Shop.lean"); got != repaired {
		t.Errorf("published %q", got)
	}

	u.setenv("LODE_MODEL_NAME=m", "LODE_MODEL_API_KEY="+key)
	if p := u.lode("doctor").exits(0).prints("Lake version"); strings.Contains(p.stdout.String(), key) {
		t.Error("doctor printed the key")
	}
}
