package wire

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"sync"

	"github.com/lode-agent/lode/provider"
)

// maxHeads bounds how many sessions' heads a model keeps.
const maxHeads = 256

// A Prompt is the part of a request that seldom changes between steps.
type Prompt struct {
	Session   string
	System    string // empty, or not blank
	Tools     []provider.Tool
	MaxTokens int
}

func (p Prompt) equal(q Prompt) bool {
	return p.System == q.System && p.MaxTokens == q.MaxTokens &&
		slices.EqualFunc(p.Tools, q.Tools, func(a, b provider.Tool) bool {
			return a.Name == b.Name && a.Description == b.Description && bytes.Equal(a.Schema, b.Schema)
		})
}

// A head is an encoded prompt.
type head struct {
	prompt  Prompt
	data    []byte
	offered []string // the tools' names
	key     string   // all that the encoding of a message under this head depends on
}

// An encoder makes request bodies, encoding only what is new in each.
type encoder struct {
	info  provider.Info
	codec Codec

	mu    sync.Mutex
	heads map[string]*head // by session
}

func (e *encoder) body(req *provider.Request) ([][]byte, error) {
	h, err := e.head(req)
	if err != nil {
		return nil, err
	}
	encode := func(m *provider.Message) ([]byte, error) { return e.message(m, h.offered) }

	pieces := append(make([][]byte, 0, len(req.Messages)+2), h.data)
	for _, m := range req.Messages {
		data, err := m.Encoded(h.key, encode)
		if err != nil {
			return nil, err
		}
		if len(data) > 0 {
			pieces = append(pieces, data)
		}
	}
	if len(pieces) == 1 {
		return nil, &provider.Error{Kind: provider.BadRequest, Message: "the conversation is empty: send some text"}
	}
	if bytes.HasSuffix(h.data, []byte("[")) {
		pieces[1] = pieces[1][len(","):]
	}
	last := &pieces[len(pieces)-1]
	cut, tail := e.codec.Tail()
	*last = (*last)[:len(*last)-cut]
	return append(pieces, tail), nil
}

// message returns a comma and m's encoding, or nothing if m has nothing to say.
func (e *encoder) message(m *provider.Message, offered []string) ([]byte, error) {
	turn := e.repair(m, offered)
	if turn.empty() {
		return nil, nil
	}
	data, err := e.codec.Turn(turn)
	if err != nil {
		return nil, err
	}
	return slices.Concat([]byte(","), data), nil
}

func (e *encoder) head(req *provider.Request) (*head, error) {
	prompt := Prompt{
		Session:   req.Session,
		System:    unlessBlank(req.System),
		Tools:     req.Tools,
		MaxTokens: min(cmp.Or(req.MaxTokens, e.info.MaxTokens), e.info.MaxTokens),
	}
	e.mu.Lock()
	h := e.heads[req.Session]
	e.mu.Unlock()
	if h != nil && h.prompt.equal(prompt) {
		return h, nil
	}

	data, err := e.codec.Head(prompt)
	if err != nil {
		return nil, err
	}
	h = &head{prompt: prompt, data: data}
	h.prompt.Tools = nil
	for _, tool := range req.Tools {
		tool.Schema = bytes.Clone(tool.Schema) // the request stays the caller's
		h.prompt.Tools = append(h.prompt.Tools, tool)
		h.offered = append(h.offered, tool.Name)
	}
	h.key = fmt.Sprintf("%q %q %q %q", e.info.API, e.info.Name, e.codec.Dialect(), h.offered)
	e.keep(h)
	return h, nil
}

func (e *encoder) keep(h *head) {
	e.mu.Lock()
	defer e.mu.Unlock()
	for session := range e.heads {
		if len(e.heads) < maxHeads {
			break
		}
		delete(e.heads, session)
	}
	e.heads[h.prompt.Session] = h
}

// A pieceReader reads pieces in order, and changes neither them nor their list.
type pieceReader struct {
	current []byte
	rest    [][]byte
}

func (r *pieceReader) Read(p []byte) (n int, err error) {
	for n < len(p) {
		if len(r.current) == 0 {
			if len(r.rest) == 0 {
				return n, io.EOF
			}
			r.current, r.rest = r.rest[0], r.rest[1:]
		}
		copied := copy(p[n:], r.current)
		r.current, n = r.current[copied:], n+copied
	}
	return n, nil
}

// Len is where retryablehttp takes the content length from.
func (r *pieceReader) Len() int {
	n := len(r.current)
	for _, piece := range r.rest {
		n += len(piece)
	}
	return n
}

// Marshal encodes values as JSON, with commas between them. Unlike
// [json.Marshal] it leaves <, > and &, which code is full of, as they are.
func Marshal[T any](values ...T) ([]byte, error) {
	var buf bytes.Buffer
	enc := json.NewEncoder(&buf)
	enc.SetEscapeHTML(false)
	for _, value := range values {
		if err := enc.Encode(value); err != nil {
			return nil, err
		}
		buf.Bytes()[buf.Len()-1] = ',' // in place of the encoder's newline
	}
	return bytes.TrimSuffix(buf.Bytes(), []byte(",")), nil
}

// MarshalHead encodes a request whose last field is an array, and leaves that
// array open.
func MarshalHead(request any) ([]byte, error) {
	data, err := Marshal(request)
	return bytes.TrimSuffix(data, []byte("]}")), err
}

// Schema returns a tool's schema, which is any object if it has none.
func Schema(tool provider.Tool) json.RawMessage {
	if len(tool.Schema) == 0 {
		return json.RawMessage(`{"type":"object"}`)
	}
	return tool.Schema
}
