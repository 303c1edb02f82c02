package lode

import (
	"context"
	"slices"
	"strings"

	"github.com/lode-agent/lode/lode/internal/state"
	"github.com/lode-agent/lode/tool"
)

// A Todo is an item of the task list that the model keeps with the todo tool.
type Todo struct {
	Content string     `json:"content"`
	Status  TodoStatus `json:"status"`
}

// A TodoStatus says how far a [Todo] has come.
type TodoStatus = state.TodoStatus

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

// ownTools returns the tools that the engine itself gives the session.
func ownTools(r *loadedSession) []Tool { return []Tool{todoTool(r), askUserTool(), taskTool(nil)} }

func isOwnTool(name string) bool {
	return slices.Contains([]string{state.TodoTool, askUserName, taskName, submitName}, name)
}

func todoTool(r *loadedSession) Tool {
	const description = "Replace your task list, which the user sees. Use it for work of several steps, and keep it current."
	return tool.New(state.TodoTool, description, func(_ context.Context, a state.TodoArgs) (string, error) {
		err := r.update(func(t *transaction) error {
			t.Meta.Todos, t.Lazy = a.Todos, true // the call's result is synced next
			return nil
		})
		if len(a.Todos) == 0 {
			return "(the task list is empty)", err
		}
		lines := make([]string, len(a.Todos))
		for i, todo := range a.Todos {
			lines[i] = Todo(todo).String()
		}
		return strings.Join(lines, "\n"), err
	})
}
