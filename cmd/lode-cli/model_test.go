package main

import (
	"fmt"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
)

const key = "sk-planted-7f3a9c1e5b"

// serveModel starts a double of an OpenAI-style server. It is busy at first,
// then calls bash, then finishes. It echoes a wrong key, as some servers do.
func (u *user) serveModel() {
	var calls atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		if got := r.Header.Get("Authorization"); got != "Bearer "+key {
			http.Error(w, `{"error":{"message":"wrong: `+got+`"}}`, http.StatusUnauthorized)
			return
		}
		switch calls.Add(1) {
		case 1:
			http.Error(w, `{"error":{"message":"busy"}}`, http.StatusServiceUnavailable)
		case 2:
			fmt.Fprint(w, `{"choices":[{"finish_reason":"tool_calls","message":{"tool_calls":[
				{"id":"a","type":"function","function":{"name":"bash","arguments":"{\"command\":\"env\"}"}}]}}]}`)
		default:
			fmt.Fprint(w, `{"choices":[{"finish_reason":"stop","message":{"content":"Done."}}]}`)
		}
	}))
	u.Cleanup(server.Close)
	u.setenv("LODE_MODEL_API=openai", "LODE_MODEL_NAME=m", "LODE_MODEL_BASE_URL="+server.URL+"/v1/", "LODE_MODEL_API_KEY="+key)
}

func TestRetriesAreAnnouncedAndTheKeyShowsNowhere(t *testing.T) {
	u := newUser(t)
	u.serveModel()
	p := u.lode("run", "--repo", u.origin.Dir, "task").exits(0).prints("Done.").says("PATH=", "HTTP 503")
	if n := strings.Count(p.stderr.String(), "retrying"); n != 1 {
		t.Errorf("one retry was announced %d times:\n%s", n, &p.stderr)
	}
	if strings.Contains(p.stdout.String()+p.stderr.String(), key) {
		t.Error("the key was printed")
	}
	u.must(filepath.WalkDir(u.state, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() {
			return err
		}
		data, err := os.ReadFile(path)
		if strings.Contains(string(data), key) {
			t.Errorf("the key is in %s", path)
		}
		return err
	}))
}

func TestAWrongKeyLeavesNoSession(t *testing.T) {
	u := newUser(t)
	u.serveModel()
	u.setenv("LODE_MODEL_API_KEY=sk-mistaken-0123456789")
	p := u.lode("run", "--repo", u.origin.Dir, "task").exits(1).says("lode: the model's server refused the key: set LODE_MODEL_API_KEY")
	if strings.Contains(p.stderr.String(), "sk-mistaken") {
		t.Errorf("the key was printed:\n%s", &p.stderr)
	}
	if left := u.glob("*"); len(left) > 0 {
		t.Errorf("left %q", left)
	}
}

func TestAModelIsChosenByProviderAndName(t *testing.T) {
	u := newUser(t)
	u.lode("run", "--repo", u.origin.Dir, "--model", "gemini/gemini-2.5-pro", "task").exits(1).says("GEMINI_API_KEY")
	u.serveModel()
	u.setenv("LODE_MODEL_NAME=")
	u.lode("run", "--repo", u.origin.Dir, "--model", "openai-compatible/m", "task").exits(0).prints("Done.")
}
