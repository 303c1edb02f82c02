package wire

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"hash/maphash"
	"io"
	"slices"
	"sync"

	"github.com/lode-agent/lode/provider"
)

// maxHeads bounds how many sessions' heads a model keeps.
const maxHeads = 256

// countSize is the length of the count that a message's encoding starts with.
const countSize = 4

// A Prompt is the part of a request that seldom changes between steps.
type Prompt struct {
	Session   string
	System    string // empty, or not blank
	Tools     []provider.Tool
	MaxTokens int
	Reasoning string // "", "low", "medium" or "high"
}

// Budget returns the tokens that the model may think for, for servers that take
// a number and not a level. It leaves room for the answer.
func (p Prompt) Budget() int {
	quarters := map[string]int{"low": 1, "medium": 2, "high": 3}
	return p.MaxTokens / 4 * quarters[p.Reasoning]
}

// digest tells prompts apart, with no copy of one kept.
func (p Prompt) digest(seed maphash.Seed) uint64 {
	var h maphash.Hash
	h.SetSeed(seed)
	maphash.WriteComparable(&h, p.MaxTokens)
	maphash.WriteComparable(&h, [...]string{p.System, p.Reasoning})
	for _, tool := range p.Tools {
		maphash.WriteComparable(&h, [...]string{tool.Name, tool.Description})
		maphash.WriteComparable(&h, maphash.Bytes(seed, tool.Schema))
	}
	return h.Sum64()
}

// A head is an encoded prompt.
type head struct {
	seed    maphash.Seed
	digest  uint64 // of the prompt
	data    []byte
	offered []string // the tools' names
	key     string   // all that the encoding of a message under this head depends on
}

// An encoder makes request bodies, encoding only what is new in each.
type encoder struct {
	info      provider.Info
	target    Target
	reasoning string
	codec     Codec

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
	items := 0
	for _, m := range req.Messages {
		data, err := m.Encoded(h.key, encode)
		if err != nil {
			return nil, err
		}
		if len(data) > 0 {
			items += int(binary.BigEndian.Uint32(data))
			pieces = append(pieces, data[countSize:])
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
	pieces = append(pieces, tail)
	if e.target.Brokered {
		return pieces, cmp.Or(checkSize(pieces, items), checkCalls(req.Messages, h.offered))
	}
	return pieces, nil
}

// message returns how many elements m takes, a comma, and those elements; or
// nothing if m has nothing to say. Only the broker needs them counted.
func (e *encoder) message(m *provider.Message, offered []string) ([]byte, error) {
	turn := e.repair(m, offered)
	if turn.empty() {
		return nil, nil
	}
	data, err := e.codec.Turn(turn)
	if err != nil {
		return nil, err
	}
	var elements []struct{}
	if e.target.Brokered {
		err = json.Unmarshal(slices.Concat([]byte("["), data, []byte("]")), &elements)
	}
	count := binary.BigEndian.AppendUint32(nil, uint32(len(elements)))
	return slices.Concat(count, []byte(","), data), err
}

func (e *encoder) head(req *provider.Request) (*head, error) {
	prompt := Prompt{
		Session:   req.Session,
		System:    unlessBlank(req.System),
		Tools:     req.Tools,
		MaxTokens: min(cmp.Or(req.MaxTokens, e.info.MaxTokens), e.info.MaxTokens),
	}
	if !req.Summary { // reasoning would use up a summary's few tokens
		prompt.Reasoning = e.reasoning
	}
	e.mu.Lock()
	h := e.heads[req.Session]
	e.mu.Unlock()
	if h != nil && h.digest == prompt.digest(h.seed) {
		return h, nil
	}

	data, err := e.encodeHead(prompt)
	if err != nil {
		return nil, err
	}
	seed := maphash.MakeSeed()
	h = &head{seed: seed, digest: prompt.digest(seed), data: bytes.Clone(data)} // without its buffer's spare room
	for _, tool := range req.Tools {
		h.offered = append(h.offered, tool.Name)
	}
	h.key = fmt.Sprintf("%q %#v %q", e.info.API, e.target, h.offered)
	e.keep(req.Session, h)
	return h, nil
}

func (e *encoder) encodeHead(prompt Prompt) (data []byte, err error) {
	if e.target.Brokered {
		if prompt.Tools, err = brokerTools(prompt.Tools); err != nil {
			return nil, err
		}
	}
	return e.codec.Head(prompt)
}

func (e *encoder) keep(session string, h *head) {
	e.mu.Lock()
	defer e.mu.Unlock()
	for other := range e.heads {
		if len(e.heads) < maxHeads {
			break
		}
		delete(e.heads, other)
	}
	e.heads[session] = h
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

// MarshalHead encodes a request that ends in an array, and leaves that array open.
func MarshalHead(request any) ([]byte, error) {
	data, err := Marshal(request)
	return bytes.TrimSuffix(bytes.TrimRight(data, "}"), []byte("]")), err
}

// Schema returns a tool's schema, which is any object if it has none.
func Schema(tool provider.Tool) json.RawMessage {
	if len(tool.Schema) == 0 {
		return json.RawMessage(`{"type":"object"}`)
	}
	return tool.Schema
}
