package httpapi_test

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/lode-agent/lode/lode"
	"github.com/lode-agent/lode/lode/httpapi"
	"github.com/lode-agent/lode/provider/scripted"
	"github.com/lode-agent/lode/tool"
)

func TestLiveSumsUpARun(t *testing.T) {
	talk := lode.NewTool("talk", "Write a long line.", func(ctx context.Context, _ struct{}) (string, error) {
		fmt.Fprint(tool.Output(ctx), strings.Repeat("é", 5000))
		fmt.Fprint(tool.Output(ctx), "!")
		return "Said.", nil
	})
	both := scripted.Reply{Calls: append(scripted.Use("talk", "{}").Calls, scripted.Use("hold", "{}").Calls...)}
	s := serve(t, lode.Config{Tools: []lode.Tool{talk}}, httpapi.Options{}, both)
	session, path := s.session(lode.Spec{Message: "Go"})
	await := func(done func(lode.Update) bool) {
		for u, err := range session.Watch(t.Context(), 0) {
			if ok(t, err); done(u) {
				return
			}
		}
	}
	check := func(query string, want ...string) {
		t.Helper()
		var live struct {
			Entries []lode.Entry
			Calls   []lode.Progress
		}
		ok(t, json.Unmarshal([]byte(s.want("GET "+path+"/live"+query, "", 200, session.ID())), &live))
		var got []string
		for _, entry := range live.Entries {
			got = append(got, fmt.Sprint(entry.Index, " ", entry.Type))
		}
		for _, call := range live.Calls {
			got = append(got, fmt.Sprint(call.Call.Name, " ", call.Stage, " ", call.Output))
		}
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("live%s (-want +got):\n%s", query, diff)
		}
	}

	await(func(u lode.Update) bool { return u.Progress != nil && u.Progress.Call.Name == "hold" })
	talked := "talk ended " + strings.Repeat("é", 4095) + "!"
	check("", "0 event", "1 user", "2 assistant", talked, "hold started ")
	check("?after=1&last=1", "2 assistant", talked, "hold started ")

	ok(t, session.Abort(t.Context()))
	await(func(u lode.Update) bool { return u.AtRest })
	check("?after=3&last=9", "3 tool_results", "4 event")
	check("?after=99")
}
