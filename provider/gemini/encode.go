package gemini

import (
	"cmp"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/lode-agent/lode/provider"
	"github.com/lode-agent/lode/provider/internal/wire"
)

type request struct {
	Config   config    `json:"generationConfig"`
	Tools    []tool    `json:"tools,omitempty"`
	System   *content  `json:"systemInstruction,omitempty"`
	Contents []content `json:"contents"` // last, to be left open
}

type config struct {
	MaxOutputTokens int      `json:"maxOutputTokens"`
	Thinking        thinking `json:"thinkingConfig,omitzero"`
}

type thinking struct {
	IncludeThoughts bool   `json:"includeThoughts"`
	Budget          int    `json:"thinkingBudget,omitzero"`
	Level           string `json:"thinkingLevel,omitempty"`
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

// A part holds one of Text, Call and Response.
type part struct {
	Text      *string           `json:"text,omitempty"` // may be empty beside a signature
	Call      *functionCall     `json:"functionCall,omitempty"`
	Response  *functionResponse `json:"functionResponse,omitempty"`
	Thought   bool              `json:"thought,omitzero"`
	Signature string            `json:"thoughtSignature,omitempty"`
}

func (p part) text() string { return *cmp.Or(p.Text, new("")) }

func (p part) isCall() bool { return p.Call != nil }

type functionCall struct {
	ID   string          `json:"id,omitempty"`
	Name string          `json:"name"`
	Args json.RawMessage `json:"args,omitempty"`
}

type functionResponse struct {
	ID       string  `json:"id"`
	Name     string  `json:"name"`
	Response outcome `json:"response"`
}

type outcome struct {
	Content string `json:"content"`
	IsError bool   `json:"isError"`
}

const (
	// unsigned is what Gemini takes in place of the signature of a call that it did not make.
	unsigned = "skip_thought_signature_validator"

	// Every model that takes a thinking budget takes one in this range.
	minBudget, maxBudget = 512, 24_576
)

// earlyModel matches the models before Gemini 3. They take a thinking budget
// and not a level, and do not insist on signatures.
var earlyModel = regexp.MustCompile(`^(models/)?gemini-[12]($|[.-])`)

type codec struct{ wire.Target }

func (codec) CallID(id string) string { return wire.PlainID(id) }

func (c codec) Head(p wire.Prompt) ([]byte, error) {
	req := request{Config: config{MaxOutputTokens: p.MaxTokens}, Contents: []content{}}
	switch {
	case p.Reasoning == "":
	case earlyModel.MatchString(c.Model):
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
			return nil, &provider.Error{Kind: provider.BadRequest, Message: fmt.Sprintf("the schema of the tool %s: %v", t.Name, err)}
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
	var parts []part
	for _, r := range t.Results {
		parts = append(parts, part{Response: &functionResponse{r.ID, r.Name, outcome{r.Content, r.IsError}}})
	}
	if text := t.Prose(); text != "" {
		parts = append(parts, part{Text: &text})
	}
	return wire.Marshal(content{"user", parts})
}

// modelParts keeps the order of the replay, and each signature on its part.
// The calls themselves come from the turn, where they have been repaired.
func (c codec) modelParts(t wire.Turn) []part {
	var parts []part
	for _, p := range wire.Items[part](t.Replay) {
		spoken := !p.Thought && strings.TrimSpace(p.text()) != ""
		switch {
		case p.isCall() && len(t.Calls) > 0 && t.Calls[0].Name == p.Call.Name:
			parts, t.Calls = append(parts, callPart(t.Calls[0], p.Signature)), t.Calls[1:]
		case !p.isCall() && (spoken || p.Signature != ""):
			parts = append(parts, part{Text: new(p.text()), Thought: p.Thought, Signature: p.Signature})
			if spoken {
				t.Text = ""
			}
		}
	}
	for _, call := range t.Calls {
		parts = append(parts, callPart(call, ""))
	}
	firstCall := slices.IndexFunc(parts, part.isCall)
	if firstCall < 0 {
		firstCall = len(parts)
	} else if !earlyModel.MatchString(c.Model) { // only the first call of a turn is checked
		parts[firstCall].Signature = cmp.Or(parts[firstCall].Signature, unsigned)
	}
	if text := t.Prose(); text != "" {
		parts = slices.Insert(parts, firstCall, part{Text: &text})
	}
	return parts
}

func callPart(call provider.Call, signature string) part {
	return part{
		Call:      &functionCall{call.ID, call.Name, json.RawMessage(call.Arguments)},
		Signature: cmp.Or(signature, *cmp.Or(call.Signature, new(""))),
	}
}

func (codec) Tail() (int, []byte) { return 0, []byte("]}") }

func (codec) NewDecoder() wire.Decoder { return new(decoder) }
