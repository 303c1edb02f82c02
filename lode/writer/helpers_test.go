package writer_test

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/lode-agent/lode/lode"
	"github.com/lode-agent/lode/lode/writer"
	"github.com/lode-agent/lode/policy/liaison/liaisontest"
	"github.com/lode-agent/lode/policy/sandbox/sandboxtest"
	"github.com/lode-agent/lode/repo/repotest"
)

const otherOrg = "00000000-0000-4000-8000-000000000009"

// A host is an engine whose repository and model are behind the broker's double.
type host struct {
	t        *testing.T
	broker   *liaisontest.Broker
	origin   *repotest.Repo
	settings writer.Settings
	toolkits []lode.Toolkit // beside the writer's
	logFile  string
	engine   *lode.Engine
	session  *lode.Session
	minted   []json.RawMessage
}

func newHost(t *testing.T, adjust func(*host)) *host {
	t.Parallel()
	h := &host{
		t: t, broker: liaisontest.New(t, liaisontest.Options{}), origin: repotest.Bare(t, map[string]string{"README": "books\n"}),
		logFile: filepath.Join(t.TempDir(), "log"),
	}
	h.broker.AddRepository("acme", "books", h.origin.Dir)
	h.broker.AddModel("mistral", http.HandlerFunc(obedientModel))
	log, err := os.Create(h.logFile)
	must(t, err)
	t.Cleanup(func() { log.Close() })
	h.settings = writer.Settings{
		Dir: t.TempDir(), Sandbox: sandboxtest.Runner(t), LiaisonURL: h.broker.URL,
		Endpoint: writer.Endpoint{API: "openai", Name: "small", BaseURL: h.broker.URL + "/direct"},
		Logger:   slog.New(slog.NewTextHandler(log, &slog.HandlerOptions{Level: slog.LevelDebug})),
	}
	h.settings.Git.Token = func(context.Context) (lode.Secret, error) { // asked before git connects
		t.Error("plain git was tried")
		return lode.Secret{}, errors.New("no plain git here")
	}
	if adjust != nil {
		adjust(h)
	}
	h.restart()
	t.Cleanup(func() { must(t, h.engine.Close()) })
	return h
}

// obedientModel answers a message "tool {arguments}" with that call, and anything else with "done".
func obedientModel(w http.ResponseWriter, r *http.Request) {
	var request struct {
		Messages []struct{ Role, Content string }
	}
	_ = json.NewDecoder(r.Body).Decode(&request)
	n := len(request.Messages)
	message, stop := `{"role":"assistant","content":"done"}`, "stop"
	if name, arguments, ok := strings.Cut(request.Messages[n-1].Content, " {"); ok && request.Messages[n-1].Role == "user" {
		message, stop = fmt.Sprintf(`{"role":"assistant","content":null,"tool_calls":[{"id":"call%05d","type":"function",`+
			`"function":{"name":%q,"arguments":%q}}]}`, n, name, "{"+arguments), "tool_calls"
	}
	w.Header().Set("Content-Type", "application/json")
	fmt.Fprintf(w, `{"choices":[{"index":0,"message":%s,"finish_reason":%q}]}`, message, stop)
}

func (h *host) restart() {
	if h.engine != nil {
		must(h.t, h.engine.Close())
	}
	cfg, err := writer.Config(h.settings)
	must(h.t, err)
	cfg.Toolkits = append(cfg.Toolkits, h.toolkits...)
	h.engine, err = lode.Open(h.t.Context(), cfg)
	must(h.t, err)
	if h.session != nil {
		h.session, err = h.engine.Session(h.t.Context(), h.session.ID())
		must(h.t, err)
	}
}

// mint returns credentials, which are bound to the session if there is one.
func (h *host) mint(g liaisontest.Grant) json.RawMessage {
	if h.session != nil {
		g.Session, g.Tools = h.session.ID(), h.engine.Tools().Names()
	}
	creds := h.broker.Credentials(g)
	h.minted = append(h.minted, creds)
	return creds
}

func (h *host) fresh() lode.Fields {
	return lode.Fields{"repo": h.mint(liaisontest.Grant{}), "model": h.mint(liaisontest.Grant{Provider: "mistral"})}
}

func (h *host) create(request string) (*lode.Session, error) {
	spec, err := lode.ParseSpec([]byte(request))
	must(h.t, err)
	return h.engine.Create(h.t.Context(), spec)
}

func launchRequest(creds lode.Fields) string {
	return fmt.Sprintf(`{"requestKey":"k","source":{"url":"https://github.com/acme/books","branch":"main","credentials":%s},`+
		`"model":{"credentials":%s}}`, creds["repo"], creds["model"])
}

// launch creates the session, and then gives it warrants that are bound to it.
func (h *host) launch() *host {
	var err error
	h.session, err = h.create(launchRequest(h.fresh()))
	must(h.t, err)
	must(h.t, h.session.Refresh(h.t.Context(), h.fresh()))
	return h
}

// run returns how a run ended, and what its tools said.
func (h *host) run(text string) string {
	result, err := h.session.Run(h.t.Context(), text)
	var report strings.Builder
	fmt.Fprintln(&report, result.Reason, result.Detail, err)
	for _, entry := range result.Entries {
		fmt.Fprintln(&report, entry.Results)
	}
	return report.String()
}

func (h *host) status() lode.Status {
	status, err := h.session.Status(h.t.Context())
	must(h.t, err)
	return status
}

// A transport stands in for the network.
type transport func(*http.Request) (status int, body string)

func (f transport) RoundTrip(req *http.Request) (*http.Response, error) {
	status, body := f(req)
	return &http.Response{StatusCode: status, Header: http.Header{}, Body: io.NopCloser(bytes.NewBufferString(body))}, nil
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func contains[T any](t *testing.T, got T, wants ...string) {
	t.Helper()
	for _, want := range wants {
		if text := fmt.Sprintf("%s", any(got)); !strings.Contains(text, want) {
			t.Errorf("want %q in: %s", want, text)
		}
	}
}
