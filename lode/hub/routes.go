package hub

import (
	"github.com/lode-agent/lode/lode/hub/api"
	"github.com/lode-agent/lode/lode/internal/openapi"
	"github.com/lode-agent/lode/repo/githost"
)

// A route says how a request is served, to whom, and how it is documented.
type route struct {
	method, path string
	access       access
	git          bool // takes a token as a password, and refuses in plain text
	serve        func(*exchange) error

	name, summary string // a route with no name is not documented
	params        []openapi.Parameter
	request       any // as for [openapi.Operation.Take]
	status        int
	response      any // as for [openapi.Operation.Respond]
}

// An access says who may use a route. An admin may use all of them.
type access string

const (
	public access = "anyone"
	users  access = "any user"
	owner  access = "the session's owner"
	admins access = "admins"
)

const (
	jsonMedia     = "application/json"
	linesMedia    = "application/x-ndjson"
	markdownMedia = "text/markdown; charset=utf-8"
	htmlMedia     = "text/html; charset=utf-8"
	bytesMedia    = "application/octet-stream"
)

func routes() []route {
	const session = "/sessions/{id}"
	command := []openapi.Parameter{
		openapi.Header(api.HeaderCommand, "The command, percent-encoded. Required."),
		openapi.Header(api.HeaderDir, "Where to run it, percent-encoded."),
		openapi.Header(api.HeaderTimeout, "Milliseconds before it is stopped, clamped to the range of timeout_ms."),
	}
	page := []openapi.Parameter{
		openapi.Number("after", "Only events with a greater seq."),
		openapi.Number("limit", "At most so many events, unless 0."),
		openapi.Query("format", "json gives one array, in place of a line for each event."),
	}
	events := openapi.Stream{Media: linesMedia, Events: map[string]any{"event": api.Event{}}}

	return []route{{
		method: "GET", path: "/health", access: public, serve: (*exchange).health,
		name: "health", summary: "Check that the hub is up", status: 200, response: api.Health{},
	}, {
		method: "GET", path: "/guide", access: public, serve: serveGuide(hubGuide),
		name: "guide", summary: "Read how to work here", status: 200, response: openapi.Media(markdownMedia),
	}, {
		method: "GET", path: "/guide/okf", access: public, serve: serveGuide(okfGuide),
		name: "okfGuide", summary: "Read a summary of the Open Knowledge Format", status: 200, response: openapi.Media(markdownMedia),
	}, {
		method: "GET", path: "/docs", access: public, serve: (*exchange).docs,
		name: "docs", summary: "Read this API as a web page", status: 200, response: openapi.Media(htmlMedia),
	}, {
		method: "GET", path: "/docs/openapi.json", access: public, serve: (*exchange).openAPI,
		name: "openAPI", summary: "Get this API as an OpenAPI document", status: 200, response: struct{}{},
	}, {
		method: "GET", path: "/me", access: users, serve: (*exchange).me,
		name: "me", summary: "See whose token this is", status: 200, response: api.Me{},
	}, {
		method: "GET", path: "/tokens", access: users, serve: (*exchange).tokens,
		name: "listTokens", summary: "List your tokens, the oldest first", status: 200, response: []api.Token{},
	}, {
		method: "POST", path: "/tokens", access: users, serve: (*exchange).createToken,
		name: "createToken", summary: "Make yourself a token", request: api.NewToken{}, status: 201, response: api.Token{},
	}, {
		method: "DELETE", path: "/tokens/{id}", access: users, serve: (*exchange).revokeToken,
		name: "revokeToken", summary: "Revoke a token of yours or, as an admin, anyone's", status: 200, response: api.Revoked{},
	}, {
		method: "POST", path: "/sessions", access: users, serve: (*exchange).createSession,
		name: "createSession", summary: "Open a session", request: api.NewSession{}, status: 201, response: api.Session{},
	}, {
		method: "GET", path: "/sessions", access: users, serve: (*exchange).listSessions,
		name: "listSessions", summary: "List everyone's live sessions, the newest first", status: 200, response: []api.Session{},
		params: []openapi.Parameter{
			openapi.Query("all", "Unless false or 0, also those that have ended."),
			openapi.Query("user", "Only this user's, by id or name."),
			openapi.Query("before", "Only those older than the session with this id."),
			openapi.Number("limit", "At most so many: 500 or fewer."),
		},
	}, {
		method: "GET", path: session, access: users, serve: (*exchange).showSession,
		name: "getSession", summary: "Get a session, in any state", status: 200, response: api.Session{},
	}, {
		method: "DELETE", path: session, access: owner, serve: (*exchange).closeSession,
		name: "closeSession", summary: "Close a session, and discard what it has not pushed", status: 200, response: api.Session{},
	}, {
		method: "POST", path: session + "/exec", access: owner, serve: (*exchange).exec,
		name: "exec", summary: "Run a command", request: api.Exec{}, status: 200, response: api.ExecResult{},
	}, {
		method: "POST", path: session + "/exec/stdin", access: owner, serve: (*exchange).execWithInput,
		name: "execWithInput", summary: "Run a command on the request's body", params: command,
		request: openapi.Media(bytesMedia), status: 200, response: api.ExecResult{},
	}, {
		method: "POST", path: session + "/exec/stream", access: owner, serve: (*exchange).execStreaming,
		name: "execStreaming", summary: "Run a command on the request's body, and get all its output as it comes", params: command,
		request: openapi.Media(bytesMedia), status: 200, response: openapi.Stream{Media: linesMedia, Events: map[string]any{"frame": api.Frame{}}},
	}, {
		method: "GET", path: session + "/log", access: users, serve: (*exchange).sessionLog,
		name: "readLog", summary: "Read the audit log of a session of yours, the oldest event first", params: page, status: 200, response: events,
	}, {
		method: "GET", path: "/admin/audit", access: admins, serve: (*exchange).wholeLog,
		name: "readAudit", summary: "Read the whole audit log", params: page, status: 200, response: events,
	}, {
		method: "GET", path: "/admin/users", access: admins, serve: (*exchange).users,
		name: "listUsers", summary: "List the users", status: 200, response: []api.User{},
	}, {
		method: "POST", path: "/admin/users", access: admins, serve: (*exchange).createUser,
		name: "createUser", summary: "Add a user", request: api.NewUser{}, status: 201, response: api.User{},
	}, {
		method: "DELETE", path: "/admin/users/{user}", access: admins, serve: (*exchange).removeUser,
		name: "removeUser", summary: "Revoke a user's tokens for good, and close their sessions", status: 200, response: api.User{},
	}, {
		method: "POST", path: "/admin/users/{user}/tokens", access: admins, serve: (*exchange).createUserToken,
		name: "createUserToken", summary: "Make a token for a user", request: api.NewToken{}, status: 201, response: api.Token{},
	}, {
		method: "GET", path: "/admin/status", access: admins, serve: (*exchange).status,
		name: "status", summary: "Get the hub's status", status: 200, response: api.Status{},
	}, {
		method: "GET", path: "/admin/remote", access: admins, serve: (*exchange).remote,
		name: "remote", summary: "Get the status of the upstream repository", status: 200, response: githost.UpstreamStatus{},
	}, {
		method: "GET", path: "/admin/remote/log", access: admins, serve: (*exchange).remoteLog,
		name: "remoteLog", summary: "List the latest attempts to reach it, the newest first", status: 200, response: []githost.Attempt{},
	}, {
		method: "POST", path: "/admin/remote/sync", access: admins, serve: (*exchange).syncRemote,
		name: "syncRemote", summary: "Bring main level with it now", status: 200, response: githost.UpstreamStatus{},
	}, {
		path: "/mcp", access: users, serve: (*exchange).serveMCP,
	}, {
		path: "/git/knowledge.git/{rest...}", access: users, git: true, serve: (*exchange).serveGit,
	}, {
		path: "/git/session/{id}/knowledge.git/{rest...}", access: owner, git: true, serve: (*exchange).serveGit,
	}}
}
