package lunclient_test

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/lode-agent/lode/lunclient"
	"github.com/lode-agent/lode/policy/retry"
)

var id = strings.Repeat("a", 64)

const manifest = `{"functions": [{"name": "f", "module": "M", "function": "M.f", "signature": "Eff [] Nat"}]}`

// scripted gives the replies in turn, "" as a 503 that echoes the request, and records what it is sent.
func scripted(t *testing.T, replies ...string) (*lunclient.Client, chan string) {
	sent := make(chan string, 100)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		reply := replies[min(len(sent), len(replies)-1)]
		sent <- strings.TrimSpace(string(body))
		if reply == "" {
			w.WriteHeader(http.StatusServiceUnavailable)
			reply = string(body)
		}
		_, _ = io.WriteString(w, reply)
	}))
	t.Cleanup(server.Close)
	client, err := lunclient.New(server.URL, lunclient.Options{Retry: retry.Policy{Attempts: 2, Wait: 1}, PollInterval: 1})
	if err != nil {
		t.Fatal(err)
	}
	return client, sent
}

func TestBuildOutlastsFailedRequests(t *testing.T) {
	client, _ := scripted(t, "", `{"id":"`+id+`","state":"queued"}`, "", "", "<html>", `{"id":"`+id+`","state":"ready"}`)
	m, err := lunclient.ReadManifest(strings.NewReader("\ufeff" + manifest + "\r\n"))
	if err != nil {
		t.Fatal(err)
	}
	if build, err := client.Build(t.Context(), lunclient.Source{}, m); err != nil || build.State != lunclient.Ready {
		t.Errorf("Build = %+v, %v", build, err)
	}
}

func TestRunCarriesStateToEachWakeUp(t *testing.T) {
	client, sent := scripted(t, `{"nodes":[],"state":[18446744073709551617],"nextCallAt":9}`, `{"nodes":[],"state":[],"nextCallAt":null}`)
	for _, err := range client.Run(t.Context(), lunclient.Target{Build: id, Name: "g"}, lunclient.Feed{Now: time.UnixMilli(0)}) {
		if err != nil {
			t.Fatal(err)
		}
	}
	if len(sent) != 2 {
		t.Fatalf("%d steps", len(sent))
	}
	if diff := cmp.Diff([]string{`{"now":0}`, `{"state":[18446744073709551617],"now":9}`}, []string{<-sent, <-sent}); diff != "" {
		t.Error(diff)
	}
}

func TestWarrantsGoOnlyToLunAndOnlyOnce(t *testing.T) {
	const tag = "5ec2e75ec2e7"
	const c = `{"provider":"s3","connection":"c","maxRequestBytes":1,"maxResponseBytes":1,"scopes":[]}`
	const text = `{"policy":{"effects":[],"domains":[]},"binding":{"org_id":"o","user_id":"u","graph_id":"g"},"functions":["f"],"graphs":[],
"connectors":{"f":[{"provider":"s3","connection":"c","account":"u/c","organization":` + c + `,"connectionPermissions":` + c + `,"cell":` + c + `,
"warrants":[{"operation":"read","cost":0,"warrant":{"id":"w","orgId":"o","tag":"` + tag + `","caveats":[{"kind":"runId","value":"r"},{"kind":"budget","value":"1"},
{"kind":"resource","value":"c"},{"kind":"capability","provider":"s3","action":"read"},{"kind":"expiresAt","value":"99999999999"}]}}]}]}}`
	for _, tc := range []struct{ old, new, want string }{
		{"", "", "lun answered 503"},
		{"99999999999", "1", "has expired"},
		{`"cost":0`, `"cost":2`, "budget"},
		{`"orgId":"o"`, `"orgId":"p"`, "another organization"},
		{`"action":"read"`, `"action":"write"`, "operation"},
	} {
		client, sent := scripted(t, "")
		var e lunclient.Execution
		if err := json.Unmarshal([]byte(strings.Replace(text, tc.old, tc.new, 1)), &e); err != nil {
			t.Fatal(err)
		}
		target := lunclient.Target{Build: id, Name: "f", Execution: &e}
		_, err := client.Call(t.Context(), target, nil)
		stored, _ := json.Marshal([]any{target, e.Bounds()})
		if shown := fmt.Sprintf("%v %+v %s", err, target, stored); !strings.Contains(fmt.Sprint(err), tc.want) || strings.Contains(shown, tag) {
			t.Errorf("want %q and no warrant in %s", tc.want, shown)
		}
		if tc.old == "" && !strings.Contains(<-sent, tag) || len(sent) > 0 {
			t.Errorf("%q: only a sound call is sent, once and with its warrant", tc.want)
		}
	}
}
