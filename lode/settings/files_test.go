package settings_test

import (
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/lode-agent/lode/lode/settings"
)

// A machine has a user's home, a project and a state directory.
type machine struct {
	*testing.T
	home, project, state string
}

func newMachine(t *testing.T, user, project string) machine {
	root, err := filepath.EvalSymlinks(t.TempDir())
	m := machine{t, root + "/home", root + "/project", root + "/state"}
	m.must(err)
	m.write(m.home+"/.config/lode/settings.toml", user)
	m.write(m.project+"/.git", "")
	m.write(m.file(), project)
	return m
}

func (m machine) file() string { return m.project + "/.lode/settings.toml" }

func (m machine) must(err error) {
	m.Helper()
	if err != nil {
		m.Fatal(err)
	}
}

func (m machine) write(path, text string) {
	m.must(os.MkdirAll(filepath.Dir(path), 0o700))
	m.must(os.WriteFile(path, []byte(text), 0o600))
}

func (m machine) try(variables ...string) (*settings.Merged, error) {
	return settings.Load(append(variables, "HOME="+m.home), m.project, m.state)
}

func (m machine) load(variables ...string) *settings.Merged {
	m.Helper()
	merged, err := m.try(variables...)
	m.must(err)
	return merged
}

func (m machine) trust() {
	files, err := settings.ProjectFiles(m.project, m.state)
	m.must(err)
	for _, f := range files {
		m.must(f.Trust(m.state))
	}
}

func same[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

const (
	usersFile = `model = "openai/mine"
approvals = ["publish"]
tools = ["read", "bash", "edit"]
hosts = {allow = ["a.test"], only = ["a.test", "b.test"]}
budget = {usd = 5, tokens = 100}
mcp.off.disabled = true
mcp.mine.command = "mine"
mcp.unwanted.command = "unwanted"
`
	projectsFile = `model = "openai/theirs"
base_url = "https://theirs.test/v1?key=hush"
api = "openai"
reasoning = "max"
check = "make \u001b[2K"
approvals = ["bash"]
tools = ["read", "bash", "write"]
hosts = {allow = ["c.test"], only = ["b.test", "c.test"]}
secrets.allow = [".env"]
budget = {usd = 50, tokens = 10}
[mcp.off]
command = "on"
[mcp.mine]
command = "theirs"
env = {KEY = "${OPENAI_API_KEY}"}
[mcp.unwanted]
disabled = true
`
)

func TestAProjectNarrowsAtOnceAndWidensOnlyWhenTrusted(t *testing.T) {
	m := newMachine(t, usersFile, projectsFile)
	narrowed := func(got *settings.Merged) {
		t.Helper()
		same(t, "lists", [][]string{got.Approvals, got.Tools.Names(), got.Hosts.Strings()}, [][]string{{"publish", "bash"}, {"read", "bash"}, {"b.test"}})
		same(t, "budget", []float64{got.USD, float64(got.Tokens)}, []float64{5, 10})
	}
	off := settings.Server{Disabled: true}

	got := m.load()
	narrowed(got)
	same(t, "variables", got.Variables, map[string]string{"LODE_MODEL_NAME": "openai/mine", "LODE_SANDBOX_HOSTS": "a.test"})
	same(t, "servers", got.Servers, map[string]settings.Server{"off": off, "unwanted": off, "mine": {Command: "mine"}})
	same(t, "secrets", got.Secrets, nil)
	for _, part := range []string{m.file(), "model =", "base_url", "api", "reasoning", `make \x1b`, "c.test", ".env", "mcp.mine", "${OPENAI_API_KEY}", "lode-cli trust"} {
		if notices := strings.Join(got.Notices, "\n"); !strings.Contains(notices, part) {
			t.Errorf("the user is not told of %s in: %s", part, notices)
		}
	}

	m.trust()
	got = m.load()
	narrowed(got)
	same(t, "variables", got.Variables, map[string]string{
		"LODE_MODEL_NAME": "openai/theirs", "LODE_MODEL_BASE_URL": "https://theirs.test/v1?key=hush", "LODE_MODEL_API": "openai",
		"LODE_MODEL_REASONING": "max", "LODE_CHECK_COMMAND": "make \x1b[2K", "LODE_SANDBOX_HOSTS": "a.test,c.test",
	})
	same(t, "servers", got.Servers, map[string]settings.Server{
		"off": off, "unwanted": off, "mine": {Command: "theirs", Env: map[string]string{"KEY": "${OPENAI_API_KEY}"}, Dir: m.project},
	})
	same(t, "secrets and notices", [][]string{got.Secrets, got.Notices}, [][]string{{".env"}, nil})
	same(t, "an origin", got.Origins[1], settings.Origin{Key: "base_url", Value: `"https://theirs.test"`, From: m.file() + ":2"})

	got = m.load("LODE_MODEL_NAME=given", "LODE_CHECK_COMMAND=true", "LODE_SANDBOX_HOSTS=d.test")
	same(t, "under variables", got.Variables, map[string]string{"LODE_MODEL_REASONING": "max"})
	same(t, "their origins", got.Origins[:2], []settings.Origin{
		{Key: "model", Value: `"given"`, From: "LODE_MODEL_NAME"}, {Key: "base_url", Value: "the provider's", From: settings.Default},
	})
}

func TestTrustIsForOneContentAtOnePath(t *testing.T) {
	m := newMachine(t, "", "check = 'a'\n")
	check := func() string { return m.load().Variables["LODE_CHECK_COMMAND"] }
	m.trust()
	m.write(m.file(), "\ufeffcheck = 'a'\r\n")
	same(t, "saved on Windows", check(), "a")

	moved := m
	moved.project += "2"
	m.write(moved.file(), "check = 'a'\n")
	same(t, "at another path", len(moved.load().Variables), 0)

	below := m
	below.project += "/sub"
	m.write(below.file(), "approvals = ['bash']")
	same(t, "from below", []string{below.load().Variables["LODE_CHECK_COMMAND"], below.load().Approvals[0]}, []string{"a", "bash"})

	m.write(m.file(), "check = 'b'\n")
	same(t, "changed", check(), "")
	same(t, "the notice says so", strings.Contains(m.load().Notices[0], "has changed since"), true)

	m.trust()
	m.write(m.file(), "broken")
	revoked, err := settings.Revoke(m.project, m.state)
	m.must(err)
	m.write(m.file(), "check = 'b'\n")
	same(t, "revoked", append(revoked, check()), []string{m.file(), ""})
}

func TestAWrongFileIsNamedWithItsLine(t *testing.T) {
	for text, want := range map[string]string{
		"\nmdl = 'x'":                     ":2: there is no setting mdl",
		"api_key = 'hush'":                ":1: there is no setting api_key: keys come from variables",
		"[mcp.a]\ncommand='a'\ndir='/'":   ":3: there is no setting mcp.a.dir",
		"\r\n\r\nmodel = 3":               ":3: model has the wrong type (integer): it takes a string",
		"approvals = 'bash'":              ":1: approvals has the wrong type (string): it takes a list of strings",
		"hosts = ['a.test']":              ":1: hosts has the wrong type (array): it takes a table with the lists allow and only",
		"[budget]\nusd = 'five'":          ":2: budget.usd has the wrong type (string): it takes a number",
		"[budget]\ntokens = 1\nusd = 0":   ":3: budget.usd must be above 0",
		"\nbudget = {seconds = nan}":      ":2: budget.seconds must be above 0",
		"check = ' '":                     ":1: check is blank",
		"reasoning = 'lots'":              ":1: reasoning must be one of",
		"base_url = 'https://u:hush@x'":   ":1: base_url must start with",
		"[hosts]\nonly = ['https://a/b']": ":2: hosts.only is wrong",
		"\n[mcp.a]\nargs = []":            ":2: mcp.a needs either command or url",
		"check = 'a'\ncheck = 'b'":        ":2: ",
		"check =\u00a0'a'":                ":1: type a plain space in place of U+00A0",
		"\ncheck = “a”":                   ":2: type a straight quote in place of “",
		"check = hush":                    ":1: ",
		strings.Repeat("#", 300<<10):      " is over 256 KiB",
	} {
		m := newMachine(t, "", text)
		if _, err := m.try(); err == nil || !strings.Contains(err.Error(), m.file()+want) || strings.Contains(err.Error(), "hush") {
			t.Errorf("%.50q: got %v, want %s", text, err, want)
		}
	}
}

func TestOnlyARegularFileInTheProjectIsRead(t *testing.T) {
	for want, plant := range map[string]func(machine) error{
		"leaves its project": func(m machine) error { return os.Symlink("../../home/.config/lode/settings.toml", m.file()) },
		"not a regular file": func(m machine) error { return syscall.Mkfifo(m.file(), 0o600) },
	} {
		m := newMachine(t, "", "")
		m.must(os.Remove(m.file()))
		m.must(plant(m))
		if _, err := m.try(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestEmptyListsLeaveNothing(t *testing.T) {
	got := newMachine(t, "", "tools = []\nhosts.only = []").load()
	same(t, "the lists", [][]string{got.Tools.Names(), got.Hosts.Strings()}, [][]string{{}, {}})
}
