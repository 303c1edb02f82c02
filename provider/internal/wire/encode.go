package wire

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"hash/maphash"
	"slices"
	"sync"

	"github.com/lode-agent/lode/provider"
)

// maxHeads bounds how many sessions' heads a model keeps.
const maxHeads = 256

// A message's cached encoding starts with how many elements it has, and its digest.
const countSize, digestSize = 4, 8

// A head is an encoded prompt.
type head struct {
	seed    maphash.Seed
	digest  uint64 // of the prompt
	data    []byte
	member  string   // to add to the body, for a server that takes a setting in its own way
	offered []string // the tools' names
	prefix  prefix   // of the system prompt and the tools

	// All that the encoding of a message under this head depends on, with its
	// reasoning and without.
	key, staleKey string
}

// An encoder makes request bodies, encoding only what is new in each.
type encoder struct {
	api    string
	target Target
	binds  bool
	codec  Codec

	mu    sync.Mutex
	heads map[string]*head // by session
}

// A body is an encoded request.
type body struct {
	pieces       [][]byte
	prefix       prefix // of all of it
	hasReasoning bool
}

// body encodes a request. With reset, it has no reasoning of earlier replies.
func (e *encoder) body(prompt Prompt, messages []*provider.Message, reset bool) (b body, err error) {
	h, err := e.head(prompt)
	if err != nil {
		return b, err
	}
	whole := func(m *provider.Message) ([]byte, error) { return e.message(m, h.offered, false) }
	stale := func(m *provider.Message) ([]byte, error) { return e.message(m, h.offered, true) }
	firstValid := len(messages)
	if !reset {
		firstValid = lastReset(messages)
	}

	b.pieces, b.prefix = append(make([][]byte, 0, len(messages)+2), h.data), h.prefix
	items := 0
	for i, m := range messages {
		key, encode := h.key, whole
		switch {
		case !e.wrote(m):
		case i < firstValid || e.binds && !b.prefix.is(m.Replay.Prefix):
			key, encode = h.staleKey, stale
		default:
			b.hasReasoning = b.hasReasoning || len(m.Replay.Items) > 0
		}
		data, err := m.Encoded(key, encode)
		if err != nil {
			return b, err
		}
		if len(data) > 0 {
			items += int(binary.BigEndian.Uint32(data))
			b.prefix = b.prefix.then(prefix(binary.BigEndian.Uint64(data[countSize:])))
			b.pieces = append(b.pieces, data[countSize+digestSize:])
		}
	}
	if len(b.pieces) == 1 {
		return b, Unusable("the conversation is empty: send some text")
	}
	if bytes.HasSuffix(h.data, []byte("[")) {
		b.pieces[1] = b.pieces[1][len(","):]
	}
	last := &b.pieces[len(b.pieces)-1]
	cut, tail := e.codec.Tail()
	*last = (*last)[:len(*last)-cut]
	b.pieces = append(b.pieces, tail)
	if h.member != "" {
		b.pieces = b.with([]byte(h.member))
	}
	if e.target.Brokered {
		return b, cmp.Or(checkSize(b.pieces, items), checkCalls(messages, h.offered))
	}
	return b, nil
}

// with returns the pieces of b with one more member in its object.
func (b body) with(member []byte) [][]byte {
	last := len(b.pieces) - 1
	tail := slices.Concat(bytes.TrimSuffix(b.pieces[last], []byte("}")), []byte(","), member, []byte("}"))
	return append(b.pieces[:last:last], tail)
}

// wrote reports whether m has native items of this very model.
func (e *encoder) wrote(m *provider.Message) bool {
	return m.Replay != nil && m.Replay.API == e.api && m.Model == e.target.Model
}

// message returns how many elements m takes, their digest, a comma, and those
// elements; or nothing if m has nothing to say. Only the broker needs them counted.
func (e *encoder) message(m *provider.Message, offered []string, stale bool) ([]byte, error) {
	m, err := e.target.fitMessage(m)
	if err != nil {
		return nil, err
	}
	turn := e.repair(m, offered, stale)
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
	header := binary.BigEndian.AppendUint32(nil, uint32(len(elements)))
	header = binary.BigEndian.AppendUint64(header, uint64(prefixOf(data)))
	return slices.Concat(header, []byte(","), data), err
}

func (e *encoder) head(prompt Prompt) (*head, error) {
	e.mu.Lock()
	h := e.heads[prompt.Session]
	e.mu.Unlock()
	if h != nil && h.digest == prompt.digest(h.seed) {
		return h, nil
	}

	data, member, err := e.encodeHead(prompt)
	if err != nil {
		return nil, err
	}
	signed, _, err := e.encodeHead(Prompt{System: prompt.System, Tools: prompt.Tools}) // the parameters may change freely
	if err != nil {
		return nil, err
	}
	seed := maphash.MakeSeed()
	h = &head{seed: seed, digest: prompt.digest(seed), prefix: prefixOf(signed), data: bytes.Clone(data)} // without its buffer's spare room
	h.member = member
	for _, tool := range prompt.Tools {
		h.offered = append(h.offered, tool.Name)
	}
	h.key = fmt.Sprintf("%q %#v %q", e.api, e.target, h.offered)
	h.staleKey = h.key + " stale"
	e.keep(prompt.Session, h)
	return h, nil
}

func (e *encoder) encodeHead(prompt Prompt) (data []byte, member string, err error) {
	if err := prompt.checkToolChoice(e.target); err != nil {
		return nil, "", err
	}
	if e.target.Brokered {
		if prompt.Tools, err = brokerTools(prompt.Tools); err != nil {
			return nil, "", err
		}
	}
	if prompt, member, err = e.target.server.adapt(e.api, prompt); err != nil {
		return nil, "", err
	}
	data, err = e.codec.Head(prompt)
	return data, member, err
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
