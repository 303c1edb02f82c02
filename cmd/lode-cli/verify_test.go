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

func TestTheLastLinesSayWhatBecameOfTheWork(t *testing.T) {
	u := newUser(t)
	run := func(config string, flags ...string) *process {
		return u.lode(append([]string{"run", "--config", config, "--check", "test ! -e bad", "Go."}, flags...)...)
	}
	publish, done := scripted.Use("publish", map[string]string{"message": "Work"}), scripted.Say("Done.")
	run(u.config(done)).exits(0).says("this run changed nothing")
	run(u.config(bash("touch NOTES"), done)).exits(0).says("1 file(s) unpublished: NOTES", "[lode] unpublished: NOTES")

	breaks := u.config(bash("touch bad"), publish, done)
	id := run(breaks).exits(1).says("ledger: Refused", "the work is unpublished").after("session")
	u.lode("session", "show", id).exits(0).prints("unpublished")
	run(breaks, "--no-verify", "--protect", "b*").exits(1).says("bad: [protected]")
	run(breaks, "--no-verify").exits(0).says("ledger: Not checked", "[lode] published "+u.origin.Git(t, "rev-parse", "main")+" on main")

	run(breaks, "--no-verify", "--prove", "a").exits(2).says("contradicts")
	run(breaks, "--prove", "a").exits(1).says("Lean theorems")
}
