package wire_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/lode-agent/lode/provider"
	"github.com/lode-agent/lode/provider/catalog"
	"github.com/lode-agent/lode/provider/internal/wiretest"
)

// The answers of llama.cpp 9222 and Ollama 0.24.0, shortened.
const (
	llamaList       = `{"models":[{"name":"m"}],"object":"list","data":[{"id":"m","owned_by":"llamacpp","meta":{"n_ctx":2048,"n_ctx_train":32768}}]}`
	llamaRouterList = `{"data":[{"id":"m","owned_by":"llamacpp","status":{"value":"unloaded"}}],"object":"list"}`
	llamaProps      = `{"default_generation_settings":{"params":{"n_predict":-1},"n_ctx":512},"total_slots":2}`
	ollamaList      = `{"object":"list","data":[{"id":"m:latest","object":"model","created":1798682123,"owned_by":"library"}]}`
	ollamaDetails   = `"details":{"format":"gguf","family":"granite","parameter_size":"352.38M","quantization_level":"Q8_0"}`
	ollamaShow      = `{` + ollamaDetails + `,"model_info":{"general.architecture":"granite","granite.context_length":32768},%s}`
	ollamaOther     = `{"name":"other:latest","details":{"family":"llama"},"context_length":100}`
	ollamaPlain     = `"capabilities":["completion","tools"]`
)

// A host is a double of a server, with an answer for each method and address. Any other is not found.
type host struct {
	mu     sync.Mutex
	routes map[string]http.HandlerFunc
	asked  []string
	body   string // of the last request
}

func answering(routesAndBodies ...string) *host {
	h := &host{routes: map[string]http.HandlerFunc{}}
	for i := 0; i < len(routesAndBodies); i += 2 {
		h.routes[routesAndBodies[i]] = wiretest.Answer(200, routesAndBodies[i+1])
	}
	return h
}

// ollama has a model with these further members, and lists loaded only once it has been told to load one.
func ollama(members string, loaded ...string) *host {
	h := answering("GET /v1/models", ollamaList, "POST /api/show", fmt.Sprintf(ollamaShow, members), "GET /api/ps", `{"models":[]}`)
	h.routes["POST /api/generate"] = func(w http.ResponseWriter, r *http.Request) {
		h.routes["GET /api/ps"] = wiretest.Answer(200, `{"models":[`+strings.Join(loaded, ",")+`]}`)
		wiretest.Answer(200, `{"model":"m","response":"","done":true,"done_reason":"load"}`)(w, r)
	}
	return h
}

func running(name string, window int) string {
	return fmt.Sprintf(`{"name":%q,%s,"context_length":%d}`, name, ollamaDetails, window)
}

func (h *host) RoundTrip(r *http.Request) (*http.Response, error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	route := r.Method + " " + r.URL.RequestURI()
	h.asked = append(h.asked, route)
	if r.Body != nil {
		body, _ := io.ReadAll(r.Body)
		h.body = string(body)
	}
	w := httptest.NewRecorder()
	if answer := h.routes[route]; answer != nil {
		answer(w, r)
	} else {
		http.NotFound(w, r)
	}
	return w.Result(), r.Context().Err()
}

type discoverer interface {
	provider.Model
	provider.Discoverer
}

func modelAt(t *testing.T, transport http.RoundTripper, api, name string, opts provider.Options) discoverer {
	t.Helper()
	if opts.BaseURL == "" {
		opts.BaseURL = "http://127.0.0.1/v1"
	}
	opts.HTTPClient = &http.Client{Transport: transport}
	m, err := catalog.New(api, name, opts)
	if err != nil {
		t.Fatal(err)
	}
	return m.(discoverer)
}

func TestDiscoverAsksOnce(t *testing.T) {
	type result struct{ Window, Output, Requests int }
	unknown := func(requests int) result { return result{128_000, 32_000, requests} }
	listing := func(members string) *host {
		return answering("GET /v1/models", `{"object":"list","data":[{"id":"other","context_length":1},{"id":"m",`+members+`}]}`)
	}
	everywhere := func(body string) *host {
		return answering("GET /v1/models", body, "GET /api/ps", body, "POST /api/show", body)
	}
	elsewhere := answering("GET /elsewhere", llamaList)
	elsewhere.routes["GET /v1/models"] = wiretest.Answer(302, "", "Location", "http://127.0.0.2/elsewhere")
	shared := ollama(ollamaPlain, running("m:latest", 4096))
	shared.routes["GET /api/ps"] = wiretest.Answer(200, `{"models":[`+running("m:latest", 30_000)+`]}`)

	for name, tc := range map[string]struct {
		host  *host
		model string
		want  result
	}{
		"llama.cpp":             {answering("GET /v1/models", llamaList), "m", result{2048, 2048, 2}},
		"llama.cpp, other name": {answering("GET /v1/models", llamaList, "GET /props?model=a%2Fb", llamaProps), "a/b", result{512, 512, 2}},
		"llama.cpp's router":    {answering("GET /v1/models", llamaRouterList, "GET /props?model=m", llamaProps), "m", result{512, 512, 2}},

		"Ollama":                   {ollama(ollamaPlain, ollamaOther, running("m:v1", 9), running("m:latest", 8192)), "m", result{8192, 8192, 5}},
		"Ollama, full name":        {ollama(ollamaPlain, running("m:v1", 9), running("m:latest", 8192)), "library/M:latest", result{8192, 8192, 5}},
		"Ollama, same weights":     {ollama(ollamaPlain, ollamaOther, running("first:latest", 8192)), "m", result{8192, 8192, 5}},
		"Ollama, another's window": {shared, "m", result{4096, 4096, 5}},
		"Ollama, unloaded at once": {ollama(ollamaPlain), "m", result{4096, 4096, 5}},
		"Ollama, only num_ctx":     {ollama(`"parameters":"top_k   1\nnum_ctx   512"`), "m", result{512, 512, 5}},
		"Ollama, num_ctx too high": {ollama(`"parameters":"num_ctx   40000"`), "m", result{32768, 32768, 5}},
		"Ollama's cloud":           {ollama(`"remote_host":"https://ollama.example"`), "m", result{32768, 32768, 3}},

		"vLLM":       {listing(`"max_model_len":16384`), "m", result{16384, 16384, 1}},
		"OpenRouter": {listing(`"context_length":64000,"top_provider":{"max_completion_tokens":4000}`), "m", result{64000, 4000, 1}},
		"LiteLLM":    {listing(`"max_input_tokens":64000,"max_output_tokens":4000`), "m", result{64000, 4000, 1}},
		"odd types":  {listing(`"meta":"x","context_length":null,"max_model_len":-1,"context_window":64000`), "m", result{64000, 32_000, 1}},
		"LM Studio": {answering("GET /v1/models", `{"data":[{"id":"m","owned_by":"organization_owner"}],"object":"list"}`,
			"GET /api/v0/models", `{"data":[{"id":"m","max_context_length":32768,"loaded_context_length":4096}]}`), "m", result{4096, 4096, 2}},

		"no list":               {answering(), "m", unknown(3)},
		"no list, but /props":   {answering("GET /props?model=m", llamaProps), "m", result{512, 512, 2}},
		"no limits":             {listing(`"object":"model"`), "m", unknown(2)},
		"a reply at every path": {everywhere(formats[0].whole), "m", unknown(1)},
		"a page at every path":  {everywhere("<html>"), "m", unknown(1)},
		"a list at every path":  {everywhere(`{"object":"list","data":[],"models":[]}`), "m", unknown(2)},
		"too long a list":       {answering("GET /v1/models", strings.Repeat(" ", 8<<20)+llamaList), "m", unknown(1)},
		"another origin":        {elsewhere, "m", unknown(1)},
	} {
		t.Run(name, func(t *testing.T) {
			m := modelAt(t, tc.host, "openai", tc.model, provider.Options{})
			var wg sync.WaitGroup
			for range 3 {
				wg.Go(func() {
					m.Discover(t.Context())
					if got := m.Info().ContextWindow; got != tc.want.Window {
						t.Errorf("Discover returned with a window of %d", got)
					}
				})
			}
			wg.Wait()
			got := result{m.Info().ContextWindow, m.Info().OutputLimit, len(tc.host.asked)}
			if diff := cmp.Diff(tc.want, got); diff != "" {
				t.Errorf("after %q (-want +got):\n%s", tc.host.asked, diff)
			}
		})
	}
}

func TestWhoTakesImages(t *testing.T) {
	llama := func(props string) *host { return answering("GET /v1/models", llamaList, "GET /props?model=m", props) }
	gateway := func(inputs string) *host {
		return answering("GET /v1/models", `{"data":[{"id":"m","context_length":9000,"architecture":{"input_modalities":`+inputs+`}}]}`)
	}
	for name, tc := range map[string]struct {
		host *host
		set  *bool
		want bool
	}{
		"nobody knows":      {answering(), nil, true},
		"the user says no":  {answering(), new(false), false},
		"the user insists":  {ollama(ollamaPlain), new(true), true},
		"Ollama":            {ollama(ollamaPlain), nil, false},
		"Ollama, vision":    {ollama(`"capabilities":["completion","vision"]`), nil, true},
		"llama.cpp":         {llama(`{"modalities":{"vision":false,"audio":true}}`), nil, false},
		"llama.cpp, mmproj": {llama(`{"modalities":{"vision":true}}`), nil, true},
		"a gateway":         {gateway(`["text"]`), nil, false},
		"a gateway, image":  {gateway(`["text","image"]`), nil, true},
		"LM Studio": {answering("GET /v1/models", `{"data":[{"id":"m","owned_by":"organization_owner"}]}`,
			"GET /api/v0/models", `{"data":[{"id":"m","type":"llm","loaded_context_length":4096}]}`), nil, false},
	} {
		m := modelAt(t, tc.host, "openai", "m", provider.Options{Profile: &provider.Profile{Images: tc.set}})
		if m.Discover(t.Context()); m.Info().Images != tc.want {
			t.Errorf("%s: got %t", name, !tc.want)
		}
	}
	if modelAt(t, answering(), "openai", "gpt-oss-120b", provider.Options{Provider: "cerebras"}).Info().Images {
		t.Error("the catalog is not heeded")
	}
}

func TestDiscoverAsksNothingThatIsKnown(t *testing.T) {
	for name, opts := range map[string]provider.Options{
		"provider":          {BaseURL: "https://api.openai.com/v1", Key: key},
		"claude-sonnet-4-6": {},
	} {
		h := answering()
		if modelAt(t, h, "openai", name, opts).Discover(t.Context()); len(h.asked) > 0 {
			t.Errorf("%s: asked %q", name, h.asked)
		}
	}
}

func TestAWindowThatIsSetCannotExceedTheServers(t *testing.T) {
	for set, want := range map[int]int{3000: 3000, 32_000: 4096} {
		m := modelAt(t, ollama(ollamaPlain, running("m:latest", 4096)), "openai", "m", provider.Options{ContextWindow: set})
		if m.Discover(t.Context()); m.Info().ContextWindow != want {
			t.Errorf("%d was set, and the window is %d", set, m.Info().ContextWindow)
		}
	}
}

func TestDiscoverKeepsThePathQueryKeyAndProfile(t *testing.T) {
	h := answering("GET /gpu/v1/models?team=a", llamaRouterList)
	h.routes["GET /gpu/props?model=m&team=a"] = func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("X-Api-Key") == planted {
			wiretest.Answer(200, llamaProps)(w, r)
		}
	}
	profile := &provider.Profile{OutputLimit: 300, Price: &provider.Price{Input: 1}}
	m := modelAt(t, h, "anthropic", "m", provider.Options{BaseURL: "http://127.0.0.1/gpu/v1/?team=a", Key: key, Profile: profile})
	m.Discover(t.Context())
	want := provider.Info{API: "anthropic", Name: "m", ContextWindow: 512, MaxTokens: 300, OutputLimit: 300, Images: true, Price: profile.Price}
	if diff := cmp.Diff(want, m.Info()); diff != "" {
		t.Errorf("after %q (-want +got):\n%s", h.asked, diff)
	}
}

func TestDiscoverAsksAgainUntilTheServerIsReady(t *testing.T) {
	hosting := func(h *host, route string, answer http.HandlerFunc) *host {
		h.routes[route] = answer
		return h
	}
	for name, first := range map[string]http.RoundTripper{
		"down":       wiretest.RoundTripper(func(*http.Request) (*http.Response, error) { return nil, errors.New("refused") }),
		"starting":   hosting(answering(), "GET /v1/models", wiretest.Answer(503, `{"error":{"message":"Loading model"}}`)),
		"not pulled": hosting(ollama(ollamaPlain), "POST /api/show", wiretest.Answer(404, `{"error":"model 'm' not found"}`)),
		"no memory":  hosting(ollama(ollamaPlain), "POST /api/generate", wiretest.Answer(500, `{"error":"out of memory"}`)),
		"not routed": hosting(answering("GET /v1/models", llamaRouterList), "GET /props?model=m", wiretest.Answer(400, `{}`)),
		"not loaded": answering("GET /v1/models", `{"data":[{"id":"m","owned_by":"organization_owner"}]}`,
			"GET /api/v0/models", `{"data":[{"id":"m","state":"not-loaded","max_context_length":32768}]}`),
	} {
		current := first
		m := modelAt(t, wiretest.RoundTripper(func(r *http.Request) (*http.Response, error) { return current.RoundTrip(r) }),
			"openai", "m", provider.Options{})
		for _, want := range []int{128_000, 2048} {
			if m.Discover(t.Context()); m.Info().ContextWindow != want {
				t.Errorf("%s: the window is %d, want %d", name, m.Info().ContextWindow, want)
			}
			current = answering("GET /v1/models", llamaList)
		}
	}
}

func TestDiscoverSpendsLittleOnASilentServer(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		silent := wiretest.RoundTripper(func(r *http.Request) (*http.Response, error) {
			<-r.Context().Done()
			return nil, r.Context().Err()
		})
		m := modelAt(t, silent, "openai", "m", provider.Options{})
		takes := func(want, allowed time.Duration) {
			t.Helper()
			ctx, cancel := context.WithTimeout(t.Context(), allowed)
			defer cancel()
			start := time.Now()
			if m.Discover(ctx); time.Since(start) != want {
				t.Errorf("it took %v, want %v", time.Since(start), want)
			}
		}
		takes(time.Second, time.Second) // the caller's own deadline starts no pause
		takes(5*time.Second, time.Hour)
		takes(0, time.Hour)
		time.Sleep(time.Minute)
		go m.Discover(t.Context())
		synctest.Wait()
		takes(time.Second, time.Second) // while another caller asks
	})
}
