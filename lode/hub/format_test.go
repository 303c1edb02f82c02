package hub_test

import (
	"archive/zip"
	"bytes"
	"database/sql"
	"encoding/json"
	"flag"
	"fmt"
	"net/netip"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/lode-agent/lode/lode/hub"
	"github.com/lode-agent/lode/lode/hub/api"
)

var addFixture = flag.Bool("add-fixture", false, "add the fixture of the current format to testdata, if it has none")

// A fixture is a hub's directory as the first release of a format left it. Beside
// it, in fixture.json, is what that release said about it.
type fixture struct {
	Secrets map[string]string // by the token's label; they open nothing else
	Live    string            // a session of Ada's
	Replies map[string]any    // to Ada, by path
}

// fixtureOptions keep a fixture's live session, however old it is.
func fixtureOptions(dir string) hub.Options {
	return hub.Options{
		Dir: dir, Limits: hub.Limits{Idle: 200 * 365 * 24 * time.Hour},
		UserHeader: "X-User", Proxies: []netip.Prefix{netip.MustParsePrefix("127.0.0.1/32")},
	}
}

func TestEveryReleasedFormatOpensWhole(t *testing.T) {
	t.Parallel()
	fresh := t.TempDir()
	accounts, err := hub.OpenAccounts(t.Context(), fresh)
	must(t, err)
	must(t, accounts.Close())
	current, schema := formatOf(t, fresh)
	name := func(format int) string { return filepath.Join("testdata", fmt.Sprintf("format-%d.zip", format)) }
	if _, err := os.Stat(name(current)); err != nil && *addFixture {
		writeFixture(t, name(current))
	}

	for format := 1; format <= current; format++ {
		archive, err := zip.OpenReader(name(format))
		if err != nil {
			t.Fatalf("%v: for a new format, run this test with -add-fixture", err)
		}
		dir := filepath.Join(t.TempDir(), "hub")
		must(t, os.CopyFS(dir, archive))
		must(t, archive.Close())
		stored, _ := formatOf(t, dir)
		equal(t, "the format of "+name(format), stored, format)
		checkFixture(t, dir)
		_, migrated := formatOf(t, dir)
		equal(t, "the schema, which only a new migration may change", migrated, schema)
	}
}

func formatOf(t *testing.T, dir string) (format int, schema string) {
	t.Helper()
	database, err := sql.Open("sqlite", filepath.Join(dir, "hub.db"))
	must(t, err)
	defer database.Close()
	must(t, database.QueryRow("PRAGMA user_version").Scan(&format))
	must(t, database.QueryRow("SELECT group_concat(sql, char(10) ORDER BY name) FROM sqlite_schema").Scan(&schema))
	return format, schema
}

func checkFixture(t *testing.T, dir string) {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(dir, "fixture.json"))
	must(t, err)
	f, s, ctx := parse[fixture](t, string(text)), open(t, fixtureOptions(dir)), t.Context()
	ada, bo := s.login(f.Secrets["laptop"]), s.login(f.Secrets["bo's"])
	replies := describeHub(ada)
	for path, want := range f.Replies {
		equal(t, path, membersOf(want, replies[path]), want)
	}

	refused(t, errOf(s.login(f.Secrets["revoked"]).Me(ctx)), api.Unauthorized, "revoked")
	refused(t, errOf(s.login(f.Secrets["cy's"]).Me(ctx)), api.Unauthorized, "revoked")
	for _, label := range []string{"reader", "no tools"} {
		refused(t, errOf(s.login(f.Secrets[label]).Exec(ctx, f.Live, api.Exec{Command: "true"})), api.Unauthorized, "does not allow")
	}
	refused(t, errOf(bo.Exec(ctx, f.Live, api.Exec{Command: "true"})), api.Unauthorized, "another user's")
	status, _ := s.login("").request("GET", "/me", "", "X-User", "grace@example.com")
	equal(t, "a login by proxy", status, 200)

	equal(t, "the live session's files", shell{ada, f.Live}.run(`git fsck --strict --no-dangling && git push -q && cat draft.md "$HOME/note"`), "draft\nnote")
	equal(t, "main", bo.open().run("cat landed.md unpushed.md"), "landed.md\nunpushed.md")
}

// describeHub leaves out when the asking token was last used, which asking changes.
func describeHub(admin *user) map[string]any {
	replies := map[string]any{}
	for _, path := range []string{"/me", "/admin/users", "/tokens", "/sessions?all", "/admin/audit?format=json"} {
		_, text := admin.request("GET", path, "")
		replies[path] = parse[any](admin.site, text)
	}
	delete(replies["/tokens"].([]any)[0].(map[string]any), "last_used_at")
	return replies
}

// membersOf drops from got the members that old lacks, since a release may add some.
func membersOf(old, got any) any {
	switch got := got.(type) {
	case map[string]any:
		old, _ := old.(map[string]any)
		for name := range got {
			if _, ok := old[name]; ok {
				got[name] = membersOf(old[name], got[name])
			} else {
				delete(got, name)
			}
		}
	case []any:
		old, _ := old.([]any)
		for i := range min(len(old), len(got)) {
			got[i] = membersOf(old[i], got[i])
		}
	}
	return got
}

// writeFixture never replaces a file.
func writeFixture(t *testing.T, name string) {
	t.Helper()
	dir := filepath.Join(t.TempDir(), "hub")
	f := populate(t, dir)
	text, err := json.MarshalIndent(f, "", " ")
	must(t, err)
	must(t, os.WriteFile(filepath.Join(dir, "fixture.json"), text, 0o600))
	// A hub makes these again when it opens, and the engine's files name the directory.
	for _, derived := range []string{"engine", "guides", "hub.lock", "git/main", "git/run", "work/" + f.Live + "/home/.elan"} {
		must(t, os.RemoveAll(filepath.Join(dir, derived)))
	}
	host, err := os.Hostname()
	must(t, err)
	for _, private := range []string{filepath.Dir(filepath.Dir(dir)), os.Getenv("HOME") + "/", "@" + host} {
		if files := holding(t, dir, private); len(files) > 0 {
			t.Fatalf("%q is in %q", private, files)
		}
	}

	var packed bytes.Buffer
	archive := zip.NewWriter(&packed)
	must(t, archive.AddFS(os.DirFS(dir)))
	must(t, archive.Close())
	must(t, os.MkdirAll(filepath.Dir(name), 0o755))
	file, err := os.OpenFile(name, os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o644)
	must(t, err)
	must(t, errOf(packed.WriteTo(file)))
	must(t, file.Close())
}

// populate leaves in dir each kind of user, token, ended session and event, and a live session.
func populate(t *testing.T, dir string) fixture {
	t.Helper()
	opts := fixtureOptions(dir)
	opts.Sandbox = runner(t, "bwrap")
	s, ctx, f := open(t, withFileTools(t, opts)), t.Context(), fixture{Secrets: map[string]string{}}
	for _, want := range []api.NewUser{{Name: "ada", Admin: true}, {Name: "bo"}, {Name: "cy"}} {
		must(t, errOf(s.operator.CreateUser(ctx, want)))
	}
	grant := func(name string, want api.NewToken) (*user, string) {
		token, err := s.operator.CreateUserToken(ctx, name, want)
		must(t, err)
		f.Secrets[want.Label] = token.Secret
		return s.login(token.Secret), token.ID
	}
	ada, _ := grant("ada", api.NewToken{Label: "laptop"})
	bo, _ := grant("bo", api.NewToken{Label: "bo's"})
	cy, _ := grant("cy", api.NewToken{Label: "cy's"})
	reader, _ := grant("ada", api.NewToken{Label: "reader", Tools: []string{"read"}, ExpiresAt: time.Date(2200, 1, 2, 3, 4, 5, 6e6, time.UTC)})
	grant("ada", api.NewToken{Label: "no tools", Tools: []string{}})
	_, revoked := grant("ada", api.NewToken{Label: "revoked"})
	must(t, errOf(ada.RevokeToken(ctx, revoked)))
	s.login("").request("GET", "/me", "", "X-User", "grace@example.com")

	bo.open().run(commit("lost.md") + " && echo more >> index.md")
	must(t, s.hub.SweepAt(time.Now().Add(opts.Limits.Idle+time.Hour)))
	cy.open()
	must(t, errOf(ada.RemoveUser(ctx, "cy")))
	failed := s.operator.open()

	session, err := ada.CreateSession(ctx, api.NewSession{Purpose: "Notes for the café <&>"})
	must(t, err)
	live := shell{ada, session.ID}
	live.run(commit("landed.md") + " && git push && " + commit("unpushed.md") + ` && echo draft > draft.md && echo note > "$HOME/note"`)
	live.try("git push origin HEAD:main")
	live.try("mkdir sub; yes | head -c 70000")
	ada.request("POST", "/sessions/"+live.id+"/exec/stdin", "\x00\xff", api.HeaderCommand, "sleep%20600", api.HeaderDir, "sub", api.HeaderTimeout, "1000")
	_, reply := reader.request("POST", "/mcp", `{"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": "read", "arguments": {"session_id": "`+live.id+`", "path": "draft.md"}}}`,
		"Content-Type", "application/json", "Accept", "application/json, text/event-stream")
	equal(t, "the call failed", strings.Contains(reply, "isError"), false)
	s.stop()

	must(t, os.RemoveAll(filepath.Join(dir, "work", failed.id)))
	s = open(t, opts)
	defer s.stop()
	f.Live, f.Replies = live.id, describeHub(s.login(ada.token))
	return f
}
