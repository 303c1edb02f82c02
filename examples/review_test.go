package examples

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
)

func TestReview(t *testing.T) {
	if lines := strings.Count(read(t, "review/main.go"), "\n"); lines >= 60 {
		t.Errorf("the review bot has %d lines, and must have under 60", lines)
	}
	// This double of the Messages API reports a bug only once it has seen the line.
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		call := `"name": "grep", "input": {"pattern": "^package ma.n$"}`
		if request, _ := io.ReadAll(r.Body); strings.Contains(string(request), "main.go:2:package main") {
			call = `"name": "submit_answer", "input": {"bugs": [{"file": "main.go", "line": 2, "problem": "It is short."}]}`
		} else if strings.Contains(string(request), "tool_result") {
			http.Error(w, string(request), http.StatusBadRequest)
		}
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprintf(w, `{"content": [{"type": "tool_use", "id": "t", %s}], "stop_reason": "tool_use"}`, call)
	}))
	defer server.Close()
	contains(t, run(t, "review", []string{"ANTHROPIC_API_KEY=k", "LODE_MODEL_BASE_URL=" + server.URL}, "go", "run", "."), "main.go:2: It is short.\n")
}
