package main

import (
	"testing"

	"github.com/lode-agent/lode/provider/scripted"
)

func TestSessionUndoAndRedo(t *testing.T) {
	u := newUser(t)
	id := u.lode("run", "--config", u.config(bash("echo one >a"), scripted.Say("Done.")), "Go.").exits(0).after("session")
	u.lode("session", "undo", id).exits(0).prints("a: removed")
	u.lode("session", "undo", id).exits(1).says("nothing to undo")
	u.lode("session", "redo", "--json", id).exits(0).prints(`"restored":[{"path":"a","kind":"added"}]`)
	u.lode("session", "diff", id).exits(0).prints("+one")
}
