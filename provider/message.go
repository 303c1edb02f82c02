package provider

import "sync/atomic"

// A Role says whom a message is from.
type Role string

// The roles, and the fields of a [Message] that each uses.
const (
	RoleUser      Role = "user"      // Text and Images
	RoleAssistant Role = "assistant" // Text, Calls, Model and Replay
	RoleTool      Role = "tool"      // Results
)

// A Message is one turn of a conversation. Once it is part of a request it
// must not be changed or copied, because it keeps its own encoding.
type Message struct {
	Role    Role
	Text    string
	Images  []Image
	Calls   []Call
	Results []Result
	Model   string // the name of the model that wrote it
	Replay  *Replay

	encoding atomic.Pointer[encoding]
}

type encoding struct {
	key  string
	data []byte
}

// Encoded returns encode's result, which it computes once for as long as key
// stays the same. A wire format puts in key all that the encoding depends on
// besides the message, so that a step pays only for its new messages.
// The caller must not change the result.
func (m *Message) Encoded(key string, encode func(*Message) ([]byte, error)) ([]byte, error) {
	if e := m.encoding.Load(); e != nil && e.key == key {
		return e.data, nil
	}
	data, err := encode(m)
	if err != nil {
		return nil, err
	}
	m.encoding.Store(&encoding{key, data})
	return data, nil
}

// A Call is a model's request to run a tool.
type Call struct {
	ID   string `json:"id"`
	Name string `json:"name"`
	// Arguments is JSON text as the model wrote it, so it may be malformed.
	Arguments string `json:"arguments"`

	// Signature and NativeID are the provider's own, and go back to it unchanged.
	Signature *string `json:"signature"`
	NativeID  *string `json:"nativeId"`
}

// A Result answers the [Call] with the same ID.
type Result struct {
	ID       string  `json:"id"`
	Name     string  `json:"name"`
	Content  string  `json:"content"`
	IsError  bool    `json:"isError"`
	NativeID *string `json:"nativeId"`
	// Images follow Content.
	Images []Image `json:"images,omitempty"`
	// Diff shows people what the call changed. It is never sent to a model.
	Diff string `json:"diff,omitzero"`
}

// Replay holds the parts of a reply, such as signed reasoning, that must go
// back exactly to the API and model that wrote them, and to no other.
type Replay struct {
	API   string   `json:"api"`
	Items []string `json:"items"` // JSON texts in that API's own format

	// Prefix is a digest of the system prompt, tools and messages that the reply
	// answered. Some models sign their reasoning over these. They get Items back
	// only for as long as all that precedes the reply is the same.
	Prefix string `json:"prefix,omitzero"`
	// Reset says that the server refused the reasoning of earlier replies, and
	// that this one was made without it. It is never sent again.
	Reset bool `json:"reset,omitzero"`
}
