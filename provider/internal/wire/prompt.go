package wire

import (
	"encoding/json"
	"fmt"
	"hash/maphash"
	"slices"

	"github.com/lode-agent/lode/provider"
)

// A Prompt is the part of a request that seldom changes between steps.
type Prompt struct {
	Session     string
	System      string // empty, or not blank
	Tools       []provider.Tool
	MaxTokens   int
	Reasoning   string // empty, or one of [provider.ReasoningLevels]
	Lowered     bool   // Reasoning is not the user's setting, so it may be passed over
	Shortened   bool   // nor is MaxTokens
	Temperature *float64
	ToolChoice  provider.ToolChoice // empty for the model's own
}

// Budget returns the tokens that the model may think for, for servers that take
// a number and not a level. It leaves room for the answer.
func (p Prompt) Budget() int {
	eighths := map[string]int{"minimal": 1, "low": 2, "medium": 4, "high": 6, "xhigh": 7, "max": 7}
	return p.MaxTokens / 8 * eighths[p.Reasoning]
}

// digest tells one model's prompts apart, with no copy of one kept.
func (p Prompt) digest(seed maphash.Seed) uint64 {
	var h maphash.Hash
	h.SetSeed(seed)
	maphash.WriteComparable(&h, p.MaxTokens)
	maphash.WriteComparable(&h, [...]bool{p.Lowered, p.Shortened})
	maphash.WriteComparable(&h, [...]string{p.Session, p.System, p.Reasoning, string(p.ToolChoice)})
	for _, tool := range p.Tools {
		maphash.WriteComparable(&h, [...]string{tool.Name, tool.Description})
		maphash.WriteComparable(&h, maphash.Bytes(seed, tool.Schema))
	}
	return h.Sum64()
}

// checkToolChoice refuses a choice that no server would follow.
func (p Prompt) checkToolChoice(target Target) error {
	name := p.ToolChoice.Tool()
	switch {
	case p.ToolChoice == "":
		return nil
	case target.Brokered:
		return breach(provider.BadRequest, "a choice of tools: leave that setting out")
	case name != "" && !slices.ContainsFunc(p.Tools, func(t provider.Tool) bool { return t.Name == name }):
		return Unusable("the model must call the tool %.64q, which is not on offer", name)
	case name == "" && p.ToolChoice != provider.ToolsRequired && p.ToolChoice != provider.ToolsNone:
		return Unusable("%.64q is not a choice of tools: use auto, required, none or tool:NAME", p.ToolChoice)
	default:
		return nil
	}
}

// Unusable returns the error for a setting that a request cannot carry.
func Unusable(format string, args ...any) error {
	return &provider.Error{Kind: provider.BadRequest, Message: fmt.Sprintf(format, args...)}
}

// A FunctionChoice is a tool choice as Chat Completions and pi write it.
type FunctionChoice provider.ToolChoice

// MarshalJSON implements [json.Marshaler].
func (c FunctionChoice) MarshalJSON() ([]byte, error) {
	type function struct {
		Name string `json:"name"`
	}
	if name := provider.ToolChoice(c).Tool(); name != "" {
		return json.Marshal(struct {
			Type     string   `json:"type"`
			Function function `json:"function"`
		}{"function", function{name}})
	}
	return json.Marshal(string(c))
}
