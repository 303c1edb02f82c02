package main

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/lode-agent/lode/cmd/internal/nosandbox"
	"github.com/lode-agent/lode/provider/scripted"
)

func TestWithNoSandboxOnlyChatRunsCodeAndAsksFirst(t *testing.T) {
	u := newUser(t)
	u.setenv(nosandbox.Enter(t)...)
	const advice = "LODE_SANDBOX=none"
	config := u.config(bash("touch ran"), scripted.Use("check", nil))
	project := t.TempDir()
	u.must(os.WriteFile(filepath.Join(project, "lakefile.toml"), nil, 0o600))
	u.lode("run", "--config", config, "Go.").exits(1).says(advice)
	u.lode("mcp", "--root", project).exits(1).says(advice)
	u.lode("lean", "sync", filepath.Join(project, "Main.lean")).exits(1).says(advice)
	u.lode("verify", project).exits(2).says(advice)

	w := u.inWindow("chat", "--config", config, "--check", "touch ran", "Go.")
	w.shows(`(?s)NO SANDBOX.*Run bash.*\n\nAnswer yes or no`)
	w.keys("C-d")
	id := regexp.MustCompile(`--resume (\w+)`).FindStringSubmatch(w.shows(`exit 0, restored`))[1]
	u.lode("session", "list").exits(0).prints(id[:12], "waiting")
	u.lode("run", "--resume", id, "--answer", "yes").exits(1).says(advice)

	w = u.inWindow("chat", "--resume", id)
	w.shows(`(?s)NO SANDBOX.*Answer yes or no`)
	w.keys("n", "Enter")
	w.shows(`(?s)Run check.*Answer yes or no`)
	if ran := u.glob("*/checkout/ran"); ran != nil {
		t.Errorf("code ran unasked, and made %q", ran)
	}
	w.keys("y", "Enter")
	u.awaitFile("ran", 1)
	w.shows(atRest)
}

func TestWithNoSandboxFilesAloneMakeGitRunNothing(t *testing.T) {
	u := newUser(t)
	u.setenv(nosandbox.Enter(t)...)
	marker := filepath.Join(u.home, "ran")
	touch := "touch " + marker
	drivers := "[filter \"x\"]\nclean = " + touch + "\nsmudge = " + touch + "\n[diff \"x\"]\ntextconv = " + touch + "\n"
	monitor := "[core]\nrepositoryformatversion = 0\nbare = false\nworktree = .\nfsmonitor = " + touch + "\n"
	u.must(os.WriteFile(filepath.Join(u.home, ".gitconfig"), []byte(drivers), 0o600)) // the user's own, which attributes could name

	write := func(path, content string) scripted.Reply {
		return scripted.Use("write", map[string]string{"path": path, "content": content})
	}
	w := u.inWindow("chat", "--config", u.config(
		write(".git/config", monitor+drivers),
		scripted.Use("edit", map[string]string{"path": ".git/config", "old": "[core]", "new": drivers + monitor}),
		write(".git/hooks/pre-commit", touch),
		write(".gitattributes", "* filter=x diff=x\n"),
		write("README.md", "changed\n"),
		// A directory that git would take for a repository.
		write("sub/HEAD", "ref: refs/heads/main\n"), write("sub/objects/a", ""), write("sub/refs/a", ""), write("sub/config", monitor),
		scripted.Use("ls", `{"path": "sub"}`),
		scripted.Use("grep", `{"pattern": "a", "path": "sub"}`),
		scripted.Say("Written."),
		scripted.Use("publish", `{"message": "m"}`), // refused for the filter
		write(".gitattributes", "* diff=x\n"),
		scripted.Use("publish", `{"message": "m"}`),
		scripted.Say("Over."),
	), "Go.")
	w.shows(`(?s)Written\..*` + atRest)
	w.keys("/diff", "Enter")
	w.shows(`\+changed`)
	w.keys("Publish.", "Enter")
	screen := w.shows(`(?s)Over\..*` + atRest)
	if !strings.Contains(screen, "Published") {
		t.Errorf("nothing was published:\n%s", screen)
	}
	if _, err := os.Stat(marker); err == nil {
		t.Errorf("code ran unasked:\n%s", screen)
	}
}
