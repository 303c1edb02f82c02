package main_test

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/lode-agent/lode/lode/mcpserver/mcptest"
	"github.com/lode-agent/lode/policy/sandbox/sandboxtest"
)

var buildCLI = sync.OnceValue(func() error {
	if out, err := exec.Command("go", "build", "-buildvcs=false", "-o", filepath.Dir(binary), "../lode-cli").CombinedOutput(); err != nil {
		return fmt.Errorf("%w\n%s", err, out)
	}
	return nil
})

// A person runs both programs from a shell, on the server's machine.
type person struct {
	t   *testing.T
	env []string
}

func (s *server) person(t *testing.T) person {
	t.Helper()
	sandboxtest.Need(t, "bwrap")
	must(t, buildCLI())
	return person{t, []string{"PATH=" + filepath.Dir(binary) + ":" + os.Getenv("PATH"), "HOME=" + t.TempDir(), "LODE_WORKDIR=" + s.dir}}
}

// sh runs a script that must exit with code, and returns both its streams.
func (p person) sh(code int, script string) string {
	p.t.Helper()
	cmd := exec.Command("bash", "-eo", "pipefail", "-c", script)
	cmd.Env, cmd.Dir = p.env, p.t.TempDir()
	out, _ := cmd.CombinedOutput()
	if got := cmd.ProcessState.ExitCode(); got != code {
		p.t.Fatalf("%s\nexited with %d, not %d:\n%s", script, got, code, out)
	}
	return strings.TrimSpace(string(out))
}

func (p person) with(env ...string) person { return person{p.t, slices.Concat(p.env, env)} }

// hubWithAda starts a hub with no LODE_TOKEN, and logs its first admin in.
func hubWithAda(t *testing.T, env ...string) (*server, person) {
	t.Helper()
	s := newServer(t, append(env, "LODE_HUB=1", "LODE_TOKEN=", "LODE_SANDBOX_NETWORK=")...)
	ada := s.person(t)
	s.token = ada.sh(0, "lode-http hub user create ada --admin >/dev/null; lode-http hub token create ada laptop")
	s.launch()
	contains(t, ada.sh(0, "lode-cli hub login http://127.0.0.1:"+s.port+"/hub/ --token "+s.token), "as ada")
	return s, ada.with("LODE_SESSION=" + ada.sh(0, "lode-cli hub session create --purpose 'A first note'"))
}

func TestTheHubFromAShell(t *testing.T) {
	t.Parallel()
	sandboxtest.Need(t, "script")
	s, ada := hubWithAda(t, "LODE_HUB_FILE_MIB=4")
	equal(t, "the login's mode", ada.sh(0, "stat -c %a ~/.config/lode ~/.config/lode/hub.json"), "700\n600")
	ada.sh(0, `mkdir in out; head -c 2000000 /dev/urandom > in/blob
		tar -c in | lode-cli hub exec -- tar -x
		lode-cli hub exec --no-stdin --cwd in -- tar -c . | tar -x -C out
		cmp in/blob out/blob
		lode-cli hub exec -- 'git add -A && git commit -qm Add && git push -q'`)

	for script, want := range map[string]struct {
		code int
		says string
	}{
		`lode-cli hub exec $LODE_SESSION -- printf '%s|' 'a b' '$HOME'`:        {0, "a b|$HOME|"},
		`lode-cli hub exec -- 'echo oops >&2; exit 7'`:                         {7, "oops"},
		`lode-cli hub exec --json -- 'echo hi; exit 2'`:                        {2, `{"stdout":"hi\n","stderr":"","exit_code":2,`},
		`lode-cli hub exec -- yes | head -1`:                                   {0, "y"},
		`lode-cli hub exec -- 'head -c 5000000 /dev/zero > big'`:               {153, "File size limit"},
		`lode-cli hub exec -- bash -c ': < /dev/tcp/127.0.0.1/` + s.port + `'`: {1, "connect"},
		`lode-cli hub exec --timeout 1000 -- sleep 600`:                        {103, "lode: the command was stopped"},
		`lode-cli hub exec nosuch -- true`:                                     {102, "lode: there is no such session"},
		`lode-cli hub exec -- ": $(seq 20000)"`:                                {104, "send a script"},
		`lode-cli hub exec ls`:                                                 {104, "after --"},
		`lode-cli hub session frobnicate`:                                      {104, "frobnicate"},
		`lode-cli hub me --nosuch`:                                             {104, "nosuch"},
		`LODE_SESSION= lode-cli hub session show`:                              {104, "LODE_SESSION"},
		`HOME=$PWD lode-cli hub me`:                                            {104, "LODE_URL"},
		`LODE_TOKEN=wrong lode-cli hub me`:                                     {101, "the token is wrong"},
		`LODE_URL=http://localhost:` + s.port + `/hub lode-cli hub me`:         {101, "there is no token"},
		`lode-cli hub login http://127.0.0.1:` + s.port + ` --token x`:         {100, "/hub missing"},
		`lode-cli hub me`:                                                      {0, `{"user":"ada",`},
		`lode-cli hub session list`:                                            {0, `"purpose":"A first note"`},
		`lode-cli hub session log`:                                             {0, `"op":"push"`},
		`script -qec 'lode-cli hub session list' /dev/null`:                    {0, "ID      STATE   USER"},
		`script -qec 'lode-cli hub session log' /dev/null`:                     {0, "  $ tar -x"},
		`script -qec 'lode-cli hub admin status' /dev/null`:                    {0, "bwrap"},
		`lode-cli hub admin remote sync`:                                       {0, `"configured":false`},
		`lode-cli hub guide okf`:                                               {0, "# The Open Knowledge Format"},
		`lode-http hub user create`:                                            {104, "accepts 1 arg"},
		`lode-http hub user create ada`:                                        {1, "taken"},
	} {
		contains(t, ada.sh(want.code, script), want.says)
	}

	agent := mcptest.Connect(t, mcptest.Server{Command: []string{filepath.Join(filepath.Dir(binary), "lode-cli"), "hub", "mcp"}, Env: ada.env, Protocol: mcptest.Protocols()[0]})
	id, note := ada.sh(0, "echo $LODE_SESSION"), filepath.Join(t.TempDir(), "note.md")
	must(t, os.WriteFile(note, []byte("from this machine"), 0o600))
	use := func(tool, arguments string) string {
		t.Helper()
		result, err := agent.Call(t.Context(), tool, fmt.Sprintf(`{"session_id": %q, %s}`, id, arguments))
		must(t, err)
		return result.Text + string(result.Structured)
	}
	contains(t, use("lore_put", fmt.Sprintf(`"source": %q, "dest": "notes"`, note)), `"files":1`)
	s.stop(syscall.SIGTERM)
	contains(t, use("read", `"path": "notes/note.md"`), "code 100")
	ada.sh(100, "lode-cli hub me")
	s.launch()
	contains(t, use("read", `"path": "notes/note.md"`), "from this machine")
	contains(t, use("lore_shell", `"command": "exit 3"`), `"exit_code":3`)
}

func TestHubUsersOwnAgentSessionsOnTheHostedRepository(t *testing.T) {
	t.Parallel()
	s, ada := hubWithAda(t)
	as := func(token string) *server {
		other := *s
		other.token = token
		return &other
	}
	bo := as(ada.sh(0, "lode-cli hub admin user create bo >/dev/null; lode-cli hub admin user token bo laptop"))
	cy := as(ada.sh(0, "lode-cli hub admin user create cy >/dev/null; lode-cli hub admin user token cy laptop --tools read"))
	request := with(spec(shop(t), use(write("agent.md", "from an agent")), use(call("publish", object{"message": "Add a note"})), say("Done.")),
		object{"source": object{"url": "lode://hub", "branch": "main"}})
	session := bo.create(request)
	session.run("Write a note.")
	contains(t, ada.sh(0, "lode-cli hub exec -- 'git pull -q origin main && cat agent.md'"), "from an agent")

	as("").do("GET", session.path(""), nil).want(401)
	cy.do("GET", session.path(""), nil).want(404)
	s.do("GET", session.path(""), nil).want(200)
	equal(t, "the tools of a limited token's session", cy.create(request).status().Tools, []string{"read"})
	bo.do("GET", "/metrics", nil).want(404)
	lacks(t, read(t, s.stderr), s.token, bo.token, "no token")
}

func TestAHubIsRestoredFromABackupAndAuditsACommandThatACrashCutOff(t *testing.T) {
	t.Parallel()
	s, ada := hubWithAda(t)
	ada = ada.with("BACKUP=" + filepath.Join(t.TempDir(), "monday"))
	ada.sh(0, `lode-cli hub exec -- 'echo kept > note.md && git add -A && git commit -qm Note && git push -q'
		{ lode-cli hub exec -- 'echo started; sleep 600' > out 2>&1 & } ; until grep -q started out; do sleep 0.05; done
		lode-http hub backup "$BACKUP"`)
	s.crash()
	s.launch()
	var cut struct {
		Cmd   string `json:"cmd"`
		Error string `json:"transport_error"`
	}
	must(t, json.Unmarshal([]byte(ada.sh(0, "lode-cli hub session log | tail -1")), &cut))
	contains(t, cut.Cmd+cut.Error, "sleep 600", "no result")

	s.stop(syscall.SIGTERM)
	ada.sh(0, `mv "$LODE_WORKDIR/hub" "$LODE_WORKDIR/hub.old" && cp -a "$BACKUP" "$LODE_WORKDIR/hub"`)
	s.launch()
	contains(t, ada.sh(0, "lode-cli hub session show; lode-cli hub session log"), `"state":"failed"`, `"result":"accepted"`)
	equal(t, "the note", ada.sh(0, "lode-cli hub exec $(lode-cli hub session create) -- cat note.md"), "kept")
}

func TestAHubWithWrongSettingsDoesNotStart(t *testing.T) {
	t.Parallel()
	s := newServer(t)
	p := s.person(t).with("LODE_HUB=1", "LODE_PORT=0")
	for setting, says := range map[string]string{
		"LODE_HUB_CPUS=1.5":            "LODE_HUB_CGROUP",
		"LODE_HUB_CGROUP=$PWD":         "not a cgroup",
		"LODE_HUB_PROXIES=proxy":       "LODE_HUB_PROXIES",
		"LODE_HUB_USER_HEADER=X-User":  "LODE_HUB_PROXIES",
		"LODE_HUB_MAX_SESSIONS=lots":   "LODE_HUB_MAX_SESSIONS",
		"LODE_HUB_REMOTE_URL=$PWD/not": "not",
	} {
		contains(t, p.sh(1, setting+" timeout 60 lode-http"), says)
	}
	contains(t, p.sh(1, "LODE_HUB_USER_HEADER=X-User LODE_HUB_PROXIES=127.0.0.2 LODE_SANDBOX_NETWORK=on timeout 60 lode-http"), "includes this machine", "LODE_SANDBOX_NETWORK=off")
	// Neither back end works without /proc.
	contains(t, p.sh(1, "timeout 60 bwrap --die-with-parent --dev-bind / / --tmpfs /proc lode-http"), "no sandbox works here", "LODE_SANDBOX=none")
}

func TestAHubLimitsACommandsProcesses(t *testing.T) {
	t.Parallel()
	sandboxtest.Need(t, "perl")
	s := newServer(t, "LODE_HUB=1", "LODE_HUB_PROCESSES=40", "LODE_SANDBOX=bwrap")
	p := s.person(t)
	if os.Getuid() == 0 {
		s.asOrdinaryUser()
	}
	s.launch()
	p = p.with("LODE_URL=http://127.0.0.1:"+s.port+"/hub", "LODE_TOKEN="+s.token)
	const fork = `while ($n++ < 60 && defined($pid = fork)) { $pid or last } sleep 600`
	contains(t, p.sh(137, "lode-cli hub exec $(lode-cli hub session create) -- perl -e '"+fork+"'"), "more than 40 processes", "LODE_HUB_PROCESSES")
}

// asOrdinaryUser has a test that runs as root start the server as an ordinary user.
func (s *server) asOrdinaryUser() {
	s.t.Helper()
	sandboxtest.Need(s.t, "setpriv")
	const uid = 65002                          // no other test's: under Landlock a user's processes share their limit
	home, err := os.MkdirTemp("", "lode-user") // a test's own directories are closed to others
	must(s.t, err)
	s.t.Cleanup(func() { must(s.t, os.RemoveAll(home)) })
	must(s.t, os.Chown(home, uid, uid))
	must(s.t, os.Chmod(filepath.Dir(binary), 0o755))
	must(s.t, os.Chmod(binary, 0o755))
	s.dir = filepath.Join(home, "state")
	s.env = append(s.env, "HOME="+home, "LODE_WORKDIR="+s.dir, "PATH=/usr/local/bin:/usr/bin:/bin")
	s.wrapper = []string{"setpriv", fmt.Sprint("--reuid=", uid), fmt.Sprint("--regid=", uid), "--clear-groups"}
}
