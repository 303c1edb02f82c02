package luntest

import (
	"net/http"
	"strings"
	"testing"
	"time"
)

const (
	someCommit   = "0123456789012345678901234567890123456789"
	someFunction = `{"name": "f", "module": "M", "function": "M.f'", "signature": "Eff [] Nat"}`
	someRequest  = `{"source": {"url": "https://github.com/acme/shop", "branch": "main", "commit": "` + someCommit + `"},
		"functions": [` + someFunction + `], "graphs": [{"name": "f", "program": "f"}]}`
)

func changed(old, replacement string) string {
	return strings.Replace(someRequest, old, replacement, 1)
}

func withCredentials(credentials string) string {
	return changed(`"branch"`, `"credentials": `+credentials+`, "branch"`)
}

func TestInvalidBuildRequestsNameTheirKey(t *testing.T) {
	s := New(t, Options{WithoutLean: true, Hosted: true})
	credentials := credentialsJSON("o", "repositories.read", time.Hour)
	for request, fragment := range map[string]string{
		"": "not JSON", "\"\xff\"": "not UTF-8", "[]": "the body must be an object",

		changed(`"branch"`, `"branch": "a", "branch"`):                    "duplicate key",
		changed(`"source"`, `"Source"`):                                   "source must",
		changed("https://github.com", "file://"):                          "local mode",
		changed("github.com", "github.com:443"):                           "source.url",
		changed("acme/shop", "acme/shop/tree"):                            "source.url",
		changed("acme/shop", "acme/.."):                                   "source.url",
		changed("main", "a.lock/b"):                                       "source.branch",
		changed("main", "-b"):                                             "source.branch",
		changed("main", "a b"):                                            "source.branch",
		changed(someCommit, "0123456"):                                    "source.commit",
		changed(`"branch"`, `"path": "a/../b", "branch"`):                 "source.path",
		changed(`"branch"`, `"directory": "/a", "branch"`):                "source.directory",
		changed(someFunction, ""):                                         "functions must",
		changed(someFunction, someFunction+","+someFunction):              "functions[1].name",
		changed(`"M"`, `"M\nimport X"`):                                   "functions[0].module",
		changed("Eff [] Nat", `Eff []\nNat`):                              "functions[0].signature",
		changed("Eff [] Nat", " "):                                        "functions[0].signature",
		changed("Eff [] Nat", strings.Repeat("→", 4097)):                  "functions[0].signature",
		changed(`"module"`, `"producer": 1, "module"`):                    "functions[0].producer",
		changed(`"program": "f"`, `"program": "f\r\n"`):                   "graphs[0].program",
		changed(`"program"`, `"inputTypes": {"a-b": "Nat"}, "program"`):   "graphs[0].inputTypes",
		changed(`"program"`, `"dependencies": {"f": "x"}, "program"`):     "graphs[0].dependencies.f",
		withCredentials(strings.Replace(credentials, "u/c", "u/d", 1)):    "credentials.account",
		withCredentials(strings.Replace(credentials, "github", "s3", 1)):  "credentials.warrant",
		withCredentials(strings.Replace(credentials, `"10"`, "10", 1)):    "caveats[1].value",
		strings.Replace(withCredentials(credentials), ".com", ".test", 1): "github.com or gitlab.com",
	} {
		expect(t, s, "POST /v0/builds", request, http.StatusBadRequest, fragment)
	}
	expect(t, s, "POST /v0/builds", strings.Repeat(" ", maxBody+1), http.StatusBadRequest, "too large")
}

func TestBuildIdentity(t *testing.T) {
	s := New(t, Options{WithoutLean: true})
	defer s.HoldBuilds()()
	public := submit(t, s, someRequest)
	for request, same := range map[string]bool{
		changed("github.com/acme/shop", "GitHub.com/acme/shop.git/"):          true,
		changed(`"functions"`, `"open": null, "unknown": 1, "functions"`):     true,
		changed("Eff [] Nat", strings.Repeat("→", 4096)):                      false,
		withCredentials(credentialsJSON("o", "repositories.read", time.Hour)): false,
	} {
		if got := submit(t, s, request) == public; got != same {
			t.Errorf("%.200s: same id = %v, want %v", request, got, same)
		}
	}
	as := func(org string, ttl time.Duration) string {
		return submit(t, s, withCredentials(credentialsJSON(org, "repositories.read", ttl)))
	}
	if first := as("o", time.Hour); first != as("o", time.Minute) || first == as("p", time.Hour) {
		t.Error("an id must depend on the organization, and on nothing else in the credentials")
	}
}

func TestBuildLifeAndOrderOfChecks(t *testing.T) {
	s := New(t, Options{WithoutLean: true, Token: "secret"})
	for request, want := range map[string]int{"GET /_health": 200, "GET /nowhere": 401, "POST /v0/builds": 401} {
		if code, _, err := try(t, s, "wrong", request, ""); code != want {
			t.Errorf("%s with a wrong token = %d, %v; want %d", request, code, err, want)
		}
	}
	release := s.HoldBuilds()
	id := submit(t, s, someRequest)
	path := "/v0/builds/" + id
	await(t, s, id, building)
	expect(t, s, "POST "+path+"/functions/unknown", "{", http.StatusConflict, "building")
	expect(t, s, "POST "+path+"/functions/a-b", "{", http.StatusNotFound, "malformed")

	s.Restart()
	expect(t, s, "GET "+path, "", http.StatusOK, `"error":"lun restarted`)
	expect(t, s, "POST "+path+"/graphs/f", "", http.StatusConflict, "failed")
	release()
	if again := submit(t, s, someRequest); again != id {
		t.Errorf("a failed build restarted as %s, want %s", again, id)
	}
	await(t, s, id, ready)
	s.Restart()
	expect(t, s, "POST /v0/builds", someRequest, http.StatusOK, `"runtimeContract":"stateless-producers-v4"`)
	expect(t, s, "GET "+path+"/log", "", http.StatusOK, someCommit)
	for _, request := range []string{
		"GET /v0/builds", "DELETE " + path, "GET " + path + "/functions/f", "GET /v0/builds/abc",
		"GET /v0/builds/" + strings.Repeat("0", 64), "POST " + path + "/functions/g", "POST " + path + "/graphs/g",
	} {
		expect(t, s, request, "{", http.StatusNotFound, `{"error":`)
	}
	expect(t, s, "POST "+path+"/functions/f", "", http.StatusBadGateway, "without Lean")
	expect(t, s, "POST "+path+"/graphs/f", "", http.StatusBadGateway, "without Lean")
}

func TestBuildTimesOut(t *testing.T) {
	s := New(t, Options{WithoutLean: true, BuildTimeout: time.Millisecond})
	defer s.HoldBuilds()()
	if got := await(t, s, submit(t, s, someRequest), failed); got.Error != "the build timed out" {
		t.Errorf("error = %q", got.Error)
	}
}

func TestAuthorityIsValidatedAndRecorded(t *testing.T) {
	s := New(t, Options{WithoutLean: true})
	credentials := credentialsJSON("o", "repositories.read", time.Hour)
	id := await(t, s, submit(t, s, withCredentials(credentials)), ready).ID
	sameJSON(t, string(s.Requests()[0].Credentials), credentials)

	const capability = `{"provider": "s3", "connection": "c", "maxRequestBytes": 1, "maxResponseBytes": 2,
		"scopes": [{"operation": "objects.read", "root": ["ledgers"], "descendants": true}]}`
	connectors := `{"f": [{"provider": "s3", "connection": "c", "account": "u/c", "organization": ` + capability +
		`, "connectionPermissions": ` + capability + `, "cell": ` + capability + `, "warrants": [{"operation": "objects.read",
		"cost": 0, "warrant": ` + warrantJSON("o", "s3", "objects.read", time.Now()) + `}]}]}`
	good, call := `{`+granted+`, "connectors": `+connectors+`}`, "POST /v0/builds/"+id+"/functions/f"
	but := func(old, replacement string) string { return strings.Replace(good, old, replacement, 1) }
	for body, fragment := range map[string]string{
		`[]`: "must be an object", `{"policy": null}`: "policy must", `{"inputs": null}`: "inputs must",
		`{"input": [{"a": 1, "a": 1}]}`: "duplicate key",

		but(`"domains"`, `"hosts"`):                      "policy.domains",
		but(`"Trace"`, `"Shell"`):                        "policy.effects[0]",
		but(`"binding"`, `"bound"`):                      "binding must",
		but(`"user_id": "u"`, `"user_id": "u/"`):         "binding.user_id",
		but(`"cell"`, `"extra": 1, "cell"`):              "extra",
		but(`"ledgers"`, `".."`):                         "organization.scopes[0].root[0]",
		but(`RequestBytes": 1`, `RequestBytes": 0`):      "organization.maxRequestBytes",
		but(`"action": "objects.read"`, `"action": "x"`): "warrants[0].warrant",
	} {
		expect(t, s, call, body, http.StatusBadRequest, fragment)
	}
	expect(t, s, call, good, http.StatusBadGateway, "without Lean")
	last := s.Requests()[len(s.Requests())-1]
	if last.Route != Function || last.Build != id || last.Name != "f" || string(last.Body) != good {
		t.Errorf("recorded %+v", last)
	}
	sameJSON(t, `{"policy": `+string(last.Policy)+`, "binding": `+string(last.Binding)+`, "connectors": `+string(last.Connectors)+`}`, good)
}

func TestFaults(t *testing.T) {
	s := New(t, Options{WithoutLean: true})
	id := await(t, s, submit(t, s, someRequest), ready).ID
	poll, call := "GET /v0/builds/"+id, "POST /v0/builds/"+id+"/functions/f"
	large := `{"output": "` + strings.Repeat("a", 1<<20) + `"}`
	s.Inject(Fault{Route: Function, Drop: true})
	s.Inject(Fault{Route: Status, Status: http.StatusBadGateway, Times: 2})
	s.Inject(Fault{Route: Function, Body: large})
	s.Inject(Fault{Route: Function, Status: http.StatusGatewayTimeout, Times: -1})
	s.Inject(Fault{Route: Status, Delay: time.Millisecond})

	for _, want := range []int{502, 502, 200, 200} {
		expect(t, s, poll, "", want, "{")
	}
	if code, _, err := try(t, s, "", call, "{}"); err == nil {
		t.Errorf("a dropped request got %d", code)
	}
	expect(t, s, call, "", http.StatusOK, large)
	for range 3 {
		expect(t, s, call, "", http.StatusGatewayTimeout, `{"error":`)
	}

	s.Inject(Fault{Delay: time.Hour})
	seen, ended := len(s.Requests()), make(chan error)
	go func() {
		_, _, err := try(t, s, "", poll, "")
		ended <- err
	}()
	for len(s.Requests()) == seen {
		time.Sleep(time.Millisecond)
	}
	if closeErr, err := s.Close(), <-ended; closeErr != nil || err == nil {
		t.Errorf("Close = %v and the delayed request's error = %v; want it cut off", closeErr, err)
	}
}
