package wire

import (
	"cmp"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"hash/maphash"
	"slices"
	"strings"
	"sync"
	"unique"

	"github.com/lode-agent/lode/provider"
)

// maxHeads bounds how many heads a model keeps. Sessions with the same prompt share one.
const maxHeads = 256

// A message's cached encoding starts with how many elements it has, and its digest.
const countSize, digestSize = 4, 8

var errNothingToSay = errors.New("the conversation is empty: send some text")

// A head is an encoded prompt.
type head struct {
	digest  uint64                // of the prompt
	data    unique.Handle[string] // so that models, of which each session may have its own, share it
	member  string                // to add to the body, for a server that takes a setting in its own way
	offered []string              // the tools' names
	prefix  prefix                // of the system prompt and the tools

	// All that the encoding of a message under this head depends on, with its
	// reasoning and without.
	key, staleKey string
}

// An encoder makes request bodies, encoding only what is new in each.
type encoder struct {
	api          string
	target       Target
	binds        bool
	codec        Codec
	namesSession bool
	seed         maphash.Seed

	mu    sync.Mutex
	heads map[uint64]*head // by digest
}

// body encodes messages, after those of the spool if that is not nil. With reset, it has no reasoning
// of earlier replies. With once, the messages will not be sent again, so they need not remember their encoding.
func (e *encoder) body(h *head, spool *spoolIndex, messages []*provider.Message, reset, once bool) (b body, err error) {
	whole := func(m *provider.Message) ([]byte, error) { return e.message(m, h.offered, false) }
	stale := func(m *provider.Message) ([]byte, error) { return e.message(m, h.offered, true) }
	firstValid := len(messages)
	if !reset {
		firstValid = lastReset(messages)
	}

	b = body{head: h, pieces: make([][]byte, 1, len(messages)+2), tally: tally{prefix: h.prefix}}
	if spool != nil {
		b.spooled, b.pieces[0], b.tally = spool.kept, spool.cut, spool.tally
	}
	for i, m := range messages {
		key, encode := h.key, whole
		switch {
		case !e.wrote(m):
		case i < firstValid || e.binds && !b.prefix.is(m.Replay.Prefix):
			key, encode = h.staleKey, stale
		default:
			b.hasReasoning = b.hasReasoning || len(m.Replay.Items) > 0
		}
		var data []byte
		if once {
			data, err = encode(m)
		} else {
			data, err = m.Encoded(key, encode)
		}
		if err != nil {
			return b, err
		}
		if len(data) > 0 {
			b.items += int(binary.BigEndian.Uint32(data))
			b.prefix = b.prefix.then(prefix(binary.BigEndian.Uint64(data[countSize:])))
			b.pieces = append(b.pieces, data[countSize+digestSize:])
		}
	}
	if len(b.pieces) == 1 {
		return b, errNothingToSay
	}
	if spool == nil && strings.HasSuffix(h.data.Value(), "[") {
		b.pieces[1] = b.pieces[1][1:] // each turn starts with a comma
	}
	b.close(e.codec)
	if e.target.Brokered {
		return b, cmp.Or(checkSize(b), checkCalls(messages, h.offered))
	}
	return b, nil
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

// head encodes a prompt, unless that has been done. Last is the session's previous head, if it is known.
func (e *encoder) head(prompt Prompt, last *head) (*head, error) {
	if !e.namesSession && e.target.CacheKey(prompt.Session) == "" {
		prompt.Session = ""
	}
	digest := prompt.digest(e.seed)
	if last != nil && last.digest == digest {
		return last, nil
	}
	e.mu.Lock()
	h := e.heads[digest]
	e.mu.Unlock()
	if h != nil {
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
	h = &head{digest: digest, prefix: prefixOf(signed), data: unique.Make(string(data))}
	h.member = member
	for _, tool := range prompt.Tools {
		h.offered = append(h.offered, tool.Name)
	}
	h.key = prefixOf(fmt.Appendf(nil, "%q %#v %t %q", e.api, e.target, e.binds, h.offered)).String()
	h.staleKey = h.key + " stale"
	e.keep(h)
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

func (e *encoder) keep(h *head) {
	e.mu.Lock()
	defer e.mu.Unlock()
	for other := range e.heads {
		if len(e.heads) < maxHeads {
			break
		}
		delete(e.heads, other)
	}
	e.heads[h.digest] = h
}
