package acp_test

import (
	"bytes"
	"context"
	"encoding/base64"
	"errors"
	"image"
	"image/png"
	"io"
	"net"
	"net/netip"
	"os"
	"strings"
	"testing"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/lode-agent/lode/lode"
	"github.com/lode-agent/lode/lode/acp"
	"github.com/lode-agent/lode/lode/acp/acptest"
	"github.com/lode-agent/lode/policy/egress"
	"github.com/lode-agent/lode/policy/sandbox"
	"github.com/lode-agent/lode/policy/sandbox/bwrap"
	"github.com/lode-agent/lode/policy/sandbox/sandboxtest"
	"github.com/lode-agent/lode/provider"
	"github.com/lode-agent/lode/provider/scripted"
)

const (
	done = sdk.StopReasonEndTurn
	// forever is a command that says when it has begun.
	forever = "echo begun; sleep 600"
)

// TestEditor has all its sessions at once, on one connection.
func TestEditor(t *testing.T) {
	t.Parallel()
	h := newHost(t, sdk.ClientCapabilities{})
	for name, test := range map[string]func(*testing.T, *host){
		"calls": testCalls, "pieces": testPieces, "attachments": testAttachments, "permissions": testPermissions, "hosts": testHosts,
		"sub-agent": testSubagent, "cancel": testCancel, "modes": testModes, "questions": testQuestions, "stop reasons": testStopReasons,
		"commands": testCommands, "servers": testServers, "refusals": testRefusals, "list": testList, "finish": testFinish,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, h)
		})
	}
}

func testCalls(t *testing.T, h *host) {
	th := h.playing(t,
		scripted.Use("todo", `{"todos": [{"content": "a", "status": "in_progress"}, {"content": "b", "status": "cancelled"}]}`),
		scripted.Use("read", `{"path": "f.txt", "offset": 2}`),
		scripted.Use("edit", `{"path": "f.txt", "old": "two", "new": "2"}`),
		write("d/new.txt", "x"),
		scripted.Use("read", `{"path`),
		scripted.Say("Done."))
	th.write("f.txt", "one\ntwo\n")
	th.say("Go.", done)
	live := th.lines
	th.lines = live[:7]
	th.shows(
		"plan [a=in_progress]",
		"call [read] read f.txt @CWD/f.txt:2", "completed read f.txt: 2\ttwo",
		"call [edit] edit f.txt @CWD/f.txt", `completed edit f.txt: CWD/f.txt "one\ntwo\n"→"one\n2\n" @CWD/f.txt:2`,
		"call [edit] write d/new.txt @CWD/d/new.txt", `completed write d/new.txt: CWD/d/new.txt null→"x" @CWD/d/new.txt:1`)
	th.lines = live[7:]
	th.mentions("call [read] read\nfailed read: ", "agent: Done.")
	th.load()
	th.shows(append([]string{"commands undo redo compact", "user: Go."}, live...)...)
}

func testPieces(t *testing.T, h *host) {
	th := h.open(t, h.project(model(func(*provider.Request) ([]provider.Delta, error) {
		return []provider.Delta{
			{Reasoning: "Let me "}, {Reasoning: "see."}, {Text: "It is "}, {Text: "so."},
			{Reply: &provider.Reply{Text: "It is so.", Usage: provider.Usage{Input: 500, Output: 7}}},
		}, nil
	})))
	for range 2 {
		resp, err := th.Prompt(th.id, th.see, sdk.TextBlock("Is it?"))
		ok(t, err)
		th.shows("thought: Let me see.", "agent: It is so.")
		same(t, resp.Usage.TotalTokens, 507)
	}
	same(t, []float64{float64(th.usage.Used), float64(th.usage.Size), th.usage.Cost.Amount}, []float64{507, 100_000, 1})
}

func testAttachments(t *testing.T, h *host) {
	var file bytes.Buffer
	ok(t, png.Encode(&file, image.NewGray(image.Rect(0, 0, 2, 2))))
	picture := sdk.ImageBlock(base64.StdEncoding.EncodeToString(file.Bytes()), "image/png")
	th := h.open(t, h.project(echo))
	uri := "file://" + strings.ReplaceAll(th.cwd, " ", "%20")
	_, err := th.Prompt(th.id, th.see, picture)
	ok(t, err)
	th.shows("agent: (see the image) (1)")
	th.load()
	th.mentions("user image/png")

	_, err = th.Prompt(th.id, th.see, sdk.TextBlock("/undone: compare "), sdk.ResourceLinkBlock("a", uri+"/a%20b.go"), sdk.TextBlock("with"),
		sdk.ResourceBlock(sdk.EmbeddedResourceResource{TextResourceContents: &sdk.TextResourceContents{Uri: uri + "/c.go#L1:2", Text: "package c\n"}}))
	ok(t, err)
	th.shows("agent: /undone: compare @a b.go with @c.go#L1:2\n\n<attached name=\"c.go#L1:2\">\npackage c\n</attached> (0)")

	ok(t, os.WriteFile(th.cwd+"/.env", nil, 0o600))
	ok(t, os.Symlink(".env", th.cwd+"/notes"))
	for _, dir := range []string{"C#", "100%"} {
		ok(t, os.Mkdir(th.cwd+"/"+dir, 0o700))
		th.write(dir+"/.env", "")
	}
	for name, dir := range map[string]string{".env#L1:2": uri, "notes": uri, ".env": th.cwd, "C#/.env#L1": "file://" + th.cwd, "100%/.env": "file://" + th.cwd} {
		_, err = th.Prompt(th.id, th.see,
			sdk.ResourceBlock(sdk.EmbeddedResourceResource{TextResourceContents: &sdk.TextResourceContents{Uri: dir + "/" + name, Text: "KEY=hush"}}))
		ok(t, err)
		th.shows("agent: @" + name + " (0)")
	}

	for want, block := range map[string]sdk.ContentBlock{
		"no audio":  sdk.AudioBlock("AAAA", "audio/wav"),
		"image 1":   sdk.ImageBlock("AAAA", "image/png"),
		"neither":   sdk.ResourceBlock(sdk.EmbeddedResourceResource{BlobResourceContents: &sdk.BlobResourceContents{Uri: uri + "/a.zip", Blob: "AAAA"}}),
		"blank":     sdk.TextBlock(" "),
		"the limit": sdk.TextBlock(strings.Repeat("x", 11<<20)),
	} {
		_, err := th.Prompt(th.id, th.see, block)
		refused(t, err, -32602, want)
	}
	th.say("Still there?", done)
}

func approving(p acp.Project, names ...string) acp.Project {
	p.Spec = func(_ *lode.Engine, spec lode.Spec) (lode.Spec, error) {
		spec.Approve = names
		return spec, nil
	}
	return p
}

func testPermissions(t *testing.T, h *host) {
	const options = "[yes=allow_once always=allow_always no=reject_once]"
	th := h.open(t, approving(h.project(scripted.New(
		write("f", "1"), write("f", "2"), bash("touch g"), bash("touch g"), scripted.Say("Done."), scripted.Use("bash", `{"command": "echo \u202e >f", "Command": "ls"}`),
	)), lode.EffectWrite))
	th.chooses("yes", "no", "always")
	th.say("Go.", done)
	th.shows(
		"call [edit] write f @CWD/f", "may write f? "+options+` CWD/f null→"1"`, `completed write f: CWD/f null→"1" @CWD/f:1`,
		"call [edit] write f @CWD/f", "may write f? "+options+` CWD/f "1"→"2"`, "failed write f: denied: the user declined this call",
		"call [execute] touch g", "may touch g? "+options+" touch g", "completed touch g: exit code 0\n(no output)",
		"call [execute] touch g", "completed touch g: exit code 0\n(no output)",
		"agent: Done.")

	th.chooses("always: rm")
	_, err := th.Prompt(th.id, th.see, sdk.TextBlock("More."))
	refused(t, err, -32603, "not an option")
	th.mentions(`may echo \u202e >f?`, "failed echo")
	th.holds("f", "1")
}

func testFinish(t *testing.T, h *host) {
	p := h.project(echo)
	feedback := "It fails."
	p.Config.Hooks.Finish = func(ctx context.Context) (said string, _ error) {
		if !lode.Approved(ctx) {
			return "", lode.AskApproval("verify", "It runs make.")
		}
		said, feedback = feedback, ""
		return said, nil
	}
	th := h.open(t, p)
	th.chooses("yes", "yes")
	th.say("Go.", done)
	th.mentions("agent: Go. (0)\ncall [other] verify\nmay verify?", "completed verify: Allowed.\nthought: lode told the model:", "agent: It fails. (0)")
}

func testHosts(t *testing.T, h *host) {
	sandboxtest.Need(t, "bwrap")
	backend, err := bwrap.New(t.Context())
	ok(t, err)
	const get = `exec 3<>/dev/tcp/127.0.0.1/${http_proxy##*:}; printf 'GET http://%s/ HTTP/1.0\r\n\r\n' $host >&3; tail -1 <&3`
	p := h.project(scripted.New(bash("for host in a.test b.test; do "+get+"; done"), scripted.Say("Done."), bash("host=c.test; "+get)))
	p.Config.Sandbox, err = sandbox.New(backend, sandbox.Options{Environ: []string{"PATH=" + os.Getenv("PATH")}, Proxy: true, Dialer: egress.Dialer{
		Lookup: func(context.Context, string) ([]netip.Addr, error) {
			return []netip.Addr{netip.MustParseAddr("203.0.113.1")}, nil
		},
		Connect: func(context.Context, netip.AddrPort) (net.Conn, error) { return nil, errors.New("it was dialled") },
	}})
	ok(t, err)
	th := h.open(t, p)
	th.chooses("once", "no")
	th.say("Go.", done)
	th.mentions("call [fetch] connect a.test\nmay connect a.test? [once=allow_once session=allow_always always=allow_always no=reject_once] A command wants",
		"completed connect a.test", "it was dialled", "failed connect b.test", "the user declined", "Done.")

	th.answer = func(acptest.Event) string { ok(t, th.Cancel(th.id)); return cancelled }
	th.say("More.", sdk.StopReasonCancelled)
	th.mentions("failed connect c.test", "failed host=c.test")
}

func testSubagent(t *testing.T, h *host) {
	th := h.open(t, approving(h.project(model(func(req *provider.Request) ([]provider.Delta, error) {
		reply := &provider.Reply{Text: "Done."}
		switch last := req.Messages[len(req.Messages)-1]; last.Text { // both calls have one id
		case "Go.":
			reply = &provider.Reply{Calls: []provider.Call{{ID: "c", Name: "task", Arguments: `{"prompt": "Write."}`}}}
		case "Write.":
			return []provider.Delta{{Reasoning: "Not the parent's."}, {Reply: &provider.Reply{Calls: []provider.Call{{ID: "c", Name: "write", Arguments: `{"path": "f", "content": "1"}`}}}}}, nil
		}
		return []provider.Delta{{Reply: reply}}, nil
	})), "write"))
	const asked = `may write f? [yes=allow_once always=allow_always no=reject_once] CWD/f null→"1"`
	th.answer = func(acptest.Event) string { return cancelled }
	th.say("Go.", sdk.StopReasonCancelled)
	th.mentions(asked, "failed task Write.", "failed write f")
	th.chooses("yes")
	th.say("Go.", done)
	th.shows("call [think] task Write.", "call [edit] write f @CWD/f", asked, `completed write f: CWD/f null→"1" @CWD/f:1`, "completed task Write.: Done.", "agent: Done.")
}

func testCancel(t *testing.T, h *host) {
	th := h.open(t, approving(h.project(scripted.New(bash(forever), write("f", "1"), scripted.Say("Here."))), "write"))
	th.chooses("yes")
	th.running = func(output string) {
		same(t, output, "begun")
		ok(t, th.Cancel(th.id))
	}
	th.say("Go.", sdk.StopReasonCancelled)
	th.mentions("failed " + forever)

	var request acptest.Event
	th.answer = func(e acptest.Event) string {
		request = e
		ok(t, th.Cancel(th.id))
		return ""
	}
	th.say("Go on.", sdk.StopReasonCancelled)
	th.mentions("failed write f")
	ok(t, th.Answer(request, selected("yes"))) // too late
	th.say("Well?", done)
	th.shows("agent: Here.")
	th.holds("f", "")
}

func testModes(t *testing.T, h *host) {
	th := h.playing(t,
		write("f", "1"), scripted.Say("Planned."),
		write("f", "2"), bash("echo $(echo 3) > f"), write("g", "4"), scripted.Say("Asked."),
		bash("echo begun; until [ -e go ]; do sleep 0.02; done"), write("g", "5"), scripted.Say("Switched."))
	refused(t, th.setMode("yolo"), -32602, "no mode")
	ok(t, th.setMode("plan"))
	th.say("Go.", done)
	th.mentions("not available to the plan agent")

	ok(t, th.setMode("ask"))
	same(t, th.load(), "ask")
	th.lines = nil
	th.chooses("no", "stop-asking")
	th.say("Go.", done)
	th.mentions("may write f?", "failed write f", "stop-asking=allow_always", "mode build", "completed write g")
	th.holds("f", "3\n")

	th.running = func(string) {
		ok(t, th.setMode("plan"))
		th.write("go", "")
	}
	th.chooses("no")
	th.say("Go.", done)
	th.mentions("may write g?")
	th.holds("g", "4")
	same(t, th.load(), "plan")
}

var asking = model(func(req *provider.Request) ([]provider.Delta, error) {
	if req.Messages[len(req.Messages)-1].Text != "Ask." {
		return echo(req)
	}
	return []provider.Delta{{Reply: &provider.Reply{Calls: []provider.Call{
		{ID: "c", Name: "ask_user", Arguments: `{"text": "Which?", "options": ["Red", "Blue"], "freeText": false}`},
	}}}}, nil
})

const question = "agent: Which?\n\n- Red\n- Blue"

func testQuestions(t *testing.T, h *host) {
	th := h.open(t, h.project(asking))
	th.say("Ask.", done)
	th.shows(question)
	th.load()
	th.mentions(question)
	th.say("blue\n", done)
	th.shows("agent: Answer to the user question 'Which?': Blue (0)")
	th.say("Ask.", done)
	th.say("Never mind.", done)
	th.shows(question + "Never mind. (0)")
}

func testStopReasons(t *testing.T, h *host) {
	p := h.project(model(func(req *provider.Request) ([]provider.Delta, error) {
		reply := &provider.Reply{Text: "and", Stop: "length"}
		switch req.Messages[0].Text {
		case "refusal":
			return nil, &provider.Error{Kind: provider.Refused, Message: "declined"}
		case "key":
			return nil, &provider.Error{Kind: provider.Unauthorized, Message: "wrong"}
		case "max_turn_requests":
			reply = &provider.Reply{Calls: []provider.Call{{Name: "read", Arguments: `{"path": "` + strings.Repeat("f", req.Turn+1) + `"}`}}}
		}
		return []provider.Delta{{Reply: reply}}, nil
	}))
	p.Config.Limits.Steps = 8
	for _, reason := range []sdk.StopReason{sdk.StopReasonRefusal, sdk.StopReasonMaxTokens, sdk.StopReasonMaxTurnRequests} {
		h.open(t, p).say(string(reason), reason)
	}
	th := h.open(t, p)
	_, err := th.Prompt(th.id, th.see, sdk.TextBlock("key"))
	refused(t, err, -32603, "refused the key")
}

func testCommands(t *testing.T, h *host) {
	th := h.playing(t, write("f", "1"), scripted.Say("Done."))
	th.say("/undo", done)
	th.mentions("nothing to undo")
	th.say("Go.", done)
	th.lines = nil
	th.say("/compact", done)
	th.mentions("replaced by a summary")
	th.say(" /undo\n", done)
	th.mentions("agent: ", "f")
	th.holds("f", "")
	th.say("/redo", done)
	th.holds("f", "1")
	_, err := th.Prompt(th.id, th.see, sdk.TextBlock("/undo f"))
	refused(t, err, -32602, "no arguments")
}

func testRefusals(t *testing.T, h *host) {
	create := func(cwd string) error {
		_, err := acptest.Call[sdk.NewSessionResponse](h.Editor, sdk.AgentMethodSessionNew, sdk.NewSessionRequest{Cwd: cwd, McpServers: []sdk.McpServer{}})
		return err
	}
	load := func(id sdk.SessionId, cwd string) error {
		_, err := acptest.Call[sdk.LoadSessionResponse](h.Editor, sdk.AgentMethodSessionLoad, sdk.LoadSessionRequest{SessionId: id, Cwd: cwd, McpServers: []sdk.McpServer{}})
		return err
	}
	th := h.playing(t, bash(forever))
	refused(t, create("relative"), -32602, "absolute")
	refused(t, create(th.dir+"/missing"), -32602, "no such file")
	refused(t, create(t.TempDir()), -32603, "no model is set")
	refused(t, load("../other", th.cwd), -32002, "other")
	refused(t, load(th.id, t.TempDir()), -32602, th.dir)

	th.running = func(string) {
		_, err := acptest.Call[sdk.CloseSessionResponse](h.Editor, sdk.AgentMethodSessionClose, sdk.CloseSessionRequest{SessionId: th.id})
		ok(t, err)
	}
	th.say("Go.", sdk.StopReasonCancelled)
	refused(t, th.setMode("plan"), -32002, "not open")

	other, err := lode.Open(t.Context(), lode.Config{Dir: h.state})
	ok(t, err)
	defer other.Close()
	s, err := other.Session(t.Context(), string(th.id))
	ok(t, err)
	ok(t, s.Update(t.Context(), lode.Change{}))
	refused(t, load(th.id, th.cwd), -32603, lode.ErrBusy.Error())
}

func testList(t *testing.T, h *host) {
	th := h.open(t, h.project(echo))
	th.say("Fix the parser", done)
	list, err := acptest.Call[sdk.ListSessionsResponse](h.Editor, sdk.AgentMethodSessionList, sdk.ListSessionsRequest{Cwd: &th.cwd})
	ok(t, err)
	if len(list.Sessions) != 1 || list.Sessions[0].UpdatedAt == nil {
		t.Fatalf("got %+v", list)
	}
	same(t, list.Sessions[0], sdk.SessionInfo{SessionId: th.id, Cwd: th.cwd, Title: new("Fix the parser"), UpdatedAt: list.Sessions[0].UpdatedAt})

	th.lines = nil
	_, err = acptest.Call[sdk.ResumeSessionResponse](h.Editor, sdk.AgentMethodSessionResume, sdk.ResumeSessionRequest{SessionId: th.id, Cwd: th.cwd})
	ok(t, err)
	th.say("Again", done)
	th.shows("commands undo redo compact", "agent: Again (0)")
}

func TestAnEditorWithFormsThatThenDies(t *testing.T) {
	t.Parallel()
	h := newHost(t, sdk.ClientCapabilities{Elicitation: &sdk.ElicitationCapabilities{Form: &sdk.ElicitationFormCapabilities{}}})
	th := h.open(t, h.project(asking))
	th.answer = func(acptest.Event) string { return `{"action": "decline"}` }
	th.say("Ask.", done)
	th.shows(question, "form Which? [Red Blue]")
	th.answer = func(acptest.Event) string { return `{"action": "accept", "content": {"answer": "Red"}}` }
	th.say("Ask.", done)
	th.mentions("'Which?': Red")

	th = h.playing(t, bash(forever))
	th.running = func(string) { h.Close() }
	if _, err := th.Prompt(th.id, th.see, sdk.TextBlock("Go.")); err == nil {
		t.Error("the prompt was answered")
	}
	ok(t, <-h.served)
	next, err := lode.Open(t.Context(), lode.Config{Dir: h.state})
	ok(t, err)
	defer next.Close()
	s, err := next.Session(t.Context(), string(th.id))
	ok(t, err)
	result, _ := s.Wait(t.Context())
	same(t, result.Reason, lode.EventAborted)
}

func TestServeEndsWhenNobodyReads(t *testing.T) {
	in, editor := io.Pipe()
	defer in.Close()
	gone, out := io.Pipe()
	ok(t, gone.Close())
	go func() {
		_, _ = io.WriteString(editor, "not JSON\n"+`{"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": {"protocolVersion": 1}}`+"\n")
	}()
	ok(t, acp.Serve(t.Context(), in, out, acp.Options{Config: func(context.Context) (lode.Config, error) { return lode.Config{}, nil }}))
}
