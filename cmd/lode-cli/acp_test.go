package main

import (
	"os"
	"strings"
	"syscall"
	"testing"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/lode-agent/lode/lode/acp/acptest"
	"github.com/lode-agent/lode/provider/providertest"
)

// An editor has started lode-cli acp.
type editor struct {
	*acptest.Editor
	agent *process
}

func (u *user) startEditor() editor {
	client, in, out := acptest.Start(u)
	defer in.Close()
	defer out.Close()
	agent := u.lode("acp")
	agent.Stdin, agent.Stdout = in, out
	agent.start()
	_, err := acptest.Call[sdk.InitializeResponse](client, sdk.AgentMethodInitialize, sdk.InitializeRequest{ProtocolVersion: 1})
	u.must(err)
	return editor{client, agent}
}

// say returns the agent's words in one turn, and any that were waiting.
func (e editor) say(id sdk.SessionId, text string) (said string) {
	_, err := e.Prompt(id, func(event acptest.Event) {
		if event.Permission != nil {
			said += "(asked)"
			e.agent.u.must(e.Answer(event, `{"outcome": {"outcome": "selected", "optionId": "yes"}}`))
		} else if chunk := event.Update.AgentMessageChunk; chunk != nil {
			said += chunk.Content.Text.Text
		}
	}, sdk.TextBlock(text))
	e.agent.u.must(err)
	return said
}

func TestAChangeInAnEditorIsMadeUndoneAndResumed(t *testing.T) {
	u := newUser(t)
	double := u.serveClaude(func(c providertest.Conversation) providertest.Reply {
		if len(c.Messages) > 1 {
			return providertest.Reply{Text: "Done."}
		}
		return providertest.Reply{Calls: []providertest.Call{
			{Name: "write", Arguments: `{"path": "new.txt", "content": "new\n"}`},
			{Name: "bash", Arguments: `{"command": "echo more >> README.md"}`},
		}}
	})
	clone := u.origin.Clone(t)
	dir := clone.Dir
	u.must(os.Mkdir(dir+"/.lode", 0o700))
	for name, content := range map[string]string{"README.md": "mine\n", "draft.txt": "untracked\n", ".lode/settings.toml": "approvals = [\"bash\"]\n"} {
		u.must(os.WriteFile(dir+"/"+name, []byte(content), 0o600))
	}
	before := clone.Git(t, "status", "--porcelain", "--branch")
	want := func(said, part string) {
		t.Helper()
		if !strings.Contains(said, part) {
			t.Errorf("no %q in %q", part, said)
		}
	}

	first := u.startEditor()
	made, err := acptest.Call[sdk.NewSessionResponse](first.Editor, sdk.AgentMethodSessionNew, sdk.NewSessionRequest{Cwd: dir, McpServers: []sdk.McpServer{}})
	u.must(err)
	id := made.SessionId
	want(first.say(id, "Change it."), "(asked)Done.")
	u.holds(dir+"/README.md", "mine\nmore\n")
	u.must(first.agent.Process.Signal(syscall.SIGKILL))
	first.agent.exits(-1)

	second := u.startEditor()
	_, err = acptest.Call[sdk.LoadSessionResponse](second.Editor, sdk.AgentMethodSessionLoad, sdk.LoadSessionRequest{SessionId: id, Cwd: dir, McpServers: []sdk.McpServer{}})
	u.must(err)
	said := second.say(id, "/undo")
	want(said, "Done.")
	want(said, "new.txt")
	u.holds(dir+"/README.md", "mine\n")
	if after := clone.Git(t, "status", "--porcelain", "--branch"); after != before {
		t.Errorf("git's status was\n%s\nand is\n%s", before, after)
	}
	second.say(id, "/redo")
	u.holds(dir+"/new.txt", "new\n")
	want(second.say(id, "Go on."), "Done.")
	if n := len(double.Requests()); n != 3 {
		t.Errorf("%d requests", n)
	}

	u.must(os.WriteFile(dir+"/.lode/settings.toml", []byte("approvals = [\n"), 0o600))
	_, err = acptest.Call[sdk.NewSessionResponse](second.Editor, sdk.AgentMethodSessionNew, sdk.NewSessionRequest{Cwd: dir, McpServers: []sdk.McpServer{}})
	if err == nil || !strings.Contains(err.Error(), "settings.toml") {
		t.Errorf("bad settings give %v", err)
	}
	second.Close()
	second.agent.exits(0)
}

func TestAnEditorIsToldOfAMissingKey(t *testing.T) {
	u := newUser(t)
	client := u.startEditor()
	_, err := acptest.Call[sdk.NewSessionResponse](client.Editor, sdk.AgentMethodSessionNew, sdk.NewSessionRequest{Cwd: u.TempDir(), McpServers: []sdk.McpServer{}})
	if err == nil || !strings.Contains(err.Error(), "ANTHROPIC_API_KEY") {
		t.Errorf("got %v", err)
	}
	u.must(client.agent.Process.Signal(syscall.SIGTERM))
	client.agent.exits(0)
	if left := u.glob("*"); len(left) > 0 {
		t.Errorf("left %q", left)
	}
}
