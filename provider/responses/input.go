package responses

import (
	"github.com/lode-agent/lode/provider"
	"github.com/lode-agent/lode/provider/internal/wire"
)

// An input is an item that no model writes: a message of the user, or a call's output.
type input struct {
	Type string `json:"type"`

	Role    string      `json:"role,omitempty"` // message
	Content []inputPart `json:"content,omitempty"`

	CallID string                  `json:"call_id,omitempty"` // function_call_output
	Output wire.Content[inputPart] `json:"output,omitzero"`
}

type inputPart struct {
	Type     string `json:"type"`
	Text     string `json:"text,omitempty"`
	ImageURL string `json:"image_url,omitempty"`
	Detail   string `json:"detail,omitempty"`
}

func userInput(text string, images []provider.Image) input {
	parts := imageParts(images)
	if text != "" {
		parts = append(parts, inputPart{Type: "input_text", Text: text})
	}
	return input{Type: "message", Role: "user", Content: parts}
}

func resultInput(r provider.Result) input {
	output := wire.Content[inputPart]{Text: r.Content}
	if len(r.Images) > 0 {
		output.Parts = append([]inputPart{{Type: "input_text", Text: r.Content}}, imageParts(r.Images)...)
	}
	return input{Type: "function_call_output", CallID: r.ID, Output: output}
}

func imageParts(images []provider.Image) (parts []inputPart) {
	for _, image := range images {
		parts = append(parts, inputPart{Type: "input_image", ImageURL: wire.DataURL(image), Detail: "auto"})
	}
	return parts
}
