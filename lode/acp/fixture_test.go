package acp_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	sdk "github.com/coder/acp-go-sdk"
	"github.com/google/go-cmp/cmp"
	"go.uber.org/goleak"

	"github.com/lode-agent/lode/lode"
	"github.com/lode-agent/lode/lode/acp"
	"github.com/lode-agent/lode/lode/acp/acptest"
	"github.com/lode-agent/lode/policy/sandbox"
	"github.com/lode-agent/lode/policy/sandbox/sandboxtest"
	"github.com/lode-agent/lode/provider"
	"github.com/lode-agent/lode/provider/scripted"
	"github.com/lode-agent/lode/tool/mcp"
	"github.com/lode-agent/lode/tool/workspace"
)

func TestMain(m *testing.M) {
	if os.Getenv(serverVariable) != "" {
		serveMCP()
		return
	}
	goleak.VerifyTestMain(m)
}

func ok(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func same[T any](t *testing.T, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func refused(t *testing.T, err error, code int, part string) {
	t.Helper()
	if refusal, is := errors.AsType[*sdk.RequestError](err); !is || refusal.Code != code || !strings.Contains(refusal.Message, part) {
		t.Errorf("got %v, want code %d and %q", err, code, part)
	}
}

// A host is an editor and the agent that it is connected to. Each directory is a project with a model of its own.
type host struct {
	*acptest.Editor
	state    string
	sandbox  *sandbox.Runner
	projects sync.Map // by directory
	served   chan error
}

func newHost(t *testing.T, capabilities sdk.ClientCapabilities) *host {
	editor, in, out := acptest.Start(t)
	h := &host{Editor: editor, state: t.TempDir(), sandbox: sandboxtest.Runner(t), served: make(chan error, 1)}
	go func() {
		defer close(h.served)
		defer in.Close()
		defer out.Close()
		h.served <- acp.Serve(context.Background(), in, out, acp.Options{
			Version: "1.2", MCP: mcp.Options{Environ: os.Environ()},
			Config: func(context.Context) (lode.Config, error) { return lode.Config{Dir: h.state}, nil },
			Project: func(_ context.Context, dir string, _ *lode.Status) (acp.Project, error) {
				if p, known := h.projects.Load(dir); known {
					return p.(acp.Project), nil
				}
				return acp.Project{}, errors.New("no model is set")
			},
		})
	}()
	t.Cleanup(func() {
		editor.Close()
		ok(t, <-h.served)
	})
	hello, err := acptest.Call[sdk.InitializeResponse](editor, sdk.AgentMethodInitialize, sdk.InitializeRequest{ProtocolVersion: 7, ClientCapabilities: capabilities})
	ok(t, err)
	same(t, hello.ProtocolVersion, 1)
	same(t, hello.AgentInfo.Version, "1.2")
	return h
}

func (h *host) project(model provider.Model) acp.Project {
	files := lode.Toolkit{Name: "files", Tools: []string{"read", "write", "edit", "bash"}, Open: func(_ context.Context, env *lode.Env) (*lode.Kit, error) {
		ws := env.Workspace
		return &lode.Kit{Tools: []lode.Tool{workspace.Read(ws), workspace.Write(ws), workspace.Edit(ws), workspace.Bash(ws)}}, nil
	}}
	return acp.Project{Config: lode.Config{
		Dir: h.state, Sandbox: h.sandbox, Model: model, Toolkits: []lode.Toolkit{files},
		Agents: []lode.Agent{{Name: "build"}, {Name: "plan", Allow: lode.Allow("read")}},
	}}
}

// A thread is a session as the user sees it.
type thread struct {
	*testing.T
	*host
	id       sdk.SessionId
	dir, cwd string // the editor reaches the directory through a link
	servers  []sdk.McpServer

	// answer is given each request of the agent's. If it returns "", none is sent.
	answer func(acptest.Event) string
	// running is given the output so far of a call that has not ended.
	running func(output string)

	lines  []string
	titles map[sdk.ToolCallId]string
	usage  *sdk.SessionUsageUpdate
}

func (h *host) open(t *testing.T, p acp.Project, servers ...sdk.McpServer) *thread {
	t.Helper()
	dir, err := filepath.EvalSymlinks(t.TempDir())
	ok(t, err)
	th := &thread{T: t, host: h, dir: dir, cwd: filepath.Join(t.TempDir(), "my projé"), servers: append([]sdk.McpServer{}, servers...), titles: map[sdk.ToolCallId]string{}}
	ok(t, os.Symlink(dir, th.cwd))
	h.projects.Store(dir, p)
	made, err := acptest.Call[sdk.NewSessionResponse](h.Editor, sdk.AgentMethodSessionNew, sdk.NewSessionRequest{Cwd: th.cwd, McpServers: th.servers})
	ok(t, err)
	th.id = made.SessionId
	same(t, made.Modes.CurrentModeId, "build")
	th.see(<-h.Events(th.id))
	th.shows("commands undo redo compact")
	return th
}

func (h *host) playing(t *testing.T, script ...scripted.Reply) *thread {
	t.Helper()
	return h.open(t, h.project(scripted.New(script...)))
}

func (th *thread) write(name, content string) {
	ok(th.T, os.WriteFile(filepath.Join(th.dir, name), []byte(content), 0o600))
}

func (th *thread) holds(name, want string) {
	th.Helper()
	got, _ := os.ReadFile(filepath.Join(th.dir, name))
	same(th.T, string(got), want)
}

func (th *thread) say(text string, want sdk.StopReason) {
	th.Helper()
	resp, err := th.Prompt(th.id, th.see, sdk.TextBlock(text))
	ok(th.T, err)
	same(th.T, resp.StopReason, want)
}

func (th *thread) setMode(id sdk.SessionModeId) error {
	_, err := acptest.Call[sdk.SetSessionModeResponse](th.Editor, sdk.AgentMethodSessionSetMode, sdk.SetSessionModeRequest{SessionId: th.id, ModeId: id})
	return err
}

func (th *thread) load() sdk.SessionModeId {
	th.Helper()
	loaded, err := acptest.Call[sdk.LoadSessionResponse](th.Editor, sdk.AgentMethodSessionLoad, sdk.LoadSessionRequest{SessionId: th.id, Cwd: th.cwd, McpServers: th.servers})
	ok(th.T, err)
	clear(th.titles)
	for events := th.Events(th.id); len(events) > 0; {
		th.see(<-events)
	}
	return loaded.Modes.CurrentModeId
}

// chooses has the user pick these options, one for each request for permission.
func (th *thread) chooses(ids ...string) {
	th.answer = func(acptest.Event) string {
		if len(ids) == 0 {
			th.Error("one request too many")
			return cancelled
		}
		id := ids[0]
		ids = ids[1:]
		return selected(id)
	}
}

const cancelled = `{"outcome": {"outcome": "cancelled"}}`

func selected(id string) string {
	return fmt.Sprintf(`{"outcome": {"outcome": "selected", "optionId": %q}}`, id)
}

// shows checks what has come since it was last called.
func (th *thread) shows(want ...string) {
	th.Helper()
	same(th.T, th.lines, want)
	th.lines = nil
}

func (th *thread) mentions(parts ...string) {
	th.Helper()
	all := strings.Join(th.lines, "\n")
	for _, part := range parts {
		if !strings.Contains(all, part) {
			th.Errorf("no %q in:\n%s", part, all)
		}
	}
	th.lines = nil
}

func (th *thread) addf(format string, args ...any) {
	th.lines = append(th.lines, strings.TrimSpace(strings.ReplaceAll(fmt.Sprintf(format, args...), th.cwd, "CWD")))
}

func (th *thread) chunk(who string, block sdk.ContentBlock) {
	if last := len(th.lines) - 1; block.Image != nil {
		th.addf("%s %s", who, block.Image.MimeType)
	} else if last >= 0 && strings.HasPrefix(th.lines[last], who+": ") {
		th.lines[last] += block.Text.Text
	} else {
		th.lines = append(th.lines, who+": "+block.Text.Text)
	}
}

func (th *thread) see(e acptest.Event) {
	if e.Update != nil {
		th.update(e.Update)
		return
	}
	if p := e.Permission; p != nil {
		var options []string
		for _, o := range p.Options {
			options = append(options, fmt.Sprintf("%s=%s", o.OptionId, o.Kind))
		}
		content, _ := p.ToolCall.Content.Value()
		th.addf("may %s? %s %s", th.titles[p.ToolCall.ToolCallId], options, describe(content))
	} else {
		th.addf("form %s %s", e.Form.Message, e.Form.RequestedSchema.Properties["answer"].String.Enum)
	}
	if answer := th.answer(e); answer != "" {
		ok(th.T, th.Answer(e, answer))
	}
}

func (th *thread) update(u *sdk.SessionUpdate) {
	switch {
	case u.UserMessageChunk != nil:
		th.chunk("user", u.UserMessageChunk.Content)
	case u.AgentMessageChunk != nil:
		th.chunk("agent", u.AgentMessageChunk.Content)
	case u.AgentThoughtChunk != nil:
		th.chunk("thought", u.AgentThoughtChunk.Content)
	case u.ToolCall != nil:
		c := u.ToolCall
		if th.titles[c.ToolCallId] != "" {
			th.Errorf("two calls have the id %s", c.ToolCallId)
		}
		th.titles[c.ToolCallId] = c.Title
		th.addf("call [%s] %s %s", c.Kind, c.Title, places(c.Locations))
	case u.ToolCallUpdate != nil:
		c := u.ToolCallUpdate
		content, _ := c.Content.Value()
		at, _ := c.Locations.Value()
		if status, set := c.Status.Value(); set && status != sdk.ToolCallStatusInProgress {
			th.addf("%s %s: %s %s", status, th.titles[c.ToolCallId], describe(content), places(at))
		} else if !set && th.running != nil {
			th.running(describe(content))
		}
	case u.Plan != nil:
		var items []string
		for _, item := range u.Plan.Entries {
			items = append(items, fmt.Sprintf("%s=%s", item.Content, item.Status))
		}
		th.addf("plan %s", items)
	case u.AvailableCommandsUpdate != nil:
		words := []string{"commands"}
		for _, c := range u.AvailableCommandsUpdate.AvailableCommands {
			words = append(words, c.Name)
		}
		th.addf("%s", strings.Join(words, " "))
	case u.CurrentModeUpdate != nil:
		th.addf("mode %s", u.CurrentModeUpdate.CurrentModeId)
	case u.UsageUpdate != nil:
		th.usage = u.UsageUpdate
	}
}

func places(all []sdk.ToolCallLocation) (text string) {
	for _, at := range all {
		if text += "@" + at.Path; at.Line != nil {
			text += fmt.Sprint(":", *at.Line)
		}
	}
	return text
}

// describe gives the diffs among content, or else the text.
func describe(content []sdk.ToolCallContent) (text string) {
	for _, c := range content {
		if d := c.Diff; d != nil {
			before, _ := json.Marshal(d.OldText)
			text += fmt.Sprintf("%s %s→%q", d.Path, before, d.NewText)
		} else if text == "" {
			text = strings.Trim(c.Content.Content.Text.Text, "`\n")
		}
	}
	return text
}

func bash(command string) scripted.Reply {
	return scripted.Use("bash", map[string]string{"command": command})
}

func write(path, content string) scripted.Reply {
	return scripted.Use("write", map[string]string{"path": path, "content": content})
}

// A model gives the pieces that a function does.
type model func(*provider.Request) ([]provider.Delta, error)

func (model) Info() provider.Info {
	return provider.Info{Name: "m", MaxTokens: 8192, ContextWindow: 100_000, Images: true, Price: &provider.Price{Input: 1000}}
}

func (m model) Stream(_ context.Context, req *provider.Request) iter.Seq2[provider.Delta, error] {
	return func(yield func(provider.Delta, error) bool) {
		pieces, err := m(req)
		for _, piece := range pieces {
			if !yield(piece, nil) {
				return
			}
		}
		if err != nil {
			yield(provider.Delta{}, err)
		}
	}
}

// echo repeats the last message, and counts its images.
var echo = model(func(req *provider.Request) ([]provider.Delta, error) {
	last := req.Messages[len(req.Messages)-1]
	return []provider.Delta{{Reply: &provider.Reply{Text: fmt.Sprintf("%s (%d)", last.Text, len(last.Images))}}}, nil
})
