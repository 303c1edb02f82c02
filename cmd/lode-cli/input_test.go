package main

import (
	"os"
	"strings"
	"testing"

	"github.com/lode-agent/lode/lode"
	"github.com/lode-agent/lode/provider/scripted"
)

func TestBadFlagsExitWith2(t *testing.T) {
	u := newUser(t)
	for _, line := range []string{
		"", "fly", "session", "session show", "session show xyz", "run", "run --fly", "run --repo", "run --repo=",
		"run --repo --json", "run --repo a --repo b", "run --repo a --config a", "run --config a --branch b",
		"run --repo a --branch a..b", "run --repo a --path ../b", "run --repo a --agent b", "run --resume ../a",
		"run --repo a --answer b", "run --resume abcd --answer b task", "run --repo a two tasks",
	} {
		if p := u.lode(strings.Fields(line)...).input("task").exits(2).says("lode: ", "Usage:"); p.stdout.Len() > 0 {
			t.Errorf("%q wrote on stdout: %s", line, &p.stdout)
		}
	}
}

// refused checks for one line that has every part, and for no session.
func (p *process) refused(code int, parts ...string) {
	p.u.Helper()
	p.exits(code).says(parts...)
	if text := p.stderr.String(); strings.Count(text, "\n") != 1 || !strings.HasPrefix(text, "lode: ") || p.stdout.Len() > 0 {
		p.u.Errorf("%q wrote other than one line: %s%s", p.Args[1:], &p.stdout, text)
	}
	if left := p.u.glob("*"); len(left) > 0 {
		p.u.Errorf("%q left %q", p.Args[1:], left)
	}
}

func TestABadTaskMakesNothing(t *testing.T) {
	u := newUser(t)
	for task, cause := range map[string]string{
		"\n": "blank", "\ufeff\r\n": "blank", "caf\xe9": "UTF-8", "\ufeffcaf\xe9": "UTF-8",
		strings.Repeat("x", lode.MaxMessageBytes+1): "limit",
	} {
		u.lode("run", "--config", u.config()).input(task).refused(2, cause)
	}
	if _, err := os.Stat(u.state); err == nil {
		t.Error("the state directory was made")
	}
}

func TestABadConfigIsNamed(t *testing.T) {
	u := newUser(t)
	with := func(member string) string { return strings.Replace(u.script(), "{", "{"+member+",", 1) }
	for config, cause := range map[string]string{
		"{\n,}": "line 2", "[]": "object", "{}": "source", with(`"message":"hi"`): "message",
		with(`"execution":{}`): "execution", with(`"tools":["fly"]`): "fly", with(`"agent":3`): "agent",
	} {
		path := u.write(config)
		u.lode("run", "--config", path, "task").refused(1, path, cause)
	}
	u.lode("run", "--config", "absent.json", "task").refused(1, "absent.json", "no such file")
}

func TestBadSettingsAndRepositoriesGetOneLine(t *testing.T) {
	u := newUser(t)
	run := func(repo string, flags ...string) *process {
		return u.lode(append([]string{"run", "task", "--repo", repo}, flags...)...)
	}
	run(u.origin.Dir).refused(1, "--model", "LODE_MODEL_NAME")
	u.setenv("LODE_MODEL_NAME=m")
	run(u.origin.Dir).refused(1, "no model credentials", "LODE_MODEL_API_KEY")

	u.setenv("LODE_MODEL_API=scripted")
	run(u.origin.Dir, "--branch", "absent").refused(1, "no such branch", "absent")
	run("absent").refused(1, "check the path")
	empty := t.TempDir()
	u.origin.Git(t, "init", "-q", "--bare", empty)
	run(empty).refused(1, "no commits")
	u.lode("run", "--resume", strings.Repeat("0", idLength), "task").refused(1, "no such session")
}

func TestOnlyALeanProjectNeedsLake(t *testing.T) {
	u := newUser(t)
	u.onlyGit()
	u.lode("session", "delete", u.lode("run", "--config", u.config(), "task").exits(0).after("session")).exits(0)
	u.origin.Commit(t, "Add a lakefile", map[string]string{"lakefile.toml": ""})
	u.lode("run", "--config", u.config(), "task").refused(1, "lake is not on the PATH", "elan")
}

func TestAMisspeltConfigFieldGetsAWarning(t *testing.T) {
	u := newUser(t)
	u.lode("run", "--config", u.write(`{"tols": [],`+u.script()[1:]), "task").exits(0).says(`unknown field "tols"`)
}

func TestAConfigsImagesAndSchemaGoWithTheTask(t *testing.T) {
	u := newUser(t)
	const members = `{"answerSchema": {"type": "object"}, "images": [{"data": "R0lGODlhAQABAAAAACwAAAAAAQABAAACAkwBADs="}],`
	config := u.write(members + u.script(scripted.Use("submit_answer", "{}"))[1:])
	u.lode("run", "--json", "--config", config, "task").exits(0).prints("image/gif", "The answer is valid.")
}
