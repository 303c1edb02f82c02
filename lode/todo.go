package lode

import (
	"context"
	"slices"
	"strings"

	"github.com/lode-agent/lode/tool"
)

// A Todo is an item of the task list that the model keeps with the todo tool.
type Todo struct {
	Content string     `json:"content" validate:"max=2000"`
	Status  TodoStatus `json:"status" validate:"oneof=pending in_progress completed cancelled"`
}

// A TodoStatus says how far a [Todo] has come.
type TodoStatus string

// The statuses.
const (
	TodoPending    TodoStatus = "pending"
	TodoInProgress TodoStatus = "in_progress"
	TodoCompleted  TodoStatus = "completed"
	TodoCancelled  TodoStatus = "cancelled"
)

// String returns the item as a line of a checklist.
func (t Todo) String() string {
	box := "[ ] "
	switch t.Status {
	case TodoInProgress:
		box = "[~] "
	case TodoCompleted:
		box = "[x] "
	case TodoCancelled:
		box = "[-] "
	}
	return box + t.Content
}

type todoArgs struct {
	Todos []Todo `json:"todos" validate:"max=500,dive" jsonschema_description:"The whole list, which replaces the last one."`
}

// ownTools returns the tools that the engine itself gives the session.
func ownTools(r *loadedSession) []Tool { return []Tool{todoTool(r), askUserTool(), taskTool(nil)} }

func isOwnTool(name string) bool {
	return slices.Contains([]string{todoName, askUserName, taskName, submitName}, name)
}

const todoName = "todo"

func todoTool(r *loadedSession) Tool {
	const description = "Replace your task list, which the user sees. Use it for work of several steps, and keep it current."
	return tool.New(todoName, description, func(_ context.Context, a todoArgs) (string, error) {
		err := r.update(func(t *transaction) error {
			t.meta.Todos, t.lazy = a.Todos, true // the call's result is synced next
			return nil
		})
		if len(a.Todos) == 0 {
			return "(the task list is empty)", err
		}
		lines := make([]string, len(a.Todos))
		for i, todo := range a.Todos {
			lines[i] = todo.String()
		}
		return strings.Join(lines, "\n"), err
	})
}
