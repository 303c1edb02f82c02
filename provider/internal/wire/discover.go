package wire

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"path"
	"slices"
	"sync/atomic"
	"time"

	"github.com/lode-agent/lode/provider/internal/routing"
)

const (
	// answerTimeout bounds a question for which the server need not load the model.
	answerTimeout = 5 * time.Second
	// silentPause is how long a server that let a question time out is not asked again.
	silentPause = time.Minute
	// maxAnswer has room for a gateway's list of some thousand models.
	maxAnswer = 8 << 20
)

// errNotYet is a server that cannot be reached, or does not have the model ready.
var errNotYet = errors.New("the server cannot tell yet")

// discovery is what a model has learnt from its server.
type discovery struct {
	route *direct // nil if there is nothing to ask
	found atomic.Pointer[findings]

	asking    chan struct{} // a lock that a caller can stop waiting for
	notBefore time.Time     // guarded by asking
}

// findings are a server's account of a model. What is zero it did not say.
type findings struct {
	window, output int
	images         *bool
	server         server
}

// setUpDiscovery decides whether the server is to be asked. It is even if the user
// has given a window, since Ollama silently cuts a prompt to a smaller one.
func (m *Model) setUpDiscovery(listed bool) {
	d, ok := m.transport.(*direct)
	listsModels := slices.Contains([]string{routing.Anthropic, routing.OpenAI, routing.Responses}, m.format.API)
	if ok && listsModels && d.target.Provider == "" && (!listed || m.family.Maker == "") {
		m.discovery.route, m.discovery.asking = d, make(chan struct{}, 1)
	}
}

// Discover implements [provider.Discoverer].
func (m *Model) Discover(ctx context.Context) {
	d := &m.discovery
	if d.route == nil || d.found.Load() != nil {
		return
	}
	select {
	case d.asking <- struct{}{}:
		defer func() { <-d.asking }()
	case <-ctx.Done():
		return
	}
	if d.found.Load() != nil || time.Now().Before(d.notBefore) {
		return
	}
	found, err := inquiry{route: d.route, model: m.name, loadTimeout: m.opts.Timeout}.run(ctx)
	if err != nil {
		if errors.Is(err, context.DeadlineExceeded) && ctx.Err() == nil {
			d.notBefore = time.Now().Add(silentPause)
		}
		return
	}
	profile := m.profile
	profile.ContextWindow, profile.OutputLimit = cmp.Or(profile.ContextWindow, found.window), cmp.Or(profile.OutputLimit, found.output)
	profile.Images = cmp.Or(profile.Images, found.images)
	info := m.describe(profile)
	if found.server.program != 0 && found.window > 0 { // it has no more, whatever anyone says
		info.ContextWindow = min(info.ContextWindow, found.window)
	}
	m.info.Store(info)
	d.found.Store(&found)
}

// server returns the server that has been recognised, or zero.
func (d *discovery) server() server {
	if found := d.found.Load(); found != nil {
		return found.server
	}
	return server{}
}

// An inquiry is one attempt to learn about a model. Its methods return an error
// only if a later attempt may do better.
type inquiry struct {
	route       *direct
	model       string
	loadTimeout time.Duration // that of a call, which would have to wait for the model too
}

// A listing is one model in the answer to GET /models. Servers agree only on its id.
type listing struct {
	ID      string `json:"id"`
	OwnedBy string `json:"owned_by"`

	Meta struct {
		Window int `json:"n_ctx"` // llama.cpp, for one slot
	} `json:"meta"`
	MaxModelLen         int `json:"max_model_len"`         // vLLM
	LoadedContextLength int `json:"loaded_context_length"` // LM Studio, in its own list
	ContextLength       int `json:"context_length"`        // OpenRouter, and gateways like it
	ContextWindow       int `json:"context_window"`        // Groq, Vercel
	MaxInputTokens      int `json:"max_input_tokens"`      // Anthropic, LiteLLM

	MaxOutputTokens     int `json:"max_output_tokens"`     // LiteLLM
	MaxCompletionTokens int `json:"max_completion_tokens"` // Groq
	MaxTokens           int `json:"max_tokens"`            // Anthropic, Vercel
	TopProvider         struct {
		MaxCompletionTokens int `json:"max_completion_tokens"` // OpenRouter
	} `json:"top_provider"`

	Type         string `json:"type"` // LM Studio, in its own list
	Architecture struct {
		Inputs []string `json:"input_modalities"` // OpenRouter
	} `json:"architecture"`
}

type modelList struct {
	Object string    `json:"object"`
	Data   []listing `json:"data"`
}

// find returns the model with this id, or zero.
func (l modelList) find(id string) listing {
	if i := slices.IndexFunc(l.Data, func(m listing) bool { return m.ID == id }); i >= 0 {
		return l.Data[i]
	}
	return listing{}
}

func (l modelList) ownedBy(owner string) bool { return len(l.Data) > 0 && l.Data[0].OwnedBy == owner }

func (q inquiry) run(ctx context.Context) (findings, error) {
	var list modelList
	status, err := q.get(ctx, q.route.base.JoinPath("models"), &list)
	if err != nil {
		return findings{}, err
	} else if status == http.StatusNotFound { // as behind a proxy that passes on only some routes
		if found, err := q.askLlamaCpp(ctx, listing{}); err != nil || found.window > 0 {
			return found, err
		}
		return q.askOllama(ctx)
	}
	model := list.find(q.model)
	if list.ownedBy("llamacpp") {
		return q.askLlamaCpp(ctx, model)
	}
	switch found := model.limits(); {
	case found.window > 0:
		return found, nil
	case list.ownedBy("organization_owner"):
		return q.askLMStudio(ctx)
	case list.Object == "list": // all that Ollama's has to tell it by
		return q.askOllama(ctx)
	default:
		return findings{}, nil
	}
}

func (l listing) limits() findings {
	if window := firstPositive(l.MaxModelLen, l.LoadedContextLength); window > 0 {
		return findings{window: window, output: window, images: l.images()}
	}
	window := firstPositive(l.ContextLength, l.ContextWindow, l.MaxInputTokens)
	output := firstPositive(l.MaxOutputTokens, l.MaxCompletionTokens, l.TopProvider.MaxCompletionTokens, l.MaxTokens)
	return findings{window: window, output: min(output, window), images: l.images()}
}

func (l listing) images() *bool {
	switch {
	case l.Architecture.Inputs != nil:
		return new(slices.Contains(l.Architecture.Inputs, "image"))
	case l.Type == "llm" || l.Type == "vlm":
		return new(l.Type == "vlm")
	default:
		return nil
	}
}

// askLlamaCpp asks /props about images, and for a window that is not listed. That
// serves old builds, a server of one model, which takes any name for it, and a
// router, which then loads the model.
func (q inquiry) askLlamaCpp(ctx context.Context, model listing) (findings, error) {
	var props struct {
		Slot struct {
			Window int `json:"n_ctx"`
		} `json:"default_generation_settings"`
		Modalities struct {
			Vision *bool `json:"vision"`
		} `json:"modalities"`
	}
	address := q.atRoot("props")
	query := address.Query()
	query.Set("model", q.model)
	address.RawQuery = query.Encode()
	status, err := q.ask(ctx, q.loadTimeout, address, nil, &props)
	if model.Meta.Window <= 0 && (err != nil || status == http.StatusBadRequest) { // a router does not have the model, or may not load it
		return findings{}, cmp.Or(err, errNotYet)
	}
	window := firstPositive(model.Meta.Window, props.Slot.Window)
	return findings{window: window, output: window, images: props.Modalities.Vision, server: server{program: llamaCpp}}, nil
}

// askLMStudio has no window until a call has loaded the model. The greatest one
// that the model allows, which is listed, is not the one that it gets.
func (q inquiry) askLMStudio(ctx context.Context) (findings, error) {
	var list modelList
	if _, err := q.get(ctx, q.atRoot("api/v0/models"), &list); err != nil {
		return findings{}, err
	}
	model := list.find(q.model)
	if model.ID != "" && model.LoadedContextLength == 0 {
		return findings{}, errNotYet
	}
	return model.limits(), nil
}

// atRoot returns the address of one of the server's own routes, which are beside /v1.
func (q inquiry) atRoot(route string) *url.URL {
	if path.Base(q.route.base.Path) == "v1" {
		return q.route.base.JoinPath("..", route)
	}
	return q.route.base.JoinPath(route)
}

func (q inquiry) get(ctx context.Context, address *url.URL, answer any) (status int, err error) {
	return q.ask(ctx, min(answerTimeout, q.loadTimeout), address, nil, answer)
}

// ask makes a GET, or a POST if there is a body. It decodes into answer whatever
// fits of a successful response.
func (q inquiry) ask(ctx context.Context, timeout time.Duration, address *url.URL, body []byte, answer any) (status int, err error) {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	method := http.MethodGet
	if body != nil {
		method = http.MethodPost
	}
	req, err := http.NewRequestWithContext(ctx, method, address.String(), bytes.NewReader(body))
	if err != nil {
		return 0, err
	}
	if body != nil {
		req.Header.Set("Content-Type", "application/json")
	}
	resp, err := q.route.do(req)
	if err != nil {
		return 0, err
	}
	defer resp.Body.Close()
	switch resp.StatusCode {
	case http.StatusOK:
		data, err := io.ReadAll(io.LimitReader(resp.Body, maxAnswer))
		if err != nil {
			return 0, err
		}
		_ = json.Unmarshal(data, answer) // another server may use a name for another type
	case http.StatusTooManyRequests, http.StatusBadGateway, http.StatusServiceUnavailable, http.StatusGatewayTimeout:
		return 0, fmt.Errorf("%w: %s", errNotYet, resp.Status) // llama.cpp answers 503 while it starts
	}
	return resp.StatusCode, nil
}

func firstPositive(numbers ...int) int {
	for _, n := range numbers {
		if n > 0 {
			return n
		}
	}
	return 0
}
