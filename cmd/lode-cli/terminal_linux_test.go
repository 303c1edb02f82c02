package main

import (
	"strings"
	"testing"

	"github.com/lode-agent/lode/policy/sandbox/sandboxtest"
	"github.com/lode-agent/lode/provider/scripted"
)

func TestATerminalGetsAHintAndNoControlCharacters(t *testing.T) {
	sandboxtest.Need(t, "script") // util-linux's, which runs a command on a terminal
	u := newUser(t)
	config := u.config(bash(`printf '\033[2J'`), scripted.Say("\x1b]0;title\a"))
	p := u.command("script", "-qec", `"$LODE" run --config "$CONFIG"`, "/dev/null").input("task\n\x04")
	p.Env = append(p.Env, "LODE="+u.program, "CONFIG="+config)
	p.exits(0).prints("Ctrl-D", `\u001b[2J`, `\u001b]0;title\u0007`)
	if strings.Contains(p.stdout.String(), "\x1b") {
		t.Errorf("an escape reached the terminal: %q", &p.stdout)
	}
}
