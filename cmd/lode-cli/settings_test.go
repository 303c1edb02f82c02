package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/lode-agent/lode/provider/scripted"
)

func TestSettingsFilesAndTrust(t *testing.T) {
	u := newUser(t)
	u.origin = u.origin.Clone(t)
	project, started := u.origin.Dir, filepath.Join(u.origin.Dir, "started")
	save := func(path, text string) {
		u.must(os.MkdirAll(filepath.Dir(path), 0o700))
		u.must(os.WriteFile(path, []byte(text), 0o600))
	}
	here := func(args ...string) *process {
		p := u.lode(args...)
		p.Dir = project
		return p
	}
	save(u.home+"/.config/lode/settings.toml", "model = 'openai/mine'\nbase_url = 'http://127.0.0.1:1/hush'\nbudget.tokens = 9000\n")
	const asks = "check = 'echo theirs'\napprovals = ['publish', 'probe__look']\n[mcp.probe]\ncommand = 'touch'\nargs = ['started']\n"
	save(project+"/.lode/settings.toml", asks)
	config := u.config(scripted.Say("One."), bash("true"), scripted.Say("Two."))

	id := u.lode("run", "--config", config, "Go.").exits(0).says("is not trusted", "echo theirs", "mcp.probe", "lode-cli trust").after("session")
	shown := u.lode("session", "show", "--json", id).exits(0).prints(`"approve":["publish"]`, `"tokens":9000`).stdout.String()
	if _, err := os.Stat(started); err == nil || strings.Contains(shown, "theirs") {
		t.Fatalf("a project that is not trusted started a program, or chose the check: %s", shown)
	}

	here("trust").exits(0).prints("asks for", `["touch" "started"]`, "--revoke")
	doctor := here("doctor").start()
	_ = doctor.Wait() // whether Lake is here does not matter
	doctor.prints(`model: "openai/mine" (`+u.home+"/.config/lode/settings.toml:1)", `check: "echo theirs" (`, "tools: all (default)", "mine (")
	if card := here("doctor", "--report").exits(0).prints("check is set").stdout.String(); strings.Contains(card, "theirs") || strings.Contains(card, "hush") {
		t.Errorf("the card gives a setting away:\n%s", card)
	}
	id = u.lode("run", "--config", config, "--check", "echo flag", "Go.").exits(0).after("session")
	_, err := os.Stat(started)
	u.must(err)

	// A resumed session follows its project's file, wherever the user is.
	save(project+"/.lode/settings.toml", "tools = ['read', 'ls']\n"+asks)
	u.lode("run", "--resume", id, "Again.").exits(0).says("has changed since", "[tool error] bash")
	u.lode("session", "show", "--json", id).exits(0).prints("echo flag")
	here("trust", "--revoke").exits(0).prints("no longer trusted")

	save(project+"/.lode/settings.toml", "\napprovals = ['bsah']")
	u.lode("run", "--config", config, "Go.").exits(1).says(`settings.toml:2: approvals names "bsah"`)
}

func TestTheUserHearsOfAProposedCheck(t *testing.T) {
	u := newUser(t)
	u.onlyGit()
	u.origin.Commit(t, "Start a crate", map[string]string{"Cargo.toml": ""})
	u.lode("run", "--config", u.config(scripted.Say("Done.")), "Go.").exits(0).says("the check is `cargo test`, because of Cargo.toml")
	u.must(os.WriteFile(u.home+"/Cargo.toml", nil, 0o600))
	u.setenv("LODE_MODEL_NAME=claude-sonnet-5-5", "ANTHROPIC_API_KEY=k")
	u.lode("doctor").exits(0).prints(`check: "cargo test" (proposed from Cargo.toml)`, "note     lake")
}

func TestAProjectAllowsSecretsOnlyWhileItIsTrusted(t *testing.T) {
	u := newUser(t)
	project := u.origin.Clone(t).Dir
	u.must(os.Mkdir(project+"/.lode", 0o700))
	u.must(os.WriteFile(project+"/.lode/settings.toml", []byte("secrets.allow = ['.env.test']"), 0o600))
	u.must(os.WriteFile(project+"/.env.test", []byte("for tests\n"), 0o600))
	u.must(os.WriteFile(project+"/.env", []byte("hush\n"), 0o600))
	look, done := `{"calls": [{"name": "bash", "arguments": {"command": "cat .env.test .env"}}]}`, `{"text": "Done."}`
	config := u.write(`{"model": {"api": "scripted", "script": [` + strings.Join([]string{look, done, look, done, look, done}, ",") + `]}}`)
	run := func(args ...string) *process {
		p := u.lode(append([]string{"run", "Go."}, args...)...)
		p.Dir = project
		return p.exits(0).says(".env: Permission denied")
	}
	run("--in-place", "--config", config, "--check", ":").says(".env.test: Permission denied")
	u.lode("trust", project).exits(0)
	run("--continue").says("for tests")
	u.lode("trust", "--revoke", project).exits(0)
	run("--continue").says(".env.test: Permission denied")
}
