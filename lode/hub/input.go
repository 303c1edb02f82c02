package hub

import (
	"context"
	"errors"
	"io"
	"net/http"
	"sync"
	"time"

	"github.com/lode-agent/lode/lode/hub/api"
)

// An input is a request's body as a command's stdin. If the body breaks off,
// the command is stopped before it sees an end, so that it never takes half
// an upload for the whole.
type input struct {
	reading sync.Mutex // held during a read, which can outlast the command
	body    io.Reader

	fail context.CancelCauseFunc
	over chan struct{} // closed when the command has ended

	keeping sync.Mutex
	kept    *capture // nil once the command has ended
}

// attach gives the input to a command. It may be nil, as for detach.
func (in *input) attach(kept *capture, fail context.CancelCauseFunc) io.Reader {
	if in == nil {
		return nil
	}
	in.kept, in.fail, in.over = kept, fail, make(chan struct{})
	return in
}

func (in *input) detach() {
	if in != nil {
		in.keeping.Lock()
		defer in.keeping.Unlock()
		in.kept = nil
		close(in.over)
	}
}

func (in *input) Read(p []byte) (int, error) {
	in.reading.Lock()
	n, err := in.body.Read(p)
	in.reading.Unlock()

	in.keeping.Lock()
	if in.kept != nil {
		_, _ = in.kept.Write(p[:n])
	}
	in.keeping.Unlock()

	if err != nil && !errors.Is(err, io.EOF) {
		if tooLarge, ok := errors.AsType[*http.MaxBytesError](err); ok {
			in.fail(inputTooLarge(tooLarge.Limit))
		}
		in.fail(invalidf("the command was stopped, because its input broke off"))
		<-in.over
	}
	return n, err
}

// finish follows the reply. It gives a client that is still sending a moment to
// read that reply, which closing the connection at once could destroy.
func (in *input) finish(r *http.Request, control *http.ResponseController) {
	_ = control.Flush()
	_ = control.SetReadDeadline(time.Now().Add(time.Second))
	in.reading.Lock()
	defer in.reading.Unlock()
	_, _ = io.Copy(io.Discard, r.Body)
	in.body = http.NoBody
}

func inputTooLarge(limit int64) error {
	return refusef(http.StatusRequestEntityTooLarge, api.Invalid, "the command's input is over %d bytes", limit)
}
