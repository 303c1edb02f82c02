package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/lode-agent/lode/lode/skill"
)

func (u *user) holds(path, want string) {
	u.Helper()
	if got, _ := os.ReadFile(path); string(got) != want {
		u.Errorf("%s holds %.200q, want %.200q", path, got, want)
	}
}

func TestSkillInstallOverwritesNothingUnasked(t *testing.T) {
	u := newUser(t)
	const file = "/skills/lode-proofs/SKILL.md"
	claude, codex := u.home+"/.claude"+file, u.home+"/.agents"+file
	u.lode("skill", "show").exits(0).prints("---\nname: lode-proofs\n")
	u.lode("skill", "install", "--agent", "codex,other").exits(2).says("claude or codex")
	u.holds(codex, "")

	u.lay(map[string]string{"mine": "mine", ".claude/skills/lode-proofs/notes": ""})
	u.must(os.Symlink(u.home+"/mine", claude))
	u.lode("skill", "install").exits(1).says(claude, "--force").prints("installed " + codex)
	u.holds(claude, "mine")
	u.holds(codex, skill.Text())

	asSaved := "\ufeff" + strings.ReplaceAll(skill.Text(), "\n", "\r\n")
	u.lay(map[string]string{".agents" + file: asSaved})
	u.lode("skill", "install", "--force").exits(0).prints("installed "+claude, "up to date "+codex)
	u.holds(claude, skill.Text())
	u.holds(u.home+"/mine", "mine")

	u.setenv("CLAUDE_CONFIG_DIR=~/config")
	u.lode("skill", "install").exits(2).says("absolute")
	u.setenv("CLAUDE_CONFIG_DIR=" + u.home + "/config")
	u.must(os.Symlink("gone", u.home+"/config"))
	u.must(os.Remove(codex))
	u.must(os.Mkdir(codex, 0o700))
	u.lode("skill", "install", "--force").exits(1).says("link to gone, which does not exist", "a directory has that name")
	u.must(os.Remove(u.home + "/config"))
	u.lode("skill", "install", "--agent", "claude").exits(0)
	u.holds(u.home+"/config"+file, skill.Text())

	project, outside := u.origin.Clone(t).Dir, u.TempDir()
	u.must(os.Symlink(outside, project+"/.agents"))
	u.must(os.Mkdir(project+"/sub", 0o700))
	install := u.lode("skill", "install", "--project", "--force")
	install.Dir = project + "/sub"
	install.exits(1).says(".agents is a link to " + outside)
	u.holds(project+"/.claude"+file, skill.Text())
	if left, _ := filepath.Glob(outside + "/*"); left != nil {
		t.Errorf("a link was followed to %q", left)
	}
}
