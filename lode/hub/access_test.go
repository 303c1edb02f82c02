package hub_test

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/netip"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/lode-agent/lode/lode/hub"
	"github.com/lode-agent/lode/lode/hub/api"
)

// Each successful reply is also checked against the OpenAPI document.
func TestEveryRouteAsAStrangerAnotherUserTheOwnerAndAnAdmin(t *testing.T) {
	t.Parallel()
	const public, users, own, admin = "200 200 200 200", "401 200 200 200", "401 403 200 200", "401 403 403 200"
	routes := map[string]struct{ statuses, body string }{
		"GET /health": {statuses: public}, "GET /guide": {statuses: public}, "GET /guide/okf": {statuses: public},
		"GET /docs": {statuses: public}, "GET /docs/openapi.json": {statuses: public},
		"GET /me": {statuses: users}, "GET /tokens": {statuses: users}, "DELETE /tokens/{id}": {statuses: users},
		"POST /tokens":                    {"401 201 201 201", `{"label": "x"}`},
		"POST /sessions":                  {"401 201 201 201", ""},
		"GET /sessions":                   {statuses: users},
		"GET /sessions/{id}":              {statuses: users},
		"DELETE /sessions/{id}":           {statuses: own},
		"GET /sessions/{id}/log":          {statuses: own},
		"POST /sessions/{id}/exec":        {own, `{"command": "true"}`},
		"POST /sessions/{id}/exec/stdin":  {own, "input"},
		"POST /sessions/{id}/exec/stream": {own, "input"},
		"GET /admin/users":                {statuses: admin}, "GET /admin/status": {statuses: admin}, "GET /admin/audit": {statuses: admin},
		"GET /admin/remote": {statuses: admin}, "GET /admin/remote/log": {statuses: admin}, "POST /admin/remote/sync": {statuses: admin},
		"POST /admin/users":               {"401 403 403 201", `{"name": "new"}`},
		"DELETE /admin/users/{user}":      {statuses: admin},
		"POST /admin/users/{user}/tokens": {"401 403 403 201", `{"label": "x"}`},
	}
	s := open(t, hub.Options{})
	stranger, other, owner, boss := s.login("lode_"+strings.Repeat("0", 48)), s.user("other"), s.user("owner"), s.add(api.NewUser{Name: "boss", Admin: true})
	_, text := stranger.request("GET", "/docs/openapi.json", "")
	doc := parse[struct {
		Servers []struct{ URL string }
		Paths   map[string]map[string]struct {
			Responses map[string]struct {
				Content map[string]struct{ Schema *jsonschema.Schema }
			}
		}
		Components struct{ Schemas map[string]*jsonschema.Schema }
	}](t, strings.ReplaceAll(text, "#/components/schemas/", "#/$defs/"))
	equal(t, "the document's server", doc.Servers[0].URL, "/hub")
	_, page := stranger.request("GET", "/docs", "")
	contains(t, page, `<section id="ExecResult">`, "</html>")

	var documented []string
	for path, methods := range doc.Paths {
		for method := range methods {
			documented = append(documented, strings.ToUpper(method)+" "+path)
		}
	}
	equal(t, "the routes", slices.Sorted(slices.Values(documented)), slices.Sorted(maps.Keys(routes)))
	contains(t, page, documented...)

	routes["POST /mcp"] = struct{ statuses, body string }{users, `{"jsonrpc": "2.0", "id": 1, "method": "tools/list"}`}
	routes["GET /mcp"] = struct{ statuses, body string }{statuses: "401 405 405 405"}
	routes["GET /git/knowledge.git/info/refs?service=git-upload-pack"] = routes["GET /me"]
	routes["GET /git/session/{id}/knowledge.git/info/refs?service=git-receive-pack"] = routes["GET /sessions/{id}/log"]
	routes["GET /nowhere"] = struct{ statuses, body string }{statuses: "404 404 404 404"}
	session, spare := owner.open(), 0
	for route, want := range routes {
		method, path, _ := strings.Cut(route, " ")
		if spare++; strings.Contains(path, "{user}") {
			s.user(fmt.Sprint("spare", spare))
		}
		var statuses []string
		for _, caller := range []*user{stranger, other, owner, boss} {
			if session.state() != api.Active {
				session = owner.open()
			}
			status, reply := caller.request(method, strings.NewReplacer("{id}", session.id, "{user}", fmt.Sprint("spare", spare)).Replace(path), want.body,
				api.HeaderCommand, "cat", "Content-Type", "application/json", "Accept", "application/json, text/event-stream")
			statuses = append(statuses, fmt.Sprint(status))
			if code := map[int]api.Code{401: 101, 403: 101, 404: 102, 405: 104}[status]; code != 0 && !strings.HasPrefix(path, "/git") {
				equal(t, route+": the code", parse[api.Failure](t, reply).Error.Code, code)
			}
			if schema := doc.Paths[path][strings.ToLower(method)].Responses[fmt.Sprint(status)].Content["application/json"].Schema; schema != nil {
				resolved, err := (&jsonschema.Schema{AllOf: []*jsonschema.Schema{schema}, Defs: doc.Components.Schemas}).Resolve(nil)
				must(t, err)
				if err := resolved.Validate(parse[any](t, reply)); err != nil {
					t.Errorf("%s: %v", route, err)
				}
			}
		}
		equal(t, route, strings.Join(statuses, " "), want.statuses)
	}
}

func TestATokenEndsWhenRevokedExpiredOrItsUserIsRemoved(t *testing.T) {
	t.Parallel()
	s, ctx := open(t, hub.Options{}), t.Context()
	ada, bo := s.user("ada"), s.user("bo")
	second, err := ada.CreateToken(ctx, api.NewToken{Label: "second"})
	must(t, err)
	session := s.login(second.Secret).open()
	equal(t, "files with the secret", holding(t, s.opts.Dir, second.Secret), nil)

	for _, try := range []struct {
		by      *user
		revoked bool
	}{{bo, false}, {ada, true}, {ada, false}} {
		result, err := try.by.RevokeToken(ctx, second.ID)
		must(t, err)
		equal(t, "revoked", result.Revoked, try.revoked)
	}
	refused(t, errOf(session.Me(ctx)), api.Unauthorized, "revoked")
	shell{ada, session.id}.run("true") // the session is the user's, not the token's

	beside, err := hub.OpenAccounts(ctx, s.opts.Dir)
	must(t, err)
	defer beside.Close()
	must(t, beside.RestoreToken(ctx, second.ID))
	must(t, beside.SetAdmin(ctx, "ada", true))
	must(t, errOf(session.Users(ctx)))

	var brief api.Token
	for life := 200 * time.Millisecond; brief.ID == ""; life *= 2 { // a busy machine may need longer
		if brief, err = bo.CreateToken(ctx, api.NewToken{Label: "brief", ExpiresAt: time.Now().Add(life)}); err != nil && !strings.Contains(err.Error(), "in the past") {
			t.Fatal(err)
		}
	}
	eventually(t, "the token expires", func() bool { return errOf(s.login(brief.Secret).Me(ctx)) != nil })
	refused(t, errOf(s.login(brief.Secret).Me(ctx)), api.Unauthorized, "expired")

	running := session.block()
	must(t, errOf(s.operator.RemoveUser(ctx, "ada")))
	// Its session and its token both end, and either may be noticed first.
	if err, ok := errors.AsType[*api.Error](<-running); !ok || err.Code != api.NotFound && err.Code != api.Unauthorized {
		t.Errorf("the command ended with %v", err)
	}
	refused(t, errOf(ada.Me(ctx)), api.Unauthorized, "revoked")
	refused(t, beside.RestoreToken(ctx, second.ID), api.Invalid, "no user")
	refused(t, errOf(s.operator.CreateUserToken(ctx, "ada", api.NewToken{Label: "x"})), api.Invalid, "no user")
	for _, name := range []string{"ada", "Ada", "", "-x", "a b", strings.Repeat("a", 129)} {
		refused(t, errOf(s.operator.CreateUser(ctx, api.NewUser{Name: name})), api.Invalid, "name")
	}
}

func TestATokenNeverMakesOneWithMoreToolsOrTime(t *testing.T) {
	t.Parallel()
	s, ctx := open(t, withFileTools(t, hub.Options{Sandbox: runner(t, "bwrap")})), t.Context()
	boss := s.add(api.NewUser{Name: "boss", Admin: true})
	limited, err := boss.CreateToken(ctx, api.NewToken{Label: "reader", Tools: []string{"read"}, ExpiresAt: time.Now().Add(time.Hour)})
	must(t, err)
	reader := s.login(limited.Secret)
	for _, want := range []api.NewToken{{}, {Tools: []string{"exec", "read"}, ExpiresAt: time.Now().Add(2 * time.Hour)}} {
		want.Label = "wider"
		got, err := reader.CreateToken(ctx, want)
		must(t, err)
		equal(t, "tools", got.Tools, limited.Tools)
		equal(t, "expiry", got.ExpiresAt, limited.ExpiresAt)
	}
	refused(t, errOf(boss.CreateToken(ctx, api.NewToken{Label: "x", Tools: []string{"read", " grep"}})), api.Invalid, "no spaces")
	none, err := reader.CreateToken(ctx, api.NewToken{Label: "none", Tools: []string{"exec"}})
	must(t, err)

	session := reader.open()
	refused(t, errOf(reader.Users(ctx)), api.Unauthorized, "admin")
	refused(t, errOf(reader.Exec(ctx, session.id, api.Exec{Command: "true"})), api.Unauthorized, "exec")
	refused(t, errOf(s.login(none.Secret).Exec(ctx, session.id, api.Exec{Command: "true"})), api.Unauthorized, "exec")
	refused(t, errOf(reader.CloseSession(ctx, session.id)), api.Unauthorized, "close")
	status, _ := reader.request("GET", "/git/session/"+session.id+"/knowledge.git/info/refs?service=git-receive-pack", "")
	equal(t, "git", status, 403)

	rpc := func(method, params string) string {
		_, reply := reader.request("POST", "/mcp", fmt.Sprintf(`{"jsonrpc": "2.0", "id": 1, "method": %q, "params": %s}`, method, params),
			"Content-Type", "application/json", "Accept", "application/json, text/event-stream")
		return reply
	}
	listed := parse[struct {
		Result struct{ Tools []struct{ Name string } }
	}](t, rpc("tools/list", "{}"))
	equal(t, "tools", fmt.Sprint(listed.Result.Tools), "[{lore_guide} {lore_session_close} {lore_session_create} {lore_session_list} {read}]")
	contains(t, rpc("tools/call", `{"name": "write", "arguments": {"session_id": "`+session.id+`", "path": "x", "content": ""}}`), "code 101")
}

func TestOnlyATrustedProxyNamesAUserOrAnAddress(t *testing.T) {
	t.Parallel()
	for proxy, want := range map[string]string{"127.0.0.0/8": "200 grace@example.com from 192.0.2.7", "192.0.2.0/24": "401 nobody from 127.0.0.1"} {
		s := open(t, hub.Options{UserHeader: "X-User", Proxies: []netip.Prefix{netip.MustParsePrefix(proxy)}})
		status, reply := s.login("").request("GET", "/me", "", "X-User", "Grace@example.com")
		ada := s.user("ada")
		_, created := ada.request("POST", "/sessions", "", "X-Forwarded-For", "198.51.100.1, 192.0.2.7, 127.0.0.9")
		from := shell{ada, parse[api.Session](t, created).ID}.last().IP
		equal(t, proxy, fmt.Sprint(status, " ", cmp.Or(parse[api.Me](t, reply).User, "nobody"), " from ", from), want)
		if status != 200 {
			continue
		}
		_, reply = ada.request("GET", "/me", "", "X-User", "grace@example.com")
		equal(t, "a token wins", parse[api.Me](t, reply).User, "ada")
		status, _ = s.login("").request("POST", "/sessions", "", "X-User", "grace@example.com", "Sec-Fetch-Site", "cross-site")
		equal(t, "a request from another site", status, 403)

		_, reply = s.login("").request("GET", "/tokens", "", "X-User", "grace@example.com")
		var tokens []api.Token
		must(t, json.Unmarshal([]byte(reply), &tokens))
		must(t, errOf(s.operator.RevokeToken(t.Context(), tokens[0].ID)))
		status, _ = s.login("").request("GET", "/me", "", "X-User", "grace@example.com")
		equal(t, "once the proxy's token is revoked", status, 401)
	}
}

func TestSharedLogsAreForEveryUser(t *testing.T) {
	t.Parallel()
	s := open(t, hub.Options{SharedLogs: true})
	equal(t, "another's log", shell{s.user("bo"), s.user("ada").open().id}.last().Op, api.OpCreate)
}
