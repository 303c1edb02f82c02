package main

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/lode-agent/lode/policy/sandbox/sandboxtest"
)

// The model is judged as a stranger's new project would be: nothing in it may rest on a sorry or an axiom.
func TestThePermissionRulesAreProved(t *testing.T) {
	u := newUser(t)
	sandboxtest.Need(t, "lake")
	clone := u.origin.Clone(t)
	u.must(os.CopyFS(filepath.Join(clone.Dir, "model"), os.DirFS("../../policy/model")))
	args := []string{"verify", clone.Dir}
	for _, theorem := range []string{
		"no_widening", "limits_hold", "narrowing_holds", "revoking_holds", "operator_holds",
		"permitted_runs", "spent_runs_nothing", "restart_voids", "stale_runs_nothing",
	} {
		args = append(args, "--prove", "Policy.Engine."+theorem)
	}
	u.lode(args...).exits(0).prints("## Passed")
}
