package gemini

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"github.com/lode-agent/lode/provider"
	"github.com/lode-agent/lode/provider/internal/wire"
)

type request struct {
	Config     config     `json:"generationConfig"`
	ToolConfig toolConfig `json:"toolConfig,omitzero"`
	Tools      []tool     `json:"tools,omitempty"`
	System     *content   `json:"systemInstruction,omitempty"`
	Contents   []content  `json:"contents"` // last, to be left open
}

type config struct {
	MaxOutputTokens int      `json:"maxOutputTokens"`
	Temperature     *float64 `json:"temperature,omitempty"`
	Thinking        thinking `json:"thinkingConfig,omitzero"`
}

type thinking struct {
	IncludeThoughts bool   `json:"includeThoughts"`
	Budget          int    `json:"thinkingBudget,omitzero"`
	Level           string `json:"thinkingLevel,omitempty"`
}

type toolConfig struct {
	Calling struct {
		Mode    string   `json:"mode"`
		Allowed []string `json:"allowedFunctionNames,omitempty"`
	} `json:"functionCallingConfig"`
}

type tool struct {
	Functions []declaration `json:"functionDeclarations"`
}

type declaration struct {
	Name        string `json:"name"`
	Description string `json:"description,omitempty"`
	Subset      schema `json:"parameters,omitzero"`
	Schema      schema `json:"parametersJsonSchema,omitzero"`
}

type content struct {
	Role  string `json:"role,omitempty"`
	Parts []part `json:"parts"`
}

// A part holds one of Text, Image, Call and Response.
type part struct {
	Text      *string           `json:"text,omitempty"` // may be empty beside a signature
	Image     *blob             `json:"inlineData,omitempty"`
	Call      *functionCall     `json:"functionCall,omitempty"`
	Response  *functionResponse `json:"functionResponse,omitempty"`
	Thought   bool              `json:"thought,omitzero"`
	Signature string            `json:"thoughtSignature,omitempty"`
}

func (p part) text() string { return *cmp.Or(p.Text, new("")) }

func (p part) isCall() bool { return p.Call != nil }

type blob struct {
	MediaType string `json:"mimeType"`
	Data      []byte `json:"data"`
}

func imageParts(images []provider.Image) (parts []part) {
	for _, image := range images {
		parts = append(parts, part{Image: &blob{image.MediaType, image.Data}})
	}
	return parts
}

type functionCall struct {
	ID   string          `json:"id,omitempty"`
	Name string          `json:"name"`
	Args json.RawMessage `json:"args,omitempty"`
}

type functionResponse struct {
	ID       string  `json:"id,omitempty"`
	Name     string  `json:"name"`
	Response outcome `json:"response"`
	Images   []part  `json:"parts,omitempty"`
}

type outcome struct {
	Content string `json:"content"`
	IsError bool   `json:"isError"`
}

// Every model that takes a thinking budget takes one in this range.
const minBudget, maxBudget = 512, 24_576

type codec struct {
	wire.Target
	// The models before Gemini 3 take a thinking budget and not a level, and do
	// not insist on signatures.
	early bool
}

func newCodec(target wire.Target) wire.Codec {
	family := target.Family()
	return codec{target, family.Gemini(10) && !family.Gemini(30)}
}

func (codec) CallID(id string) string { return wire.PlainID(id) }

// sentID is empty for Vertex AI, which has refused ids as an unknown field, and
// matches results to calls by their order.
func (c codec) sentID(id string) string {
	if c.Provider == "vertex" {
		return ""
	}
	return id
}

func (c codec) Head(p wire.Prompt) ([]byte, error) {
	req := request{Config: config{MaxOutputTokens: p.MaxTokens, Temperature: p.Temperature}, Contents: []content{}}
	switch calling := &req.ToolConfig.Calling; {
	case p.ToolChoice.Tool() != "":
		calling.Mode, calling.Allowed = "ANY", []string{p.ToolChoice.Tool()}
	case p.ToolChoice == provider.ToolsRequired:
		calling.Mode = "ANY"
	case p.ToolChoice == provider.ToolsNone:
		calling.Mode = "NONE"
	}
	switch {
	case p.Reasoning == "":
	case !slices.Contains([]string{"minimal", "low", "medium", "high"}, p.Reasoning):
		return nil, wire.Unusable("this API has no level of reasoning %q: use minimal, low, medium or high", p.Reasoning)
	case c.early:
		req.Config.Thinking = thinking{IncludeThoughts: true, Budget: min(max(p.Budget(), minBudget), maxBudget)}
	default:
		req.Config.Thinking = thinking{IncludeThoughts: true, Level: strings.ToUpper(p.Reasoning)}
	}
	if p.System != "" {
		req.System = &content{Parts: []part{{Text: &p.System}}}
	}
	var functions []declaration
	for _, t := range p.Tools {
		d, err := c.declare(t)
		if err != nil {
			return nil, wire.Unusable("the schema of the tool %s: %v", t.Name, err)
		}
		functions = append(functions, d)
	}
	if len(functions) > 0 {
		req.Tools = []tool{{functions}}
	}
	return wire.MarshalHead(req)
}

func (c codec) declare(t provider.Tool) (declaration, error) {
	d := declaration{Name: t.Name, Description: t.Description}
	whole, err := inline(wire.Schema(t))
	if c.Brokered { // the broker knows only the older field
		d.Subset = reduce(whole)
	} else {
		d.Schema = whole
	}
	return d, err
}

func (c codec) Turn(t wire.Turn) ([]byte, error) {
	if t.Assistant {
		return wire.Marshal(content{"model", c.modelParts(t)})
	}
	if !c.Family().Gemini(30) {
		t = t.WithTextResults()
	}
	var results []part
	for _, r := range t.Results {
		results = append(results, part{Response: &functionResponse{c.sentID(r.ID), r.Name, outcome{r.Content, r.IsError}, imageParts(r.Images)}})
	}
	rest := imageParts(t.Images)
	if text := t.Prose(); text != "" {
		rest = append(rest, part{Text: &text})
	}
	if len(results) > 0 && len(t.Images) > 0 { // an image is not one of the answers that the calls are owed
		return wire.Marshal(content{"user", results}, content{"user", rest})
	}
	return wire.Marshal(content{"user", append(results, rest...)})
}

// modelParts keeps the order of the replay, and each signature on its part.
// The calls themselves come from the turn, where they have been repaired.
func (c codec) modelParts(t wire.Turn) []part {
	var parts []part
	for _, p := range wire.Items[part](t.Replay) {
		spoken := !p.Thought && strings.TrimSpace(p.text()) != ""
		switch {
		case p.isCall() && len(t.Calls) > 0 && t.Calls[0].Name == p.Call.Name:
			parts, t.Calls = append(parts, c.callPart(t.Calls[0], p.Signature)), t.Calls[1:]
		case !p.isCall() && (spoken || p.Signature != ""):
			parts = append(parts, part{Text: new(p.text()), Thought: p.Thought, Signature: p.Signature})
			if spoken {
				t.Text = ""
			}
		}
	}
	for _, call := range t.Calls {
		parts = append(parts, c.callPart(call, ""))
	}
	firstCall := slices.IndexFunc(parts, part.isCall)
	if firstCall < 0 {
		firstCall = len(parts)
	} else if !c.early { // only the first call of a turn is checked
		parts[firstCall].Signature = cmp.Or(parts[firstCall].Signature, wire.Unsigned)
	}
	if text := t.Prose(); text != "" {
		parts = slices.Insert(parts, firstCall, part{Text: &text})
	}
	return parts
}

func (c codec) callPart(call provider.Call, signature string) part {
	return part{
		Call:      &functionCall{c.sentID(call.ID), call.Name, json.RawMessage(call.Arguments)},
		Signature: cmp.Or(signature, *cmp.Or(call.Signature, new(""))),
	}
}

func (codec) Tail() (int, []byte) { return 0, []byte("]}") }

func (c codec) NewDecoder() wire.Decoder { return &decoder{brokered: c.Brokered} }
