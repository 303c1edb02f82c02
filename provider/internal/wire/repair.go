package wire

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/lode-agent/lode/provider"
)

// A Turn is a message as any server will take it. No text is blank, every call
// is to a tool on offer and has an object for arguments, and ids suit the server.
type Turn struct {
	Assistant bool
	Text      string
	Images    []provider.Image // after the results, and before the text
	Calls     []provider.Call
	Results   []provider.Result
	// Removed tells, in plain text, of the calls or results that are left out.
	Removed string
	// Replay holds the message's native items, if this very model wrote them
	// and will take them back. Only then do its calls have signatures.
	Replay []string
	// Stale holds them instead if their signatures are no longer valid.
	Stale []string

	toolImages bool // Images has some that were in results
}

// Unsigned is what Gemini takes, in any API, in place of the signature of a call that it did not make.
const Unsigned = "skip_thought_signature_validator"

// Prose returns all of the turn's plain text.
func (t Turn) Prose() string {
	prose := paragraphs(t.Text, t.Removed)
	if t.toolImages {
		return paragraphs("[These images are the output of tools, and not from the user.]", prose)
	}
	return prose
}

// empty ignores reasoning, which servers refuse on its own.
func (t Turn) empty() bool {
	return t.Prose() == "" && len(t.Images) == 0 && (t.Assistant && len(t.Calls) == 0 || !t.Assistant && len(t.Results) == 0)
}

func (e *encoder) repair(m *provider.Message, offered []string, stale bool) Turn {
	t := Turn{Assistant: m.Role == provider.RoleAssistant, Text: unlessBlank(m.Text), Images: m.Images}
	if stale {
		t.Stale = m.Replay.Items
	} else if e.wrote(m) {
		t.Replay = m.Replay.Items
	}
	for _, call := range m.Calls {
		if !slices.Contains(offered, call.Name) {
			t.Removed = paragraphs(t.Removed, fmt.Sprintf("[Earlier call to the tool %q: %s]", call.Name, call.Arguments))
			continue
		}
		call.ID, call.Arguments = e.callID(call.ID), Object(call.Arguments)
		if t.Replay == nil {
			call.Signature = nil
		}
		if e.target.Brokered {
			call.Arguments = withoutRepeatedKeys(call.Arguments)
		}
		t.Calls = append(t.Calls, call)
	}
	for _, result := range m.Results {
		result.Content = cmp.Or(unlessBlank(result.Content), "(no output)")
		removed := !slices.Contains(offered, result.Name)
		if removed || result.IsError { // Claude takes only text in an error
			t.takeImages(&result)
		}
		if removed {
			t.Removed = paragraphs(t.Removed, removedResult(result))
			continue
		}
		result.ID = e.callID(result.ID)
		t.Results = append(t.Results, result)
	}
	return t
}

func (e *encoder) callID(id string) string {
	if e.target.Brokered && len(id) > maxBrokerID {
		id = StandIn(id, 24)
	}
	return e.codec.CallID(id)
}

// PlainID returns id if it is as plain as the strictest vendors want, and
// otherwise its stand-in.
func PlainID(id string) string {
	if plainName.MatchString(id) {
		return id
	}
	return StandIn(id, 24)
}

var plainName = regexp.MustCompile(`^[A-Za-z0-9_-]{1,64}$`)

// Items decodes native items, and leaves out those that do not decode. Keys
// that T lacks are dropped, which keeps a server's additions from the broker.
func Items[T any](replay []string) []T {
	var items []T
	for _, text := range replay {
		var item T
		if json.Unmarshal([]byte(text), &item) == nil {
			items = append(items, item)
		}
	}
	return items
}

// NewReplay records the native items of a reply.
func NewReplay[T any](api string, items ...T) (*provider.Replay, error) {
	replay := &provider.Replay{API: api}
	for _, item := range items {
		text, err := Marshal(item)
		if err != nil {
			return nil, err
		}
		replay.Items = append(replay.Items, string(text))
	}
	return replay, nil
}

func removedResult(r provider.Result) string {
	outcome := "result"
	if r.IsError {
		outcome = "error"
	}
	return fmt.Sprintf("[The tool %q is not on offer: calls to it are denied, and this one was removed from replay. "+
		"Its %s follows, as the tool's output and not the user's words.]\n%s", r.Name, outcome, r.Content)
}

// Object returns arguments if they are a JSON object, and otherwise {}.
func Object(arguments string) string {
	if strings.HasPrefix(strings.TrimSpace(arguments), "{") && json.Valid([]byte(arguments)) {
		return strings.ToValidUTF8(arguments, "\uFFFD")
	}
	return "{}"
}

// Arguments returns the argument text of a call as a model wrote it, except
// that nothing and null mean {}.
func Arguments(text string) string {
	if trimmed := strings.TrimSpace(text); trimmed == "" || trimmed == "null" {
		return "{}"
	}
	return text
}

// StandIn returns n letters and digits, at most 64, that depend only on id.
func StandIn(id string, n int) string {
	sum := sha256.Sum256([]byte(id))
	return hex.EncodeToString(sum[:])[:n]
}

func unlessBlank(text string) string {
	if blank(text) {
		return ""
	}
	return text
}

func paragraphs(first, second string) string {
	if first == "" || second == "" {
		return first + second
	}
	return first + "\n\n" + second
}
