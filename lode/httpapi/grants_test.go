package httpapi_test

import (
	"context"
	"fmt"
	"net/http"
	"testing"

	"github.com/lode-agent/lode/lode"
	"github.com/lode-agent/lode/lode/httpapi"
	"github.com/lode-agent/lode/provider/scripted"
)

type shellArgs struct{ Line string }

func (a shellArgs) CommandLine() string { return a.Line }

func TestGrantsAreTheirOwnersToListAndRevoke(t *testing.T) {
	sh := lode.NewTool("sh", "Run.", func(context.Context, shellArgs) (string, error) { return "ran", nil })
	s := serve(t, lode.Config{Tools: []lode.Tool{sh}}, httpapi.Options{Authorize: func(r *http.Request) (httpapi.Caller, error) {
		caller := httpapi.Caller{Owner: r.Header.Get("User"), Admin: r.Header.Get("User") == "admin"}
		if r.Header.Get("Limited") != "" {
			caller.Allow = lode.Allow("todo")
		}
		return caller, nil
	}}, scripted.Use("sh", `{"Line": "git status && make"}`))
	session, path := s.session(lode.Spec{Owner: "ada", Approve: []string{"sh"}})
	result, err := session.Run(t.Context(), "Go.")
	ok(t, err)

	always, limited := fmt.Sprintf(`{"id": %q, "answer": "always"}`, result.Question.ID), []string{"User", "ada", "Limited", "yes"}
	s.want("POST "+path+"/answer", always, 403, "", limited...)
	s.want("POST "+path+"/answer", always, 202, "", "User", "ada")
	grants, err := session.Grants(t.Context())
	ok(t, err)
	first, second := "/grants/"+grants[0].ID, "/grants/"+grants[1].ID

	s.want("GET /v0/grants", "", 200, fmt.Sprintf(`"created":%d,`, grants[0].Created.UnixMilli()), "User", "ada")
	s.want("GET "+path+"/grants", "", 200, `"tool":"sh","command":"git status"`, "User", "admin")
	s.want("GET "+path+"/grants", "", 404, "not_found", "User", "bob")
	s.want("DELETE "+path+first, "", 404, "not_found", "User", "bob")
	for _, other := range []string{"bob", "admin"} {
		s.want("GET /v0/grants", "", 200, `{"grants":[]}`, "User", other)
		s.want("DELETE /v0"+first, "", 404, "no_grant", "User", other)
	}
	s.want("DELETE /v0"+first, "", 200, grants[0].ID, limited...)
	s.want("DELETE "+path+second, "", 200, grants[1].ID, limited...)
	s.want("DELETE "+path+second, "", 404, "no_grant", limited...)
	s.want("GET "+path+"/grants", "", 200, `{"grants":[]}`, limited...)
}
