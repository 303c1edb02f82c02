package acp

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"sync"
	"time"

	sdk "github.com/coder/acp-go-sdk"
)

const (
	// maxRequestBytes is below the length of a line at which the SDK drops the connection.
	maxRequestBytes = 10_000_000
	// answerWait bounds the wait for answers once the editor has hung up. The SDK
	// leaves a malformed request without one.
	answerWait = 2 * time.Second
)

// A wire stands between the editor's streams and the SDK. The SDK by itself ends
// all sessions at one long message, does not stop when it cannot write, and
// does not say when it has answered every request.
type wire struct {
	*io.PipeReader
	incoming *io.PipeWriter

	writing sync.Mutex
	out     io.Writer

	mu         sync.Mutex
	unanswered int
	answered   chan struct{} // signalled after each answer
}

// An envelope is a JSON-RPC message, less its parameters or result.
type envelope struct {
	Version string            `json:"jsonrpc"`
	ID      *json.RawMessage  `json:"id"`
	Method  string            `json:"method,omitzero"`
	Error   *sdk.RequestError `json:"error,omitzero"`
}

func envelopeOf(line []byte) (e envelope) {
	_ = json.Unmarshal(line, &e) // the SDK reports what is not JSON
	return e
}

func newWire(out io.Writer) *wire {
	r, w := io.Pipe()
	return &wire{PipeReader: r, incoming: w, out: out, answered: make(chan struct{}, 1)}
}

// receive passes the editor's messages on to the SDK.
func (w *wire) receive(in io.Reader) {
	defer w.hangUp()
	for lines := bufio.NewReader(in); ; {
		line, readErr := lines.ReadBytes('\n')
		if err := w.deliver(line); err != nil || readErr != nil {
			return
		}
	}
}

func (w *wire) deliver(line []byte) error {
	e := envelopeOf(line)
	isRequest := e.ID != nil && e.Method != ""
	if isRequest {
		w.count(1)
	}
	if len(line) <= maxRequestBytes {
		_, err := w.incoming.Write(line)
		return err
	} else if !isRequest {
		return nil
	}
	refusal, err := json.Marshal(envelope{Version: "2.0", ID: e.ID, Error: sdk.NewRequestError(codeInvalidParams,
		fmt.Sprintf("the message has %d bytes, and the limit is %d: attach less at a time", len(line), maxRequestBytes), nil)})
	if err == nil {
		_, err = w.Write(append(refusal, '\n'))
	}
	return err
}

// Write takes one whole message, as the SDK writes them.
func (w *wire) Write(line []byte) (int, error) {
	w.writing.Lock()
	n, err := w.out.Write(line)
	w.writing.Unlock()
	if err != nil {
		w.hangUp()
	}
	if envelopeOf(line).Method == "" {
		w.count(-1)
		select {
		case w.answered <- struct{}{}:
		default:
		}
	}
	return n, err
}

func (w *wire) count(more int) int {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.unanswered += more
	return w.unanswered
}

// hangUp ends the SDK's input, at which it cancels the requests in progress.
func (w *wire) hangUp() { _ = w.incoming.Close() }

func (w *wire) awaitAnswers() {
	for limit := time.After(answerWait); w.count(0) > 0; {
		select {
		case <-w.answered:
		case <-limit:
			return
		}
	}
}
