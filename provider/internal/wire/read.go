package wire

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"

	"github.com/tmaxmax/go-sse"

	"github.com/lode-agent/lode/policy/retry"
	"github.com/lode-agent/lode/provider"
)

const (
	// MaxReply bounds the bytes of one response. It has room for 128,000
	// tokens that each come in an event of their own.
	MaxReply = 64 << 20

	maxErrorBody = 64 << 10

	// linger is how long a response may take to end after its last event, for
	// its connection to be used again.
	linger = 100 * time.Millisecond
)

// ErrUnfinished is a response that ended before its reply did.
var ErrUnfinished = errors.New("it ended before the reply was complete")

// read finishes the attempt that resp answers.
func (x *exchange) read(resp *http.Response) error {
	defer x.watchdog.release()
	defer resp.Body.Close()

	if resp.StatusCode/100 != 2 {
		return refusal(resp)
	}
	decoder := x.codec.NewDecoder()
	body := bufio.NewReader(http.MaxBytesReader(nil, resp.Body, MaxReply))
	contentType := resp.Header.Get("Content-Type")

	first, err := body.Peek(1)
	switch {
	case errors.Is(err, io.EOF):
		err = ErrUnfinished
	case err != nil:
	case first[0] == '{' || strings.HasPrefix(contentType, "application/json"):
		err = x.readWhole(body, decoder)
	default:
		err = x.readEvents(body, decoder)
	}
	if err == nil {
		x.reply, err = decoder.Reply()
	}
	if err != nil {
		return x.broken(fmt.Sprintf("unusable response (%s)", contentType), err)
	}
	return x.retryEmpty()
}

// retryEmpty gives a model that has said nothing one more attempt. Silence can
// also be how a model ends its work, so the second is taken as its answer.
func (x *exchange) retryEmpty() error {
	_, again := x.model.retry.Next(x.attempts, 0)
	if !again || x.hadEmpty || !blank(x.reply.Text) || len(x.reply.Calls) > 0 || x.reply.CutOff() {
		return nil
	}
	x.hadEmpty = true
	return &failure{&provider.Error{Kind: provider.Unavailable, Message: "the reply was empty"}, true}
}

func (x *exchange) readWhole(body io.Reader, decoder Decoder) error {
	data, err := io.ReadAll(body)
	if err != nil {
		return err
	}
	progress, err := decoder.Whole(data)
	if err != nil {
		return err
	}
	return x.report(progress)
}

func (x *exchange) readEvents(body io.Reader, decoder Decoder) error {
	for event, err := range sse.Read(body, &sse.ReadConfig{MaxEventSize: 2 * MaxReply}) { // body's own bound comes first
		if err != nil {
			return err
		}
		if blank(event.Data) || event.Type == "ping" {
			continue
		}
		progress, err := decoder.Event([]byte(event.Data))
		if err != nil {
			return err
		}
		if err := x.report(progress); err != nil {
			return err
		}
		if progress.Done {
			x.watchdog.timer.Reset(linger)
			_, _ = io.Copy(io.Discard, body)
			break
		}
	}
	return nil
}

// report passes progress on. The time that the caller takes over it is not
// the server's silence.
func (x *exchange) report(p Progress) error {
	if p.Idle {
		return nil
	}
	x.watchdog.timer.Stop()
	defer x.watchdog.timer.Reset(x.model.silence)

	if p.Reasoning != "" {
		if err := x.emit(provider.Delta{Reasoning: p.Reasoning}); err != nil {
			return err
		}
	}
	if p.Text != "" {
		return x.emit(provider.Delta{Text: p.Text})
	}
	return nil
}

// refusal is the failure of a response whose status is not a success.
func refusal(resp *http.Response) *failure {
	body, _ := io.ReadAll(io.LimitReader(resp.Body, maxErrorBody)) // the status stands without it
	cause := Classify(resp.StatusCode, body)
	cause.RetryAfter = cmp.Or(retry.After(resp.Header), cause.RetryAfter)
	if location := resp.Header.Get("Location"); location != "" {
		cause.Message = "not following a redirect to " + location
	}
	hopeless := cause.Kind == provider.QuotaSpent || cause.Kind == provider.ContextFull
	return &failure{cause, !hopeless && retry.Status(resp.StatusCode, resp.Header)}
}

// broken is the failure of an attempt that met err while sending or reading.
func (x *exchange) broken(what string, err error) *failure {
	if f, ok := errors.AsType[*failure](err); ok && !x.watchdog.stalled() {
		return f
	}
	if cause, ok := errors.AsType[*provider.Error](err); ok {
		return &failure{cause, cause.Kind == provider.Unavailable || cause.Kind == provider.RateLimited}
	}
	cause := &provider.Error{Kind: provider.Unavailable, Message: fmt.Sprintf("%s: %v", what, err), Err: err}
	if _, ok := errors.AsType[*http.MaxBytesError](err); ok {
		cause.Message = fmt.Sprintf("the response is larger than %d MiB", MaxReply>>20)
		return &failure{cause, false}
	}
	if x.watchdog.stalled() && !errors.Is(err, ErrUnfinished) {
		// Err would say "context canceled", which reads as the caller's own abort.
		cause.Message, cause.Err = fmt.Sprintf("the server was silent for %v", x.model.silence), errStalled
	}
	return &failure{cause, retry.Network(err)}
}
