package main

import (
	"testing"

	"github.com/lode-agent/lode/provider/scripted"
)

func TestVerifyTurnsAnEmptyClaimIntoAFailure(t *testing.T) {
	u := newUser(t)
	config := u.config(bash("touch NOTES"), scripted.Say("Done."))
	u.lode("run", "--config", config, "Go.").exits(0)
	u.lode("run", "--config", config, "--verify", "Go.").exits(1).says("verification failed 3 times", "NOTES")
	u.lode("run", "--resume", "abcd", "--verify", "Go.").exits(2).says("new session")
}
