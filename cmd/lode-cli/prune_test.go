package main

import (
	"testing"

	"github.com/lode-agent/lode/provider/scripted"
)

func TestPruneDropsWorkOnlyWhenAsked(t *testing.T) {
	u := newUser(t)
	id := u.lode("run", "--config", u.config(bash("echo one >a"), scripted.Say("Done.")), "Go.").exits(0).after("session")
	u.lode("session", "prune", "--older-than", "30").exits(2).says("such as 30d")
	u.lode("session", "prune", "--drop-unpublished").exits(0).prints("freed  0 B  in all")
	u.setenv("LODE_RETENTION=1ms")
	u.lode("session", "prune", "--dry-run", "--drop-unpublished").exits(0).prints("would free", "would drop changes to a")
	u.lode("session", "prune", "--json").exits(0).prints(`"kept":"it has unpublished work"`)
	u.lode("session", "prune", "--drop-unpublished", id[:8]).exits(0).prints("dropped changes to a")
	u.lode("session", "show", id).exits(0).prints("(pruned", "size")
}
