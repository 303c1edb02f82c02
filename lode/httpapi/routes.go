package httpapi

import (
	"net/http"
	"strings"

	"github.com/lode-agent/lode/lode"
	"github.com/lode-agent/lode/lode/internal/openapi"
	"github.com/lode-agent/lode/lode/internal/wire"
	"github.com/lode-agent/lode/repo"
)

// A route says how a request is served and how it is documented.
// A path with {id} in it is served only to those who can reach that session.
type route struct {
	method, path string
	serve        func(*exchange) error
	probe        bool // takes any method, and needs no token
	startsWork   bool // is refused after Drain
	bodyOptional bool
	takesImages  bool // has room for them in its body

	name, summary string
	params        []openapi.Parameter
	request       any // a value of the JSON body's type, or nil
	status        int
	response      any   // as for [openapi.Operation.Respond]
	refusals      []int // besides those that the fields above imply
}

const (
	plainText   = "text/plain; charset=utf-8"
	eventStream = "text/event-stream"
)

func routes() []route {
	const session = "/v0/sessions/{id}"
	after := openapi.Number("after", "The index of the first entry.")
	file := openapi.Number("file", "The index of the one file wanted, whose patch may then be longer.")
	return []route{{
		method: "GET", path: "/_health", serve: (*exchange).health, probe: true,
		name: "health", summary: "Check that the process is alive",
		status: 200,
	}, {
		method: "GET", path: "/_ready", serve: (*exchange).ready, probe: true,
		name: "ready", summary: "Check that the server takes work",
		status: 200, refusals: []int{503},
	}, {
		method: "GET", path: "/openapi.json", serve: (*exchange).openAPI,
		name: "openAPI", summary: "Get this document",
		status: 200, response: wire.Object{},
	}, {
		method: "POST", path: "/v0/sessions", serve: (*exchange).create, startsWork: true, takesImages: true,
		name: "createSession", summary: "Create a session on a branch of a repository",
		request: wire.Create{}, status: 201, response: wire.Status{}, refusals: []int{409, 502},
	}, {
		method: "GET", path: "/v0/sessions", serve: (*exchange).listOrSearch,
		name: "listSessions", summary: "List sessions, the most recently active first; or, with any parameter but limit, search them, with those that need a person first",
		params: []openapi.Parameter{
			openapi.Number("limit", "At most so many sessions. Without it a list has all, and a search 50. A search has at most 500."),
			openapi.Query("q", "Words that must each occur in the first message, in any order and letter case."),
			openapi.Query("state", "States and needs, separated by commas, of which a session must have one. The name needs stands for any need."),
			openapi.Query("repo", "Text that must occur in source.url, in any letter case."),
			openapi.Query("owner", "The session's owner, or their name."),
			openapi.Query("cursor", "The next of the page before."),
		},
		status: 200, response: wire.List[wire.Status]{}, refusals: []int{400},
	}, {
		method: "GET", path: "/v0/me", serve: (*exchange).me,
		name: "getCaller", summary: "Get who the caller is, and what they can give a new session",
		status: 200, response: wire.Me{},
	}, {
		method: "GET", path: session, serve: (*exchange).status,
		name: "getSession", summary: "Get a session's status",
		status: 200, response: wire.Status{},
	}, {
		method: "DELETE", path: session, serve: (*exchange).delete,
		name: "deleteSession", summary: "Delete a session with its log and checkout",
		status: 200, response: wire.Deleted{}, refusals: []int{409},
	}, {
		method: "POST", path: session + "/messages", serve: (*exchange).send, startsWork: true, takesImages: true,
		name: "sendMessage", summary: "Start or steer a run, or narrow the session",
		request: wire.Message{}, status: 202, response: wire.Sent[wire.Status]{}, refusals: []int{409},
	}, {
		method: "GET", path: session + "/messages", serve: (*exchange).poll,
		name: "readLog", summary: "Read the log, waiting for more if asked to",
		params: []openapi.Parameter{
			after,
			openapi.Number("wait", "Seconds, up to 60, to wait for an entry while the session is running."),
			openapi.Number("limit", "At most so many entries, unless 0."),
		},
		status: 200, response: wire.Page[wire.Entry]{},
	}, {
		method: "GET", path: session + "/events", serve: (*exchange).events,
		name: "streamEvents", summary: "Follow the log, the model's live text and the calls' progress as server-sent events",
		params: []openapi.Parameter{after, openapi.Header(lastEventID, "The index of the last entry received. It overrides after.")},
		status: 200, response: eventTypes(), refusals: []int{400},
	}, {
		method: "GET", path: session + "/live", serve: (*exchange).live,
		name: "getLive", summary: "Get the status, the end of the log, the model's live text and the calls' progress, without waiting",
		params: []openapi.Parameter{after, openapi.Number("last", "At most so many entries, the newest, unless 0.")},
		status: 200, response: wire.Live[wire.Status, wire.Entry]{},
	}, {
		method: "POST", path: session + "/answer", serve: (*exchange).answer, startsWork: true,
		name: "answerQuestion", summary: "Answer the pending question, after which work goes on",
		request: wire.Answer{}, status: 202, response: wire.Status{}, refusals: []int{409},
	}, {
		method: "POST", path: session + "/abort", serve: (*exchange).abort, bodyOptional: true,
		name: "abort", summary: "Stop the run or checkout, or withdraw the pending question",
		request: wire.Keyed{}, status: 202, response: wire.Aborting{}, refusals: []int{409},
	}, {
		method: "POST", path: session + "/dismiss", serve: (*exchange).dismiss, bodyOptional: true,
		name: "dismiss", summary: "Say that a session which stopped short needs nobody",
		request: wire.Keyed{}, status: 200, response: wire.Status{}, refusals: []int{409},
	}, {
		method: "POST", path: session + "/fork", serve: (*exchange).fork, startsWork: true,
		name: "forkSession", summary: "Copy a session, with its conversation and files as they were just after an entry",
		request: wire.Fork{}, status: 201, response: wire.Status{}, refusals: []int{409},
	}, {
		method: "POST", path: session + "/undo", serve: (*exchange).undo, startsWork: true, bodyOptional: true,
		name: "undoRun", summary: "Put back the files that the last run changed, and tell the model",
		request: wire.Keyed{}, status: 200, response: lode.UndoReport{}, refusals: []int{409},
	}, {
		method: "POST", path: session + "/redo", serve: (*exchange).redo, startsWork: true, bodyOptional: true,
		name: "redoRun", summary: "Reverse the latest undo",
		request: wire.Keyed{}, status: 200, response: lode.UndoReport{}, refusals: []int{409},
	}, {
		method: "PUT", path: session + "/credentials", serve: (*exchange).refresh,
		name: "refreshCredentials", summary: "Replace the session's credentials",
		request: wire.Refresh{}, status: 200, response: wire.Status{}, refusals: []int{409},
	}, {
		method: "GET", path: session + "/diff", serve: (*exchange).diff,
		name: "getDiff", summary: "Get what the session has not published, as a unified diff",
		status: 200, response: openapi.Media(plainText), refusals: []int{409},
	}, {
		method: "GET", path: session + "/changes", serve: (*exchange).changes,
		name: "getChanges", summary: "Get what the session has not published, file by file and with bounded patches",
		params: []openapi.Parameter{file},
		status: 200, response: repo.Comparison{}, refusals: []int{400, 409},
	}, {
		method: "GET", path: session + "/review", serve: (*exchange).review,
		name: "getReview", summary: "Get the publish that waits for approval, with exactly the changes that a yes would publish",
		params: []openapi.Parameter{file},
		status: 200, response: wire.Proposal{}, refusals: []int{400, 409},
	}, {
		method: "POST", path: session + "/review", serve: (*exchange).askAgain, startsWork: true,
		name: "askAgain", summary: "Have the question about a publish replaced, if its files have changed",
		request: wire.AskAgain{}, status: 202, response: wire.Status{}, refusals: []int{409},
	}, {
		method: "DELETE", path: session + "/queue/{message}", serve: (*exchange).withdraw,
		name: "withdrawMessage", summary: "Take a message out of the queue, unless it is already in the log",
		status: 200, response: wire.Withdrawn{}, refusals: []int{409},
	}, {
		method: "GET", path: session + "/images/{image}", serve: (*exchange).image,
		name: "getImage", summary: "Get an image that an entry of the log names",
		status: 200, response: openapi.Media("image/*"),
	}, {
		method: "GET", path: session + "/grants", serve: (*exchange).grants,
		name: "listSessionGrants", summary: "List the grants that hold for a session: its owner's for the project, then its own",
		status: 200, response: wire.Grants{},
	}, {
		method: "DELETE", path: session + "/grants/{grant}", serve: (*exchange).revoke,
		name: "revokeSessionGrant", summary: "Revoke a grant of the session's, or of its owner's",
		status: 200, response: wire.Revoked{}, refusals: []int{409},
	}, {
		method: "GET", path: "/v0/grants", serve: (*exchange).grants,
		name: "listGrants", summary: "List the grants that the caller's sessions were given with the answer always, the oldest first",
		status: 200, response: wire.Grants{},
	}, {
		method: "DELETE", path: "/v0/grants/{grant}", serve: (*exchange).revoke,
		name: "revokeGrant", summary: "Revoke one of the caller's grants",
		status: 200, response: wire.Revoked{},
	}}
}

// match finds a request's route and the values of its path's wildcards.
// It stands in for http.ServeMux because this API never redirects, and answers
// a wrong method, HEAD included, with 404.
func match(routes []route, r *http.Request) (*route, map[string]string) {
	path := segments(r.URL.Path)
	for i := range routes {
		if rt := &routes[i]; rt.probe || rt.method == r.Method {
			if params, ok := bind(segments(rt.path), path); ok {
				return rt, params
			}
		}
	}
	return nil, nil
}

func bind(pattern, path []string) (params map[string]string, ok bool) {
	if len(pattern) != len(path) {
		return nil, false
	}
	params = map[string]string{}
	for i, segment := range pattern {
		if name, ok := wildcard(segment); ok {
			params[name] = path[i]
		} else if segment != path[i] {
			return nil, false
		}
	}
	return params, true
}

func segments(path string) []string { return strings.Split(strings.TrimPrefix(path, "/"), "/") }

func wildcard(segment string) (name string, ok bool) {
	return strings.CutPrefix(strings.TrimSuffix(segment, "}"), "{")
}
