package main

import (
	"encoding/json"
	"fmt"
	"os"
	"strings"
)

// A task is a Lean file. Without a Theorem, all its sorries must be closed.
type task struct {
	ID      string `json:"id"`
	Theorem string `json:"theorem"`
	Text    string `json:"text"`
}

func readTasks(file string) (tasks []task, _ error) {
	content, err := os.ReadFile(file)
	if err != nil {
		return nil, err
	}
	for i, line := range strings.Split(strings.TrimPrefix(string(content), "\ufeff"), "\n") {
		if strings.TrimSpace(line) == "" {
			continue
		}
		t := task{ID: fmt.Sprint("line ", i+1)}
		if err := json.Unmarshal([]byte(line), &t); err != nil {
			return nil, fmt.Errorf("%s:%d: %w", file, i+1, err)
		} else if t.Text == "" {
			return nil, fmt.Errorf(`%s:%d: the task has no "text"`, file, i+1)
		}
		tasks = append(tasks, t)
	}
	if len(tasks) == 0 {
		return nil, fmt.Errorf("%s has no tasks", file)
	}
	return tasks, nil
}
