package lun_test

import (
	"context"
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/lode-agent/lode/lunclient"
	"github.com/lode-agent/lode/tool/internal/tooltest"
	"github.com/lode-agent/lode/tool/lun"
)

func session(t *testing.T, url string, builds *lun.Builds) lun.Options {
	client, err := lunclient.New(url, lunclient.Options{})
	if err != nil {
		t.Fatal(err)
	}
	return lun.Options{
		Client:     client,
		Builds:     func() lun.Builds { return *builds },
		SaveBuilds: func(_ context.Context, b lun.Builds) error { *builds = b; return nil },
	}
}

func TestCallSendsOnlyData(t *testing.T) {
	echo := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		_, _ = io.WriteString(w, `{"output": `+strings.TrimSpace(string(body))+`}`)
	}))
	defer echo.Close()
	built := lun.Built{ID: strings.Repeat("a", 64), Commit: "c1"}
	builds := lun.Builds{Last: built, Ready: built}
	opts := session(t, echo.URL, &builds)
	call := func(body string) (string, bool) {
		r := tooltest.Call(t, lun.Call(opts), `{"kind":"function","name":"f","body":`+body+`}`)
		return r.Content, r.IsError
	}
	for body, sent := range map[string]string{
		`{}`:                               `{}`,
		`{"input":null}`:                   `{"input":null}`,
		`{"input":1,"input":2}`:            `{"input":2}`,
		`{"input":{"policy":1}}`:           `{"input":{"policy":1}}`,
		`{"input":1234567890123456789012}`: `{"input":1234567890123456789012}`,
	} {
		if got, failed := call(body); failed || got != `{"output": `+sent+`}` {
			t.Errorf("%s gave %s", body, got)
		}
	}
	for _, body := range []string{`{"policy":{}}`, `{"Input":1}`, `{"\u0070olicy":{}}`, `{"state":null}`, `{"input":1,"inputs":[]}`, `{"inputs":{}}`, `{"inputs":null}`, `[]`} {
		if got, failed := call(body); !failed || !strings.Contains(got, "invalid arguments") {
			t.Errorf("%s gave %s", body, got)
		}
	}
	if got, failed := call(`{"input":"` + strings.Repeat("é", 30_000) + `"}`); failed || !strings.Contains(got, "éé\n(truncated") {
		t.Errorf("a long answer gave %.80s", got)
	}
	builds.Last.ID = strings.Repeat("b", 64)
	if got, failed := call(`{}`); failed || !json.Valid([]byte(got)) || !strings.Contains(got, "commit c1") {
		t.Errorf("after a failed build: %s", got)
	}
	opts.Execution = func() (*lunclient.Limits, *lunclient.Execution) { return &lunclient.Limits{}, nil }
	if got, failed := call(`{}`); !failed || !strings.Contains(got, "send it again") {
		t.Errorf("after a restart: %s", got)
	}
}
