package wire

import (
	"cmp"
	"context"
	"encoding/json"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// ollamaWindow is the least that Ollama gives a model unless it is told otherwise.
const ollamaWindow = 4096

var (
	ollamaNumCtx = regexp.MustCompile(`(?m)^num_ctx\s+(\d+)`)
	// ollamaDefaults matches the parts of a model's name that may be left out.
	ollamaDefaults = regexp.MustCompile(`^(registry\.ollama\.ai/)?library/|:latest$`)
)

// ollamaModel is the answer to /api/show.
type ollamaModel struct {
	Parameters   string                     `json:"parameters"`
	Capabilities []string                   `json:"capabilities"`
	RemoteHost   string                     `json:"remote_host"`
	Weights      ollamaWeights              `json:"details"`
	Metadata     map[string]json.RawMessage `json:"model_info"` // its keys start with the architecture
}

type ollamaWeights struct {
	Family       string `json:"family"`
	Size         string `json:"parameter_size"`
	Quantization string `json:"quantization_level"`
}

// ollamaLoaded is the answer to /api/ps.
type ollamaLoaded struct {
	Models []struct {
		Name    string        `json:"name"`
		Window  int           `json:"context_length"`
		Weights ollamaWeights `json:"details"`
	} `json:"models"`
	Data json.RawMessage `json:"data"` // only from a server that gives its list at every path
}

// askOllama learns the window by loading the model. Ollama shows it nowhere
// before that, as it depends on the server's environment and memory, and a model
// that is loaded already may have one that another client asked for.
func (q inquiry) askOllama(ctx context.Context) (findings, error) {
	var before, after ollamaLoaded
	if _, err := q.get(ctx, q.atRoot("api/ps"), &before); err != nil || before.Models == nil || before.Data != nil {
		return findings{}, err
	}
	var model ollamaModel
	if err := q.postOllama(ctx, "api/show", &model); err != nil || model.Metadata == nil {
		return findings{}, err
	}
	window := model.trainedWindow()
	if model.RemoteHost == "" && !strings.HasSuffix(q.model, ":cloud") && !strings.HasSuffix(q.model, "-cloud") {
		if err := q.postOllama(ctx, "api/generate", &struct{}{}); err != nil { // with no prompt, it only loads
			return findings{}, err
		}
		if _, err := q.get(ctx, q.atRoot("api/ps"), &after); err != nil {
			return findings{}, err
		}
		window = cmp.Or(after.window(q.model, model.Weights), model.leastWindow())
	}
	noReasoning := !slices.Contains(model.Capabilities, "thinking")
	found := findings{window: window, output: window, server: server{program: ollama, noReasoning: noReasoning}}
	if model.Capabilities != nil {
		found.images = new(slices.Contains(model.Capabilities, "vision"))
	}
	return found, nil
}

// postOllama posts the model's name. If the model has not been pulled, or does
// not fit in memory, calls fail too until someone has mended that.
func (q inquiry) postOllama(ctx context.Context, route string, answer any) error {
	body, err := json.Marshal(struct {
		Model string `json:"model"`
	}{q.model})
	if err != nil {
		return err
	}
	status, err := q.ask(ctx, q.loadTimeout, q.atRoot(route), body, answer)
	if status == http.StatusNotFound || status == http.StatusInternalServerError {
		return errNotYet
	}
	return err
}

// window returns that of the named model, or zero. Models with the same weights
// share a process, which is listed under the name that started it.
func (l ollamaLoaded) window(name string, weights ollamaWeights) (window int) {
	plain := func(name string) string { return ollamaDefaults.ReplaceAllString(strings.ToLower(name), "") }
	for _, m := range l.Models {
		switch {
		case m.Window <= 0:
		case plain(m.Name) == plain(name):
			return m.Window
		case m.Weights == weights:
			window = min(cmp.Or(window, m.Window), m.Window)
		}
	}
	return window
}

func (m ollamaModel) trainedWindow() (window int) {
	var architecture string
	_ = json.Unmarshal(m.Metadata["general.architecture"], &architecture) // what is missing stays zero
	_ = json.Unmarshal(m.Metadata[architecture+".context_length"], &window)
	return max(window, 0)
}

// leastWindow is for a server that is too old to list windows, or unloads models at once.
func (m ollamaModel) leastWindow() int {
	window := 0
	if match := ollamaNumCtx.FindStringSubmatch(m.Parameters); match != nil {
		window, _ = strconv.Atoi(match[1])
	}
	window = cmp.Or(window, ollamaWindow)
	return min(window, cmp.Or(m.trainedWindow(), window))
}
