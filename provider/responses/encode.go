package responses

import (
	"encoding/json"
	"slices"

	"github.com/lode-agent/lode/provider"
	"github.com/lode-agent/lode/provider/internal/wire"
)

type request struct {
	Model           string     `json:"model,omitempty"`
	MaxOutputTokens int        `json:"max_output_tokens"`
	Stream          bool       `json:"stream,omitzero"`
	Store           bool       `json:"store"`
	Include         []string   `json:"include"`
	Reasoning       reasoning  `json:"reasoning,omitzero"`
	Temperature     *float64   `json:"temperature,omitempty"`
	ToolChoice      toolChoice `json:"tool_choice,omitempty"`
	PromptCacheKey  string     `json:"prompt_cache_key,omitempty"`
	Tools           []tool     `json:"tools,omitempty"`
	Instructions    string     `json:"instructions,omitempty"`
	Input           []item     `json:"input"` // last, to be left open
}

type reasoning struct {
	Effort  string `json:"effort"`
	Summary string `json:"summary"`
}

type tool struct {
	Type        string          `json:"type"`
	Name        string          `json:"name"`
	Description string          `json:"description,omitempty"`
	Parameters  json.RawMessage `json:"parameters"`
	Strict      bool            `json:"strict"` // on by default, and then no property may be optional
}

type toolChoice provider.ToolChoice

func (c toolChoice) MarshalJSON() ([]byte, error) {
	if name := provider.ToolChoice(c).Tool(); name != "" {
		return json.Marshal(item{Type: "function", Name: name})
	}
	return json.Marshal(string(c))
}

type codec struct{ wire.Target }

func (codec) CallID(id string) string { return wire.PlainID(id) }

func (c codec) Head(p wire.Prompt) ([]byte, error) {
	req := request{
		Model:           c.Named(),
		MaxOutputTokens: p.MaxTokens,
		Stream:          !c.Brokered,
		Include:         []string{"reasoning.encrypted_content"},
		PromptCacheKey:  c.CacheKey(p.Session),
		Temperature:     p.Temperature,
		ToolChoice:      toolChoice(p.ToolChoice),
		Instructions:    p.System,
		Input:           []item{},
	}
	if p.Reasoning != "" {
		req.Reasoning = reasoning{Effort: p.Reasoning, Summary: "auto"}
	}
	for _, t := range p.Tools {
		req.Tools = append(req.Tools, tool{Type: "function", Name: t.Name, Description: t.Description, Parameters: wire.Schema(t)})
	}
	return wire.MarshalHead(req)
}

func (c codec) Turn(t wire.Turn) ([]byte, error) {
	if t.Assistant {
		return wire.Marshal(c.assistantItems(t)...)
	}
	if c.Family().Maker != "openai" { // llama.cpp, for one, takes only text as a call's output
		t = t.WithTextResults()
	}
	var inputs []input
	for _, result := range t.Results {
		inputs = append(inputs, resultInput(result))
	}
	if text := t.Prose(); text != "" || len(t.Images) > 0 {
		inputs = append(inputs, userInput(text, t.Images))
	}
	return wire.Marshal(inputs...)
}

func (c codec) assistantItems(t wire.Turn) []item {
	if items := c.replayed(t); len(items) > 0 {
		return items
	}
	var items []item
	if text := t.Prose(); text != "" {
		items = append(items, answerItem("", "", text))
	}
	for _, call := range t.Calls {
		items = append(items, callItem("", call))
	}
	return items
}

// replayed returns the turn as its model wrote it, or nothing if a call has
// been taken out: the server ties reasoning to the very item that followed it.
func (c codec) replayed(t wire.Turn) []item {
	var items []item
	whole := true
	for _, it := range wire.Items[item](slices.Concat(t.Replay, t.Stale)) {
		switch {
		case it.Type == "reasoning" && it.Encrypted != "" && t.Stale == nil:
			items = append(items, it.reasoning())
		case it.Type == "reasoning":
			whole = false
		case it.Type == "message" && it.spoken():
			if c.Brokered {
				it.Phase = ""
			}
			items, t.Text = append(items, answerItem(it.ID, it.Phase, it.text())), ""
		case it.Type == "function_call" && len(t.Calls) > 0:
			items, t.Calls = append(items, callItem(it.ID, t.Calls[0])), t.Calls[1:]
		}
	}
	if t.Prose() != "" || len(t.Calls) > 0 {
		return nil
	}
	for items[len(items)-1].Type == "reasoning" { // it is refused with nothing after it
		items = items[:len(items)-1]
	}
	if !whole { // an id would make the server look for the reasoning that is missing
		for i := range items {
			if items[i].Type != "reasoning" {
				items[i].ID = ""
			}
		}
	}
	return items
}

func answerItem(id, phase, text string) item {
	content := []part{{Type: "output_text", Text: text, Annotations: []struct{}{}}}
	return item{Type: "message", ID: id, Role: "assistant", Status: "completed", Phase: phase, Content: content}
}

func callItem(id string, call provider.Call) item {
	return item{Type: "function_call", ID: id, CallID: call.ID, Name: call.Name, Arguments: wire.Text(call.Arguments)}
}

func (codec) Tail() (int, []byte) { return 0, []byte("]}") }

func (codec) NewDecoder() wire.Decoder { return new(decoder) }
