package wire

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/lode-agent/lode/policy/liaison"
	"github.com/lode-agent/lode/provider"
)

// The broker refuses a request without saying why, so its rules for values are
// checked here. Its rules for keys are kept by the formats' request types.
const (
	maxBrokerTokens = 128_000
	maxBrokerTools  = 128
	maxBrokerID     = 256
	maxBrokerCalls  = 4096
	maxBrokerItems  = 2048 - 1 // the system prompt may be one

	// The broker's limit also holds for the body that it sends on, which is
	// longer by the model's name and by its own way of escaping.
	maxBrokerBytes = liaison.UsualPayloadLimit - 64<<10
)

func breach(kind provider.ErrorKind, format string, args ...any) error {
	return &provider.Error{Kind: kind, Message: "the broker would refuse " + fmt.Sprintf(format, args...)}
}

// checkSize reports a request that is near the broker's limits as a full
// context, whatever its tokens, since compaction is the cure for both.
func checkSize(b body) error {
	if size := b.size(); size > maxBrokerBytes {
		return breach(provider.ContextFull, "a request of %d KiB: keep it within %d", size>>10, maxBrokerBytes>>10)
	}
	if b.items > maxBrokerItems {
		return breach(provider.ContextFull, "a conversation of %d items: keep it within %d", b.items, maxBrokerItems)
	}
	return nil
}

// checkCalls checks that each call has an id of its own and one later result.
func checkCalls(messages []*provider.Message, offered []string) error {
	const answered = ""
	calls := map[string]string{} // from its id to its tool, while a call is pending
	for i, m := range messages {
		for j, call := range m.Calls {
			if !slices.Contains(offered, call.Name) {
				continue
			}
			if _, taken := calls[call.ID]; taken {
				return breach(provider.BadRequest, "Messages[%d].Calls[%d].ID: an earlier call has the id %.64q", i, j, call.ID)
			}
			calls[call.ID] = call.Name
		}
		for j, result := range m.Results {
			if !slices.Contains(offered, result.Name) {
				continue
			}
			if calls[result.ID] != result.Name {
				return breach(provider.BadRequest, "Messages[%d].Results[%d]: no call to %s awaits it as %.64q", i, j, result.Name, result.ID)
			}
			calls[result.ID] = answered
		}
	}
	for id, tool := range calls {
		if tool != answered {
			return breach(provider.BadRequest, "Messages: the call %.64q to %s has no result", id, tool)
		}
	}
	if len(calls) > maxBrokerCalls {
		return breach(provider.ContextFull, "a conversation of %d calls: keep it within %d", len(calls), maxBrokerCalls)
	}
	return nil
}

// brokerTools returns tools as the broker takes them.
func brokerTools(tools []provider.Tool) ([]provider.Tool, error) {
	if len(tools) > maxBrokerTools {
		return nil, breach(provider.BadRequest, "Tools: there are %d, and it allows %d", len(tools), maxBrokerTools)
	}
	tools = slices.Clone(tools)
	for i, tool := range tools {
		if !plainName.MatchString(tool.Name) {
			return nil, breach(provider.BadRequest, "Tools[%d].Name: %.80q is not 1 to 64 letters, digits, _ or -", i, tool.Name)
		}
		if slices.ContainsFunc(tools[:i], func(t provider.Tool) bool { return t.Name == tool.Name }) {
			return nil, breach(provider.BadRequest, "Tools[%d].Name: an earlier tool is called %s", i, tool.Name)
		}
		var err error
		if tools[i].Schema, err = brokerSchema(Schema(tool)); err != nil {
			return nil, breach(provider.BadRequest, "the schema of the tool %s: %v", tool.Name, err)
		}
	}
	return tools, nil
}

// brokerSchema returns schema without the annotations that generators add.
func brokerSchema(schema []byte) ([]byte, error) {
	object, err := DecodeObject(schema)
	if err != nil {
		return nil, err
	}
	if err := dropAnnotations(object, "#"); err != nil {
		return nil, err
	}
	return ifSmaller(object, schema), nil
}

func dropAnnotations(value any, path string) (err error) {
	switch value := value.(type) {
	case []any:
		for i, element := range value {
			err = cmp.Or(err, dropAnnotations(element, path+"/"+strconv.Itoa(i)))
		}
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(value)) {
			switch text, isText := value[key].(string); {
			case isText && (key == "$schema" || key == "$id" || key == "$comment"):
				delete(value, key)
			case !strings.HasPrefix(key, "$") || key == "$defs" || key == "$ref" && strings.HasPrefix(text, "#/"):
				err = cmp.Or(err, dropAnnotations(value[key], path+"/"+key))
			default:
				return fmt.Errorf("at %.200q: the only keys with a $ are $defs, and a $ref that starts with #/", path+"/"+key)
			}
		}
	}
	return err
}

// withoutRepeatedKeys returns a JSON object with only the last of any key that
// a model wrote twice, which is the one that its tool was given.
func withoutRepeatedKeys(arguments string) string {
	object, _ := DecodeObject([]byte(arguments)) // repair has made it one
	return string(ifSmaller(object, []byte(arguments)))
}

// ifSmaller returns the encoding of object if it has lost keys since it was
// decoded from original. Otherwise it returns original, whose order is kept.
func ifSmaller(object map[string]any, original []byte) []byte {
	if data, err := Marshal(object); err == nil && countTokens(data) < countTokens(original) {
		return data
	}
	return original
}

func countTokens(data []byte) (n int) {
	for decoder := newDecoder(data); ; n++ {
		if _, err := decoder.Token(); err != nil {
			return n
		}
	}
}

// DecodeObject decodes a JSON object of any shape, and rounds no number.
func DecodeObject(data []byte) (object map[string]any, err error) {
	if newDecoder(data).Decode(&object) != nil || object == nil {
		return nil, errors.New("it is not a JSON object")
	}
	return object, nil
}

func newDecoder(data []byte) *json.Decoder {
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	return decoder
}
