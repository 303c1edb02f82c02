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

	"github.com/lode-agent/lode/provider/providertest"
)

const key = "sk-planted-7f3a9c1e5b"

// postsOnly is a server that answers no question about its models.
func postsOnly(handler http.HandlerFunc) http.Handler {
	mux := http.NewServeMux()
	mux.Handle("POST /", handler)
	return mux
}

// serveModel starts a double of an OpenAI-style server. It is busy at first,
// then calls bash, then finishes. It echoes a wrong key, as some servers do.
func (u *user) serveModel() {
	var calls atomic.Int32
	server := httptest.NewServer(postsOnly(func(w http.ResponseWriter, r *http.Request) {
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
	u.lode("run", "--repo", u.origin.Dir, "--model", "gemini/gemini-4-argon", "task").exits(1).says("GEMINI_API_KEY")
	u.serveModel()
	u.setenv("LODE_MODEL_NAME=")
	u.lode("run", "--repo", u.origin.Dir, "--model", "openai-compatible/m", "task").exits(0).prints("Done.")
}

// serveClaude puts a strict double where the vendor's own variable says that Anthropic's server is.
func (u *user) serveClaude(answer func(providertest.Conversation) providertest.Reply) *providertest.Server {
	double := providertest.New("anthropic", providertest.Options{Key: key, Answer: answer})
	server := httptest.NewServer(double)
	u.Cleanup(server.Close)
	u.setenv("ANTHROPIC_API_KEY="+key, "ANTHROPIC_BASE_URL="+server.URL)
	return double
}

func TestAKeyAloneRunsAndSaysWhatItCost(t *testing.T) {
	u := newUser(t)
	double := u.serveClaude(func(c providertest.Conversation) providertest.Reply {
		if len(c.Messages) == 1 {
			return providertest.Reply{Text: "I will look around.", Calls: []providertest.Call{{Name: "ls"}}}
		}
		return providertest.Reply{Text: "Done.", ThinkingTokens: 20_000}
	})
	p := u.lode("run", "--repo", u.origin.Dir, "--budget", "usd=0.5", "task").exits(0).
		says("the model is anthropic/claude-sonnet-5-5", "I will look around.", "\n[lode] spent $0.2")
	if p.stdout.String() != "Done.\n" {
		t.Errorf("stdout has %q", &p.stdout)
	}
	id := p.after("session")

	u.lode("run", "--resume", id, "--model", "anthropic/claude-unheard-of", "more").exits(1).says("price of claude-unheard-of is not known")
	u.lode("run", "--resume", id, "--model", "anthropic/claude-opus-5-5", "more").exits(0).says("The model is now claude-opus-5-5", "in the whole session")
	u.lode("run", "--resume", id, "more").exits(1).says("0.5 usd is spent", "--budget usd=1.")
	u.lode("session", "show", id).exits(0).prints("claude-opus-5-5", "of $0.50 spent")
	if all := double.Requests(); len(all) != 3 || all[2].Model != "claude-opus-5-5" {
		t.Errorf("got %+v", all)
	}
}

func TestResumingTakesStatedLimitsAndGoesRoundNoServer(t *testing.T) {
	u := newUser(t)
	double := u.serveClaude(func(c providertest.Conversation) providertest.Reply {
		if len(c.Messages) == 1 {
			return providertest.Reply{Calls: []providertest.Call{{Name: "ls"}}}
		}
		return providertest.Reply{}
	})
	id := u.lode("run", "--repo", u.origin.Dir, "task").exits(0).says("without an answer").after("session")
	u.setenv("LODE_MODEL_MAX_TOKENS=20000", "LODE_MODEL_NAME=claude-opus-5-5")
	u.lode("run", "--resume", id, "more").exits(1).says("keeps its model, claude-sonnet-5-5", "--model", "empty reply")
	all := double.Requests()
	if last := all[len(all)-1]; last.Model != "claude-sonnet-5-5" || last.MaxTokens != 20_000 {
		t.Errorf("got %+v", last)
	}

	gateway := httptest.NewServer(http.NotFoundHandler())
	defer gateway.Close()
	for _, variables := range [][]string{{"LODE_MODEL_BASE_URL=" + gateway.URL}, {"LODE_MODEL_BASE_URL=", "ANTHROPIC_BASE_URL=" + gateway.URL}} {
		u.setenv(variables...)
		u.lode("run", "--resume", id, "more").exits(1).says("now says "+gateway.URL, "--model")
	}
	if n := len(double.Requests()); n != len(all) {
		t.Errorf("%d calls went round the gateway", n-len(all))
	}
}

func TestDoctorCallsOnlyWhenAsked(t *testing.T) {
	u := newUser(t)
	u.setenv("LODE_CHECK_COMMAND=true")
	double := u.serveClaude(nil)
	u.lode("doctor").exits(0).prints("not tried")
	u.lode("doctor", "--call").exits(0).prints("answered", "its window is 1000000")
	if n := len(double.Requests()); n != 1 {
		t.Errorf("%d calls", n)
	}
	u.setenv("ANTHROPIC_API_KEY=sk-mistaken-0123456789")
	u.lode("doctor", "--call").exits(1).prints("missing  model", "HTTP 401")
}

func TestModelsAreListed(t *testing.T) {
	u := newUser(t)
	u.setenv("LODE_MODELS_FILE=" + u.write(`{"models": {"ollama/qwen3": {"contextWindow": 32768}}}`))
	p := u.lode("models").exits(0).prints("anthropic/claude-opus-5-5 ", "low,medium,high,xhigh,max", "ollama/qwen3")
	if strings.Contains(p.stdout.String(), "\nanthropic/claude-sonnet-4-5") {
		t.Error("a model that has ended is listed")
	}
	u.lode("models", "--json", "Qwen3").exits(0).prints(`{"provider":"ollama","name":"qwen3","contextWindow":32768}`)
	u.lode("models", "--providers").exits(0).prints("GROQ_API_KEY", "https://api.groq.com/openai/v1")
	u.lode("models", "no such thing").exits(1).says("no such thing")
}
