// Package acptest drives an agent with the official TypeScript client of the
// Agent Client Protocol, as an editor would.
//
// It needs Node and npm. The first use installs one pinned version of the
// client below the user's cache directory.
package acptest

import (
	_ "embed"
	"encoding/json"
	"errors"
	"io"
	"os"
	"os/exec"
	"sync"
	"testing"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/lode-agent/lode/lode/internal/npm"
	"github.com/lode-agent/lode/policy/sandbox"
	"github.com/lode-agent/lode/policy/sandbox/sandboxtest"
)

//go:embed client.mjs
var script string

// An Editor is one connection. It is safe for concurrent use.
type Editor struct {
	stdin io.WriteCloser
	gone  chan struct{}
	close func()

	mu      sync.Mutex
	replies []chan message // by id, less one
	events  map[sdk.SessionId]chan Event
}

// An Event is something that the agent sent about a session. One of its pointers is set.
type Event struct {
	Update     *sdk.SessionUpdate
	Permission *sdk.RequestPermissionRequest
	Form       *sdk.CreateElicitationForm

	id int
}

type message struct {
	ID     int               `json:"id,omitzero"`
	Method string            `json:"method,omitzero"`
	Params json.RawMessage   `json:"params,omitzero"`
	Result json.RawMessage   `json:"result,omitzero"`
	Error  *sdk.RequestError `json:"error,omitzero"`
}

// Start starts an editor that lasts until the test ends. The agent is to read in and
// write out, which the caller closes. Any complaint of the client's fails the test.
func Start(t testing.TB) (e *Editor, in, out *os.File) {
	t.Helper()
	sandboxtest.Need(t, "node", "npm")
	dir, installErr := npm.Install("@agentclientprotocol/sdk@2.14.0")
	in, toAgent, inErr := os.Pipe()
	fromAgent, out, outErr := os.Pipe()
	defer toAgent.Close()
	defer fromAgent.Close()
	node, stderr := exec.Command("node", "--input-type=module", "--eval", script), sandbox.NewTail(16<<10)
	node.Dir, node.Stderr, node.ExtraFiles = dir, stderr, []*os.File{fromAgent, toAgent}
	stdin, stdinErr := node.StdinPipe()
	stdout, stdoutErr := node.StdoutPipe()
	if err := errors.Join(installErr, inErr, outErr, stdinErr, stdoutErr); err != nil {
		t.Fatal(err)
	} else if err := node.Start(); err != nil {
		t.Fatal(err)
	}
	e = &Editor{stdin: stdin, gone: make(chan struct{}), events: map[sdk.SessionId]chan Event{}}
	go e.read(t, stdout)
	e.close = sync.OnceFunc(func() {
		_ = stdin.Close()
		<-e.gone
		if err := node.Wait(); err != nil || stderr.String() != "" {
			t.Errorf("the client complains (%v):\n%s", err, stderr)
		}
	})
	t.Cleanup(e.close)
	return e, in, out
}

// Close ends the editor without a word to the agent, which finds both pipes closed.
func (e *Editor) Close() { e.close() }

// Call makes a request. By the time that it returns, [Editor.Events] has all that
// came before the answer. An error of the agent's is an [*sdk.RequestError].
func Call[Result, Params any](e *Editor, method string, params Params) (result Result, _ error) {
	reply := make(chan message, 1)
	e.mu.Lock()
	e.replies = append(e.replies, reply)
	id := len(e.replies)
	e.mu.Unlock()
	if err := e.send(message{ID: id, Method: method, Params: encode(params)}); err != nil {
		return result, err
	}
	select {
	case m := <-reply:
		if m.Error != nil {
			return result, m.Error
		}
		return result, json.Unmarshal(m.Result, &result)
	case <-e.gone:
		return result, errors.New("the client has exited")
	}
}

// Prompt takes a turn, and gives each of the session's events to see until the turn is over.
func (e *Editor) Prompt(id sdk.SessionId, see func(Event), blocks ...sdk.ContentBlock) (resp sdk.PromptResponse, err error) {
	done, events := make(chan struct{}), e.Events(id)
	go func() {
		defer close(done)
		resp, err = Call[sdk.PromptResponse](e, sdk.AgentMethodSessionPrompt, sdk.PromptRequest{SessionId: id, Prompt: blocks})
	}()
	for {
		select {
		case event := <-events:
			see(event)
		case <-done:
			for len(events) > 0 {
				see(<-events)
			}
			return resp, err
		}
	}
}

// Cancel cancels a session's turn.
func (e *Editor) Cancel(id sdk.SessionId) error {
	return e.send(message{Method: sdk.AgentMethodSessionCancel, Params: encode(sdk.CancelNotification{SessionId: id})})
}

// Answer answers an event that is a request, with the result in JSON.
func (e *Editor) Answer(event Event, result string) error {
	return e.send(message{ID: event.id, Result: json.RawMessage(result)})
}

// Events returns those of a session, in order. At most 4096 can wait.
func (e *Editor) Events(id sdk.SessionId) <-chan Event { return e.queue(id) }

func (e *Editor) queue(id sdk.SessionId) chan Event {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.events[id] == nil {
		e.events[id] = make(chan Event, 4096)
	}
	return e.events[id]
}

func encode[T any](value T) json.RawMessage {
	data, err := json.Marshal(value)
	if err != nil {
		panic(err)
	}
	return data
}

func (e *Editor) send(m message) error {
	_, err := e.stdin.Write(append(encode(m), '\n')) // a file's writes do not mix
	return err
}

func (e *Editor) read(t testing.TB, stdout io.Reader) {
	defer close(e.gone)
	for decoder := json.NewDecoder(stdout); ; {
		var m message
		if decoder.Decode(&m) != nil {
			return
		} else if err := e.deliver(m); err != nil {
			t.Errorf("%s %s: %v", m.Method, m.Params, err)
		}
	}
}

func (e *Editor) deliver(m message) (err error) {
	if m.Method == "" {
		e.mu.Lock()
		defer e.mu.Unlock()
		e.replies[m.ID-1] <- m
		return nil
	}
	var about struct {
		SessionID sdk.SessionId
		Update    *sdk.SessionUpdate
	}
	if err := json.Unmarshal(m.Params, &about); err != nil {
		return err
	}
	event := Event{id: m.ID, Update: about.Update}
	switch m.Method {
	case sdk.ClientMethodSessionRequestPermission:
		err = json.Unmarshal(m.Params, &event.Permission)
	case sdk.ClientMethodElicitationCreate:
		err = json.Unmarshal(m.Params, &event.Form)
	}
	e.queue(about.SessionID) <- event
	return err
}
