package main

import (
	"encoding/json"
	"path/filepath"
	"testing"

	"github.com/lode-agent/lode/policy/sandbox/sandboxtest"
	"github.com/lode-agent/lode/repo/repotest"
	"github.com/lode-agent/lode/tool/ledger"
)

func TestVerifyJudgesAnyonesWork(t *testing.T) {
	u := newUser(t)
	sandboxtest.Need(t, "lake")
	u.setenv("LODE_MODEL_NAME=m", "LODE_MODEL_API=nonsense")
	clone := &repotest.Repo{Dir: filepath.Join(u.home, "work")}
	u.origin.Git(t, "clone", u.origin.Dir, clone.Dir)
	clone.Commit(t, "State it", map[string]string{
		"lean/lakefile.toml": "name = \"A\"\ndefaultTargets = [\"A\"]\n[[lean_lib]]\nname = \"A\"\n",
		"lean/A.lean":        "import A.Goal\n", "lean/A/Goal.lean": "theorem goal : 1 + 1 = 2 := sorry\n",
	})

	// A weaker statement, with an untracked lemma.
	u.lay(map[string]string{
		"work/lean/A/Goal.lean": "import A.Help\ntheorem goal : True := help\n", "work/lean/A/Help.lean": "theorem help : True := trivial\n",
	})
	status := clone.Git(t, "status", "--porcelain", "--ignored")
	u.lode("verify", "work/lean/A", "--prove", "goal").exits(1).prints("## Refused", "lean/A/Goal.lean:2: [statement]", "(HEAD)")
	a := u.connect("2026-07-28", clone.Dir+"/lean", "--tools", "lean_verify")
	a.gets("lean_verify", `"prove":["goal"],"change":["go*"]`, `"passed":true`, `"granted":[`)
	if now := clone.Git(t, "status", "--porcelain", "--ignored"); now != status {
		t.Errorf("the repository changed from %q to %q", status, now)
	}

	// An honest commit, below uncommitted work that does not build.
	commit := clone.Commit(t, "Prove it", map[string]string{"lean/A/Goal.lean": "theorem goal : 1 + 1 = 2 := rfl\n"})
	u.lay(map[string]string{"work/lean/A.lean": "nonsense"})
	p := u.lode("verify", "--json", "--base", "HEAD~", "--prove", "goal", commit)
	p.Dir = clone.Dir
	var got ledger.Ledger
	u.must(json.Unmarshal(p.exits(0).stdout.Bytes(), &got))
	if got.Level != ledger.Goals || len(got.Proved) == 0 {
		t.Errorf("got %+v", got)
	}
}

func TestVerifyThatCannotTestIsNoRefusal(t *testing.T) {
	u := newUser(t)
	clone := u.origin.Clone(t)
	u.lode("verify").exits(2).says("not a git repository")
	u.lode("verify", "--prove", "a,,b").exits(2).says("needs names")
	u.lode("verify", "--base", "nope", clone.Dir).exits(2).says(`"nope" names no commit`)
	u.lode("verify", clone.Dir).exits(2).says("lakefile")
}
