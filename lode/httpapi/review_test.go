package httpapi_test

import (
	"context"
	"errors"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/lode-agent/lode/lode"
	"github.com/lode-agent/lode/lode/client"
	"github.com/lode-agent/lode/lode/httpapi"
	"github.com/lode-agent/lode/policy/sandbox/sandboxtest"
	"github.com/lode-agent/lode/provider/scripted"
	"github.com/lode-agent/lode/repo"
	"github.com/lode-agent/lode/repo/repotest"
	"github.com/lode-agent/lode/tool/workspace"
)

func TestAPublishIsReviewedAsItIsNow(t *testing.T) {
	origin := repotest.Bare(t, map[string]string{"a": "one\n"})
	publishing := lode.Toolkit{Name: "publishing", Tools: []string{"publish"}, Open: func(_ context.Context, env *lode.Env) (*lode.Kit, error) {
		return &lode.Kit{Tools: []lode.Tool{workspace.Publish(env.Checkout)}}, nil
	}}
	s := serve(t, lode.Config{Sandbox: sandboxtest.Runner(t), Toolkits: []lode.Toolkit{publishing}}, httpapi.Options{},
		scripted.Use("publish", `{"message": "Count on"}`), scripted.Say("Done."))
	session, path := s.session(lode.Spec{Source: origin.Source(), Approve: []string{"publish"}})
	status, err := session.Status(t.Context())
	ok(t, err)
	write := func(text string) { ok(t, os.WriteFile(filepath.Join(status.Dir, "a"), []byte(text), 0o600)) }
	asked := func() string {
		result, err := session.Wait(t.Context())
		ok(t, err)
		return result.Question.ID
	}
	write("two\n")
	s.want("GET "+path+"/changes", "", 200, `"patch":"@@ -1 +1 @@\n-one\n+two\n"`)
	s.want("GET "+path+"/changes?file=1", "", 200, `"total":1,"files":[]`)
	s.want("GET "+path+"/changes?file=a", "", 400, "index")
	s.want("GET "+path+"/review", "", 409, "no publish")
	s.want("POST "+path+"/messages", `{"text": "Publish."}`, 202, `"title":"Publish."`)
	id := asked()
	s.want("GET "+path+"/review", "", 200, `+two\n`)

	write("three\n")
	s.want("GET "+path+"/review", "", 200, `"stale":true`)
	s.want("POST "+path+"/answer", `{"id": "`+id+`", "answer": "yes"}`, 409, `"code":"stale"`)
	id = asked()
	write("four\n")
	s.want("POST "+path+"/review", `{"id": "`+id+`"}`, 202, "")
	id = asked()

	c, err := client.New(s.url, client.Options{HTTPClient: &http.Client{Transport: &http.Transport{DisableKeepAlives: true}}})
	ok(t, err)
	write("five\n")
	if err := c.Session(session.ID()).Answer(t.Context(), id, "yes"); !errors.Is(err, lode.ErrStale) || !errors.Is(err, lode.ErrConflict) {
		t.Errorf("the client's error is %v", err)
	}
	id = asked()
	shown, err := c.Session(session.ID()).Proposal(t.Context(), repo.CompareQuery{})
	ok(t, err)
	for range 2 {
		s.want("POST "+path+"/answer", `{"id": "`+id+`", "answer": "yes", "requestKey": "k"}`, 202, "")
	}
	_, err = session.Wait(t.Context())
	ok(t, err)
	if diff := cmp.Diff(shown.Tree+" "+shown.Message, origin.Git(t, "log", "-1", "--format=%T %s", "main")); diff != "" {
		t.Errorf("(-shown +published):\n%s", diff)
	}
}

func TestOwnersAreFoundByName(t *testing.T) {
	s := serve(t, lode.Config{}, httpapi.Options{
		Authorize: func(r *http.Request) (httpapi.Caller, error) {
			return httpapi.Caller{Owner: r.Header.Get("User"), Admin: r.Header.Get("User") == ""}, nil
		},
		OwnerNames: func(context.Context) (map[string]string, error) {
			return map[string]string{"1": "ann", "2": "bob"}, nil
		},
	})
	session, _ := s.session(lode.Spec{Owner: "1"})
	s.want("GET /v0/me", "", 200, `"ownerNames":{"1":"ann","2":"bob"}`)
	s.want("GET /v0/me", "", 200, `"ownerNames":{"2":"bob"}`, "User", "2")
	s.want("GET /v0/sessions?owner=ann", "", 200, session.ID())
	s.want("GET /v0/sessions?owner=1", "", 200, session.ID())
	s.want("GET /v0/sessions?owner=ann", "", 200, `{"sessions":[],`, "User", "2")
}

func TestTheInboxIsTheCallersOwn(t *testing.T) {
	s := serve(t, lode.Config{}, httpapi.Options{Authorize: func(r *http.Request) (httpapi.Caller, error) {
		if name := r.Header.Get("User"); name != "" {
			return httpapi.Caller{Owner: name, Allow: lode.Allow("hold", "todo")}, nil
		}
		return httpapi.Caller{Admin: true}, nil
	}}, scripted.Use("hold", "{}"))
	s.want("GET /v0/me", "", 200, `{"owner":"ann","admin":false,"agents":["build"],"tools":["hold","todo"],"models":[],"defaultModel":"scripted","hosts":[]}`, "User", "ann")
	session, path := s.session(lode.Spec{Owner: "ann", Message: "Take 5% off"})
	s.session(lode.Spec{Owner: "bob", Message: "Take 50 off"})
	s.want("GET /v0/sessions?q=5%25+TAKE&state=running,idle", "", 200, session.ID())
	s.want("GET /v0/sessions?q=5%25", "", 200, `{"sessions":[],"needing":0}`, "User", "bob")
	s.want("GET /v0/sessions?owner=ann", "", 200, `{"sessions":[],`, "User", "bob")
	s.want("GET /v0/sessions?q=&limit=1", "", 200, `"next":"`)
	s.want("GET /v0/sessions?q=5%", "", 400, "escaped")
	s.want("GET /v0/sessions?state=asleep", "", 400, "the states are")
	if plain := s.want("GET /v0/sessions?limit=1", "", 200, ""); strings.Contains(plain, `"needing"`) {
		t.Errorf("the plain list is %s", plain)
	}

	for update, err := range session.Watch(t.Context(), 0) {
		if ok(t, err); update.Progress != nil {
			break
		}
	}
	key := strings.Repeat("a", 32)
	s.want("POST "+path+"/messages", `{"text": "Wait", "messageKey": "`+key+`"}`, 202, `"queue":[{"id":"`+key+`","text":"Wait"}]`)
	s.want("DELETE "+path+"/queue/"+key, "", 404, "not_found", "User", "bob")
	s.want("DELETE "+path+"/queue/"+key, "", 200, `{"withdrawn":"`+key)
	s.want("DELETE "+path+"/queue/"+strings.Repeat("b", 32), "", 404, "no_message")
	for range 2 {
		s.want("POST "+path+"/abort", `{"requestKey": "k"}`, 202, "aborting")
		_, _ = session.Wait(t.Context())
	}
	s.want("POST "+path+"/dismiss", "", 404, "not_found", "User", "bob")
	s.want("POST "+path+"/dismiss", "", 200, `"needs":null`)
	fork := anID.FindString(s.want("POST "+path+"/fork", `{"at": 1, "requestKey": "k"}`, 201, `"requestKey":"k"`))
	s.want("POST "+path+"/fork", `{"at": 1, "requestKey": "k"}`, 201, fork)
	s.want("POST "+path+"/messages", `{"text": "-", "controlOnly": true, "agent": "build"}`, 202, "")
}
