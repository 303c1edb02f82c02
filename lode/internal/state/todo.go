package state

import (
	"cmp"
	"encoding/json"

	"github.com/lode-agent/lode/lode/internal/loop"
)

// TodoTool names the tool that sets the task list.
const TodoTool = "todo"

// A Todo is an item of the model's task list.
type Todo struct {
	Content string     `json:"content" validate:"max=2000"`
	Status  TodoStatus `json:"status" validate:"oneof=pending in_progress completed cancelled"`
}

// A TodoStatus says how far a [Todo] has come.
type TodoStatus string

// TodoArgs are the arguments of the tool.
type TodoArgs struct {
	Todos []Todo `json:"todos" validate:"max=500,dive" jsonschema_description:"The whole list, which replaces the last one."`
}

// todosAfter returns the task list after a batch's results.
func todosAfter(todos []Todo, b *loop.Batch, results Entry) []Todo {
	for i, call := range cmp.Or(b, new(loop.Batch)).Calls {
		var a TodoArgs
		if call.Name == TodoTool && i < len(results.Results) && !results.Results[i].IsError && json.Unmarshal([]byte(call.Arguments), &a) == nil {
			todos = a.Todos
		}
	}
	return todos
}
