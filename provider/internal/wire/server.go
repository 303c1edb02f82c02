package wire

import (
	"fmt"
	"slices"

	"github.com/lode-agent/lode/provider"
	"github.com/lode-agent/lode/provider/internal/routing"
)

// A server is one that discovery has recognised, and that is known to accept
// some settings and then ignore them. Zero is any other server.
type server struct {
	program     program
	noReasoning bool // the server says that the model has none
}

type program int

const (
	llamaCpp program = iota + 1
	ollama
)

// adapt returns p as the server honours it in this API, and any JSON member that
// the request needs besides. It refuses a setting for which there is no such form.
func (s server) adapt(api string, p Prompt) (_ Prompt, member string, err error) {
	switch s.program {
	case llamaCpp:
		return adaptToLlamaCpp(api, p)
	case ollama:
		return adaptToOllama(api, p, s.noReasoning)
	default:
		return p, "", nil
	}
}

func adaptToLlamaCpp(api string, p Prompt) (_ Prompt, member string, err error) {
	if name := p.ToolChoice.Tool(); name != "" { // it ignores the name
		p.Tools = slices.DeleteFunc(slices.Clone(p.Tools), func(t provider.Tool) bool { return t.Name != name })
		p.ToolChoice = provider.ToolsRequired
	}
	if p.ToolChoice == provider.ToolsNone { // it ignores that in Messages, and elsewhere returns a call as text
		p.Tools, p.ToolChoice = nil, ""
	}
	switch {
	case p.Reasoning == "":
	case api != routing.Anthropic: // only these reach the model's chat template
		member = fmt.Sprintf(`"chat_template_kwargs":{"enable_thinking":%t,"reasoning_effort":%q}`, p.Reasoning != "none", p.Reasoning)
	case p.Reasoning == "none":
		err = Unusable(`llama.cpp ignores the level of reasoning "none" in the API anthropic: use the API openai, or leave that setting out`)
	}
	return p, member, err
}

func adaptToOllama(api string, p Prompt, noReasoning bool) (_ Prompt, member string, err error) {
	switch p.ToolChoice {
	case "":
	case provider.ToolsNone:
		p.Tools, p.ToolChoice = nil, ""
	default:
		return p, "", Unusable("Ollama cannot make a model call a tool: leave the choice of tools out")
	}
	switch level := p.Reasoning; {
	case level == "" || level == "none":
	case noReasoning && p.Lowered:
		p.Reasoning = ""
	case noReasoning:
		err = Unusable("Ollama says that this model does not reason: leave that setting out")
	case level == "minimal" || level == "xhigh":
		err = Unusable("Ollama has no level of reasoning %q: use one of none, low, medium, high, max", level)
	case api == routing.Anthropic: // it ignores a budget, and with one the effort too
		p.Reasoning, member = "", fmt.Sprintf(`"output_config":{"effort":%q}`, level)
	}
	return p, member, err
}

// checkWhole fails a reply whose prompt filled the window. Ollama cuts a longer
// one to that length, and answers the rest as if it were all.
func (s server) checkWhole(usage provider.Usage, window int) error {
	if s.program != ollama || window == 0 || usage.Total()-usage.Output < window {
		return nil
	}
	message := fmt.Sprintf("Ollama cut the prompt to its window of %d tokens: start it with a greater OLLAMA_CONTEXT_LENGTH", window)
	return &failure{cause: &provider.Error{Kind: provider.ContextFull, Message: message}}
}
