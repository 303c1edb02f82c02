package main

import (
	"encoding/json"
	"testing"

	"github.com/lode-agent/lode/provider/scripted"
)

func TestAlwaysIsOfferedListedAndRevoked(t *testing.T) {
	u := newUser(t)
	run := []string{"run", "--config", u.config(bash("echo one"), bash("echo two"), scripted.Say("Done.")), "--approve", "effect:code", "Go."}
	id := u.lode(run...).exits(1).says("starts with `echo one`", "--answer always", "--answer 'no: REASON'").after("session")
	u.lode("run", "--resume", id, "--answer", "always: echo").exits(0).prints("Done.")
	u.lode("grants", "list", "--session", id[:8]).exits(0).prints("bash: echo", u.origin.Dir)

	var grant struct {
		ID      string
		Created int64
	}
	u.must(json.Unmarshal(u.lode("grants", "list", "--json").exits(0).stdout.Bytes(), &grant))
	u.lode("grants", "revoke", "").exits(1).says("first 4 digits")
	u.lode("grants", "revoke", grant.ID[:6]).exits(0).prints("revoked " + grant.ID)
	u.lode("grants", "revoke", grant.ID).exits(1).says("no such grant")
}

func TestHostsOnlyNarrow(t *testing.T) {
	u := newUser(t)
	u.lode("run", "--repo", ".", "--hosts", "https://a.test", "Go.").exits(2).says("not a host")
	id := u.lode("run", "--config", u.config(scripted.Say("One."), scripted.Say("Two.")), "--hosts", "a.test,*.b.test", "Go.").exits(0).after("session")
	u.lode("run", "--resume", id, "--hosts", "c.test", "Go.").exits(1).says("only be narrowed", "*.b.test")
	u.lode("run", "--resume", id, "--hosts=", "Go.").exits(0)
	u.lode("session", "show", id).exits(0).prints("hosts", "(none)")
}
