package acp

import (
	"cmp"
	"encoding/json"

	"github.com/lode-agent/lode/lode"
)

// arguments are those that say what a call is about, whatever its tool.
type arguments struct {
	command, op, subject, path string
	offset                     int64

	text    string // of a question
	options []string
	todos   []lode.Todo
}

// argumentsIn matches names exactly, as tools do. A struct would also take
// "Command" for "command", and the user would approve what does not run.
func argumentsIn(text string) arguments {
	members := decoded[lode.Fields](json.RawMessage(text))
	word := func(name string) string { return decoded[string](members[name]) }
	return arguments{
		command: word("command"), op: word("op"), path: word("path"), offset: decoded[int64](members["offset"]),
		subject: cmp.Or(word("pattern"), word("query"), word("prompt"), word("message"), word("declaration"), word("host")),
		text:    word("text"), options: decoded[[]string](members["options"]), todos: decoded[[]lode.Todo](members["todos"]),
	}
}

// decoded is zero if data does not fit. Like a tool, it also takes JSON that a model has put in a string.
func decoded[T any](data json.RawMessage) (value T) {
	var inner string
	if json.Unmarshal(data, &value) != nil && json.Unmarshal(data, &inner) == nil {
		_ = json.Unmarshal([]byte(inner), &value)
	}
	return value
}
