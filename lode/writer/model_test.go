package writer_test

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/lode-agent/lode/lode"
	"github.com/lode-agent/lode/lode/writer"
	"github.com/lode-agent/lode/provider"
	"github.com/lode-agent/lode/provider/scripted"
)

// A user has an engine whose network is a double, which refuses each call and notes it.
type user struct {
	t        *testing.T
	settings writer.Settings
	engine   *lode.Engine
	sent     string // the latest call: its URL, key, model and bound
}

func newUser(t *testing.T, variables, flag string) (u *user, err error) {
	t.Helper()
	u = &user{t: t}
	variables += " LODE_WORKDIR=" + t.TempDir()
	if u.settings, err = fromEnv(t, variables); err == nil && flag != "" {
		err = u.settings.UseModel(flag, strings.Fields(variables))
	}
	if err != nil {
		return nil, err
	}
	u.settings.HTTPClient = &http.Client{Transport: transport(func(req *http.Request) (int, string) {
		if req.Method == http.MethodGet {
			return http.StatusNotFound, "{}"
		}
		var body struct {
			Model     string
			MaxTokens int `json:"max_tokens"`
			MaxOutput int `json:"max_output_tokens"`
		}
		data, _ := io.ReadAll(req.Body)
		must(t, json.Unmarshal(data, &body))
		key := strings.TrimPrefix(req.Header.Get("Authorization"), "Bearer ") + req.Header.Get("X-Api-Key") + req.Header.Get("X-Goog-Api-Key")
		u.sent = fmt.Sprint(req.URL, " key=", key, " ", body.Model, " ", body.MaxTokens+body.MaxOutput)
		return http.StatusUnauthorized, "{}"
	})}
	u.settings.Clouds = map[string]writer.Cloud{"bedrock": func(_ context.Context, name string, opts provider.Options) (provider.Model, error) {
		u.sent = fmt.Sprint("bedrock ", opts.BaseURL, " key=", opts.Key.Reveal(), " ", name)
		return scripted.New(), nil
	}}
	return u, u.restart()
}

func (u *user) restart() error {
	if u.engine != nil {
		must(u.t, u.engine.Close())
	}
	cfg, err := writer.Config(u.settings)
	if err != nil {
		return err
	}
	engine, err := lode.Open(u.t.Context(), cfg)
	must(u.t, err)
	u.engine = engine
	u.t.Cleanup(func() { must(u.t, engine.Close()) })
	return nil
}

func (u *user) create(request string) (*lode.Session, error) {
	spec, err := lode.ParseSpec([]byte(request))
	must(u.t, err)
	return u.engine.Create(u.t.Context(), spec)
}

// call returns what a run sends, or else why it sends nothing.
func (u *user) call(s *lode.Session) string {
	u.sent = ""
	if _, err := s.Run(u.t.Context(), "hello"); u.sent == "" {
		return fmt.Sprint(err)
	}
	return u.sent
}

func TestWhereASessionsCallsGo(t *testing.T) {
	const (
		anthropic = "https://api.anthropic.com/v1/messages key=a "
		keys      = "ANTHROPIC_API_KEY=a OPENAI_API_KEY=o LODE_ALLOW_LOCAL=1"
		gateway   = keys + " LODE_MODEL_BASE_URL=https://gate.example/v1/ LODE_MODEL_API_KEY=g"
		shared    = " ANTHROPIC_BASE_URL=https://gw.example OPENAI_BASE_URL=https://gw.example/v1"
	)
	file := filepath.Join(t.TempDir(), "models.json")
	must(t, os.WriteFile(file, []byte(`{"providers": {"ours": {"api": "openai", "baseUrl": "https://ours.example/v1", "keyVariable": "OURS", "default": "q"}},
		"models": {"ours/q": {"outputLimit": 5000}, "anthropic/claude-opus-5-5": {"outputLimit": 6000}}}`), 0o600))
	for _, tc := range []struct{ variables, flag, model, want string }{
		// A key alone, also outside local mode.
		{"ANTHROPIC_API_KEY=a", "", "", anthropic + "claude-sonnet-5-5 32000"},
		{"OPENAI_API_KEY=o", "", "", "https://api.openai.com/v1/responses key=o gpt-6.1-sol 32000"},
		{"GEMINI_API_KEY=g", "", "", "models/gemini-4-argon:streamGenerateContent?alt=sse key=g"},
		{"OPENROUTER_API_KEY=r", "", "", "https://openrouter.ai/api/v1/chat/completions key=r anthropic/claude-sonnet-5.5"},
		{keys + " LODE_MODEL_API=openai", "", "", "https://api.openai.com/v1/chat/completions key=o gpt-6.1-sol"},
		{keys + " LODE_MODEL_MAX_TOKENS=999", "", "", anthropic + "claude-sonnet-5-5 999"},
		{keys + " LODE_MODEL_API_KEY=other", "", "", "nothing says which server it is for"},
		{"HF_TOKEN=h", "", "", "no model is set"},
		{"ANTHROPIC_API_KEY=a LODE_LIAISON_URL=https://broker.example", "", "", "no model is set"},
		{"ANTHROPIC_API_KEY=a", "", `{"name":"claude-fable-5-1"}`, "LODE_ALLOW_MODELS"},
		{keys, "", `{"api":"openai","name":"gpt-6-luna"}`, "https://api.openai.com/v1/chat/completions key=o gpt-6-luna"},

		// A name alone.
		{keys + " LODE_MODEL_NAME=gpt-6-luna", "", "", "https://api.openai.com/v1/responses key=o gpt-6-luna"},
		{keys, "", `"gpt-6-luna"`, "https://api.openai.com/v1/responses key=o gpt-6-luna"},
		{keys, "", `"openai/gpt-6-luna"`, "https://api.openai.com/v1/responses key=o gpt-6-luna"},
		{keys, "ollama/qwen3", "", "http://127.0.0.1:11434/v1/chat/completions key= qwen3"},
		{keys, "", `"opnai/gpt-6-luna"`, "--providers"},
		{keys, "", `""`, "empty string"},
		{keys + " LODE_MODEL_NAME=qwen3", "", "", "LODE_MODEL_PROVIDER"},
		{keys + " LODE_MODEL_NAME=qwen3 OPENAI_BASE_URL=https://proxy.example/v1", "", "", "LODE_MODEL_PROVIDER"},
		{keys + " LODE_MODEL_NAME=opnai/gpt-6-luna", "", "", "LODE_MODEL_PROVIDER"},
		{"LODE_MODEL_NAME=qwen3", "", "", "LODE_MODEL_PROVIDER"},
		{"LODE_MODEL_NAME=openai/gpt-oss-120b LODE_MODEL_API_KEY=k", "", "", "LODE_MODEL_PROVIDER"},
		{keys + " LODE_MODEL_NAME=deepseek-v4-pro DEEPSEEK_API_KEY=d", "", "", "/chat/completions key=d deepseek-v4-pro"},
		{"LODE_MODEL_NAME=anthropic/claude-sonnet-5.5 OPENROUTER_API_KEY=r", "", "", "openrouter.ai/api/v1/chat/completions key=r anthropic/claude-sonnet-5.5"},
		{keys + " LODE_MODEL_NAME=openai/gpt-6.1-sol OPENROUTER_API_KEY=r", "", "", "https://api.openai.com/v1/responses key=o gpt-6.1-sol"},
		{keys + " LODE_MODEL_NAME=anthropic/claude-opus-5-5 LODE_MODEL_API=pi LODE_MODEL_API_KEY=k", "", "", "https://radius.pi.dev/v1/messages key=k anthropic/"},
		{keys + " LODE_MODEL_NAME=m LODE_MODEL_API_KEY=k", "", "", "https://api.anthropic.com/v1/messages key=k m"},
		{keys + " LODE_MODEL_NAME=openai/m LODE_MODEL_API=openai OPENAI_BASE_URL=https://proxy.example/v1", "", "", "proxy.example/v1/chat/completions key=o openai/m"},

		// A stated API is honoured or refused.
		{keys + " LODE_MODEL_API=openai OPENAI_BASE_URL=https://proxy.example/v1", "openai/gpt-6-luna", "", "proxy.example/v1/chat/completions key=o"},
		{keys + " LODE_MODEL_API=openai", "anthropic/claude-opus-5-5", "", "LODE_MODEL_API is openai"},
		{keys + " LODE_MODEL_API=openai LODE_MODEL_NAME=m", "anthropic/claude-opus-5-5", "", anthropic},

		// Providers that share a gateway keep their keys apart.
		{keys + shared, "", "", "https://gw.example/v1/messages key=a "},
		{keys + shared, "openai/gpt-6-luna", "", "https://gw.example/v1/responses key=o "},
		{keys + shared, "", `"openai/gpt-6-luna"`, "https://gw.example/v1/responses key=o "},
		{keys + shared, "openai/gpt-6-luna", `"claude-opus-5-5"`, "https://gw.example/v1/messages key=a "},
		{keys + shared + " LODE_MODEL_NAME=gpt-6-luna", "", "", "https://gw.example/v1/responses key=o "},
		{keys + shared + " OPENAI_API_KEY=", "openai/gpt-6-luna", "", "set OPENAI_API_KEY"},
		{keys + shared + " OPENAI_API_KEY=", "", `"openai/gpt-6-luna"`, "no model credentials"},
		{keys + shared + " LODE_ALLOW_LOCAL= LODE_ALLOW_MODELS=gpt-6-luna", "", `"openai/gpt-6-luna"`, "no model credentials"},

		// Where the user has named a server, nothing goes round it, and it gets no other's key.
		{gateway, "anthropic/claude-opus-5-5", "", "https://gate.example/v1/messages key=g claude-opus-5-5"},
		{gateway + " LODE_MODEL_NAME=m LODE_MODEL_API=openai", "anthropic/claude-opus-5-5", "", "https://gate.example/v1/chat/completions key=g"},
		{gateway + " LODE_MODEL_API_KEY=", "openai/gpt-6-luna", "", "https://gate.example/v1/responses key= gpt-6-luna"},
		{gateway, "", `{"provider":"openai"}`, "https://gate.example/v1/responses key=g gpt-6.1-sol"},
		{gateway, "", `{"api":"anthropic","name":"claude-opus-5-5"}`, "https://gate.example/v1/messages key=g"},
		{keys + " ANTHROPIC_BASE_URL=https://proxy.example/", "", "", "https://proxy.example/v1/messages key=a claude-sonnet-5-5"},
		{keys + " ANTHROPIC_BASE_URL=https://proxy.example/a/?team=1", "", "", "https://proxy.example/a/v1/messages?team=1 key=a"},
		{keys + " OPENAI_BASE_URL=https://proxy.example/v1", "", `{"api":"openai","name":"m"}`, "https://proxy.example/v1/chat/completions key=o m"},
		{"LODE_MODEL_NAME=m LODE_MODEL_API=openai LODE_MODEL_BASE_URL=https://az.example/d/?api-version=1", "", "", "https://az.example/d/chat/completions?api-version=1"},
		{"LODE_MODEL_NAME=m LODE_MODEL_BASE_URL=https://az.example/d?api-key=1", "", "", "seems to hold a credential"},

		// A cloud's credentials are the operator's too.
		{"LODE_MODEL_PROVIDER=bedrock LODE_MODEL_NAME=claude-x", "", "", "bedrock  key= claude-x"},
		{keys + " LODE_MODEL_API_KEY=other", "bedrock/claude-x", "", "bedrock  key= claude-x"},
		{"ANTHROPIC_API_KEY=a", "", `"bedrock/claude-x"`, "no model credentials for bedrock"},
		{"LODE_MODEL_PROVIDER=bedrock LODE_MODEL_NAME=claude-x", "", `{"name":"claude-y"}`, "LODE_ALLOW_MODELS"},
		{keys, "", `{"provider":"bedrock","name":"claude-x","baseUrl":"https://other.example"}`, "no model credentials"},
		{keys, "vertex/claude-x", "", "vertex.Connect"},

		// The user's own entries.
		{"OURS=k LODE_MODELS_FILE=" + file, "", "", "https://ours.example/v1/chat/completions key=k q 5000"},
		{keys + " LODE_MODELS_FILE=" + file, "anthropic/claude-opus-5-5", "", anthropic + "claude-opus-5-5 6000"},

		// What the model would not take.
		{keys + " LODE_MODEL_REASONING=none", "", "", "has no level of reasoning"},
		{keys, "", `{"temperature":3}`, "temperature"},
		{keys + " LODE_MODEL_TOOL_CHOICE=always", "", "", "not a choice of tools"},
	} {
		u, err := newUser(t, tc.variables, tc.flag)
		var s *lode.Session
		if err == nil && tc.model != "" {
			s, err = u.create(`{"model":` + tc.model + `}`)
		} else if err == nil {
			s, err = u.create(`{}`)
		}
		got := fmt.Sprint(err)
		if err == nil {
			got = u.call(s)
		}
		if !strings.Contains(got, tc.want) {
			t.Errorf("%s, --model %s, model %s:\n got %s\nwant %s", tc.variables, tc.flag, tc.model, got, tc.want)
		}
	}
}

func TestTheUserIsToldOfAChosenOrEndedModel(t *testing.T) {
	for variables, want := range map[string]string{
		"OPENAI_API_KEY=o":                  "the model is openai/gpt-6.1-sol at https://api.openai.com/v1, because OPENAI_API_KEY is set",
		"LODE_MODEL_NAME=claude-sonnet-4-5": "the model claude-sonnet-4-5 was to end on 2026-11-30: see lode-cli models for current ones",
		"LODE_MODEL_NAME=claude-sonnet-5-5": "",
		"ANTHROPIC_API_KEY=a LODE_MODEL_BASE_URL=https://gw.example": "the model is claude-sonnet-5-5 at https://gw.example, and no key is sent there, " +
			"as ANTHROPIC_API_KEY is for https://api.anthropic.com/v1 only: set LODE_MODEL_API_KEY if it needs one, or set ANTHROPIC_BASE_URL in place of LODE_MODEL_BASE_URL",
	} {
		s, err := fromEnv(t, variables)
		must(t, err)
		if diff := cmp.Diff(want, s.ModelNote()); diff != "" {
			t.Error(diff)
		}
	}
}

func TestASessionsModelIsSwitched(t *testing.T) {
	u, err := newUser(t, "ANTHROPIC_API_KEY=a OPENAI_API_KEY=o LODE_ALLOW_LOCAL=1", "")
	must(t, err)
	s, err := u.create(`{"model":{"maxTokens":8192},"budget":{"usd":5}}`)
	must(t, err)
	for _, step := range []struct{ model, refusal, want string }{
		{`{"contextWindow":50000}`, "", "claude-sonnet-5-5 8192"}, // the same model keeps its settings
		{`"claude-opus-5-5"`, "", "api.anthropic.com/v1/messages key=a claude-opus-5-5 32000"},
		{`"gemini/gemini-4-argon"`, "GEMINI_API_KEY", "claude-opus-5-5"},
		{`"claude-unheard-of"`, "price of claude-unheard-of is not known", "claude-opus-5-5"},
		{`{"title":"x"}`, "names no model", "claude-opus-5-5"},
		{`"gpt-6-luna"`, "write openai/NAME", "claude-opus-5-5"},
		{`"opnai/gpt-6-luna"`, "write openai/NAME", "claude-opus-5-5"},
		{`"antropic/claude-sonnet-5-5"`, "--providers", "claude-opus-5-5"},
		{`"openai/gpt-6-luna"`, "", "api.openai.com/v1/responses key=o gpt-6-luna"},
	} {
		err := s.Update(t.Context(), lode.Change{Fields: lode.Fields{"model": []byte(step.model)}})
		if (err != nil) != (step.refusal != "") || !strings.Contains(fmt.Sprint(err), step.refusal) {
			t.Errorf("%s: got %v, want %q", step.model, err, step.refusal)
		}
		contains(t, u.call(s), step.want)
	}

	message := lode.Message{Text: "hello", Key: "k", Change: lode.Change{Model: "anthropic/claude-fable-5-1"}}
	_, err = s.Send(t.Context(), message)
	must(t, err)
	_, _ = s.Wait(t.Context())
	must(t, s.Update(t.Context(), lode.Change{Model: "claude-sonnet-5-5"}))
	_, err = s.Send(t.Context(), message) // a retry must not undo that
	must(t, err)
	must(t, u.restart())
	s, err = u.engine.Session(t.Context(), s.ID())
	must(t, err)
	contains(t, u.call(s), "claude-sonnet-5-5")
}

// become restarts the engine with other variables.
func (u *user) become(variables string) {
	next, err := fromEnv(u.t, variables+" LODE_WORKDIR="+u.settings.Dir)
	must(u.t, err)
	next.HTTPClient = u.settings.HTTPClient
	u.settings = next
	must(u.t, u.restart())
}

func TestARetryOutlastsAChangeOfCatalog(t *testing.T) {
	const keys = "ANTHROPIC_API_KEY=a LODE_ALLOW_LOCAL=1"
	u, err := newUser(t, keys, "")
	must(t, err)
	first, err := u.create(`{"requestKey":"k","model":{"maxTokens":4000}}`)
	must(t, err)
	file := filepath.Join(t.TempDir(), "models.json")
	must(t, os.WriteFile(file, []byte(`{"providers": {"anthropic": {"default": "claude-opus-5-5", "baseUrl": "https://new.example/v1"}}}`), 0o600))
	u.become(keys + " LODE_MODELS_FILE=" + file)
	again, err := u.create(`{"model":{"maxTokens":4000},"requestKey":"k"}`)
	must(t, err)
	contains(t, again.ID(), first.ID())
	for _, other := range []string{`{"maxTokens":4001}`, `{"maxTokens":4000,"reasoning":"low"}`} {
		_, err = u.create(`{"requestKey":"k","model":` + other + `}`)
		contains(t, err, "other settings")
	}
}

// The states are as the version before the catalog stored them, which their sessions' digests cover.
func TestARetryMatchesAnEarlierVersionsSession(t *testing.T) {
	const (
		gateway = "LODE_MODEL_NAME=claude-opus-5-5 LODE_MODEL_BASE_URL=https://gw.example"
		opus    = `"api":"anthropic","name":"claude-opus-5-5","baseUrl":"https://gw.example","maxTokens":8192,"contextWindow":200000`
	)
	for _, tc := range []struct{ variables, model, stored string }{
		{gateway, `{"name":"claude-opus-5-5","maxTokens":8192}`, opus},
		{gateway, `{"contextWindow":200000}`, opus},
		{gateway, `{"api":"openai","name":"q","baseUrl":"https://q.example"}`, `"api":"openai","name":"q","baseUrl":"https://q.example","maxTokens":8192,"contextWindow":200000`},
		{gateway, `{"api":"scripted","script":[{"text":"a"}]}`,
			`"api":"scripted","name":"scripted","baseUrl":"http://scripted","maxTokens":8192,"contextWindow":200000,"script":[{"text":"a"}]`},
		{"LODE_MODEL_NAME=gpt-6-luna", `{}`, `"api":"anthropic","name":"gpt-6-luna","baseUrl":"https://api.anthropic.com/v1","maxTokens":8192,"contextWindow":200000`},
		{"ANTHROPIC_API_KEY=a", `{"api":"openai","name":"q"}`, `"api":"openai","name":"q","baseUrl":"https://api.openai.com/v1","maxTokens":8192,"contextWindow":128000`},
	} {
		u, err := newUser(t, tc.variables+" LODE_ALLOW_LOCAL=1", "")
		must(t, err)
		must(t, u.engine.Close())
		cfg, err := writer.Config(u.settings)
		must(t, err)
		for i, toolkit := range cfg.Toolkits {
			if toolkit.Name == "access" {
				cfg.Toolkits[i].Launch = func(lode.State, lode.Fields) ([]json.RawMessage, error) {
					return []json.RawMessage{[]byte(`{"model":{` + tc.stored + `}}`)}, nil
				}
			}
		}
		u.engine, err = lode.Open(t.Context(), cfg)
		must(t, err)
		request := `{"requestKey":"k","model":` + tc.model + `}`
		_, err = u.create(request)
		must(t, err)

		must(t, u.restart())
		if _, err := u.create(request); err != nil {
			t.Errorf("%s with %s: %v", tc.model, tc.variables, err)
		}
		_, err = u.create(`{"requestKey":"k","model":{"maxTokens":300}}`)
		contains(t, err, "other settings")
	}
}

func TestABrokeredSessionSwitchesWithinItsProvider(t *testing.T) {
	h := newHost(t, nil).launch()
	contains(t, h.session.Update(t.Context(), lode.Change{Model: "openai/gpt-6-luna"}), "credentials are for mistral")
	must(t, h.session.Update(t.Context(), lode.Change{Model: "large"}))
	contains(t, h.run("hello"), finished)
	calls := h.broker.Calls()
	contains(t, fmt.Sprint(calls[len(calls)-1]), "large")
}
