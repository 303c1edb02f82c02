package responses

import (
	"strings"

	"github.com/lode-agent/lode/provider/internal/wire"
)

// An item is one element of a conversation. Its type says which fields it uses.
type item struct {
	Type string `json:"type"`
	ID   string `json:"id,omitempty"`

	Role    string `json:"role,omitempty"` // message
	Status  string `json:"status,omitempty"`
	Phase   string `json:"phase,omitempty"`
	Content []part `json:"content,omitempty"`

	Summary   []part `json:"summary,omitzero"` // reasoning; sent even if empty
	Encrypted string `json:"encrypted_content,omitempty"`

	CallID    string    `json:"call_id,omitempty"` // function_call
	Name      string    `json:"name,omitempty"`
	Arguments wire.Text `json:"arguments,omitempty"`
}

type part struct {
	Type        string     `json:"type"`
	Text        string     `json:"text"`
	Refusal     string     `json:"refusal,omitempty"`
	Annotations []struct{} `json:"annotations,omitzero"`
}

// reasoning returns what the server takes back of a reasoning item.
func (it item) reasoning() item {
	summary := []part{}
	for _, p := range it.Summary {
		summary = append(summary, part{Type: "summary_text", Text: p.Text})
	}
	return item{Type: "reasoning", ID: it.ID, Summary: summary, Encrypted: it.Encrypted}
}

func (it item) text() string { return join(it.Content) }

func (it item) spoken() bool { return strings.TrimSpace(it.text()) != "" }

func join(parts []part) string {
	var text strings.Builder
	for _, p := range parts {
		text.WriteString(p.Text)
	}
	return text.String()
}
