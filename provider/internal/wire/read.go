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

	// maxContinuations bounds the further requests for one reply, which then counts as cut off.
	maxContinuations = 8

	// linger is how long a response may take to end after its last event, for
	// its connection to be used again.
	linger = 100 * time.Millisecond
)

// ErrUnfinished is a response that ended before its reply did.
var ErrUnfinished = errors.New("it ended before the reply was complete")

// read finishes the attempt that resp answers.
func (x *exchange) read(resp *http.Response) error {
	defer x.watchdog.release()
	decoder := x.codec.NewDecoder()
	err := x.readReply(resp, decoder)
	if err != nil {
		x.wasted = x.wasted.Add(decoder.Usage())
	}
	return err
}

func (x *exchange) readReply(resp *http.Response, decoder Decoder) (err error) {
	what := fmt.Sprintf("unusable response (%s)", resp.Header.Get("Content-Type"))
	for continued := 0; ; continued++ {
		if err := x.readResponse(resp, decoder); err != nil {
			return x.broken(what, err)
		}
		var member []byte
		if continuer, ok := decoder.(Continuer); ok && continued < maxContinuations {
			member = continuer.Continue()
		}
		if member == nil {
			break
		}
		if resp, err = x.resume(member); err != nil { //nolint:bodyclose // readResponse closes it
			return x.broken("no answer", err)
		}
	}
	if x.reply, err = decoder.Reply(); err != nil {
		return x.broken(what, err)
	}
	if err := x.model.discovery.server().checkWhole(x.reply.Usage, x.model.Info().ContextWindow); err != nil {
		return err
	}
	if unseen := x.tags.finish(x.reply); unseen != "" {
		if err := x.emit(provider.Delta{Text: unseen}); err != nil {
			return err
		}
	}
	return x.retryDoubtful()
}

func (x *exchange) readResponse(resp *http.Response, decoder Decoder) error {
	defer resp.Body.Close()
	if resp.StatusCode/100 != 2 {
		return refusal(resp)
	}
	body := bufio.NewReaderSize(http.MaxBytesReader(nil, resp.Body, MaxReply), 1) // only to peek
	first, err := body.Peek(1)
	switch {
	case errors.Is(err, io.EOF):
		return ErrUnfinished
	case err != nil:
		return err
	case first[0] == '{' || strings.HasPrefix(resp.Header.Get("Content-Type"), "application/json"):
		return x.readWhole(body, decoder)
	default:
		return x.readEvents(body, decoder)
	}
}

// retryDoubtful gives one more attempt to a reply that is empty, or has neither
// a reason for its end nor a count of its tokens, as when a proxy closes a broken
// stream. Either can also be a model's habit, so the second is taken as its answer.
func (x *exchange) retryDoubtful() error {
	r, doubt := x.reply, ""
	// In the Responses API, llama.cpp and Ollama call a reply that they cut off "completed".
	if (r.Stop == "" || r.Stop == "completed") && r.Usage.Output >= x.maxTokens {
		r.Stop = "length"
	}
	switch {
	case blank(r.Text) && len(r.Calls) == 0 && !r.CutOff():
		doubt = "the reply was empty"
	case r.Stop == "" && r.Usage.Total() == 0:
		doubt = "the reply may not be complete"
	}
	if _, again := x.model.opts.Retry.Next(x.attempts, 0); doubt == "" || x.doubted || !again {
		r.Stop = cmp.Or(r.Stop, "stop")
		return nil
	}
	x.doubted = true
	return &failure{&provider.Error{Kind: provider.Unavailable, Message: doubt}, true}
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
			x.watchdog.silence.Reset(linger)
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
	x.watchdog.silence.Stop()
	defer x.watchdog.silence.Reset(x.model.opts.Timeout)

	tagged, text := x.tags.split(p.Text)
	if reasoning := p.Reasoning + tagged; reasoning != "" {
		if err := x.emit(provider.Delta{Reasoning: reasoning}); err != nil {
			return err
		}
	}
	if text != "" {
		return x.emit(provider.Delta{Text: text})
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
	hopeless := cause.Kind == provider.QuotaSpent || cause.Kind == provider.ContextFull ||
		cause.Kind == provider.BadRequest && resp.StatusCode >= 500 || // its words overrule its status
		cause.Err != nil // a refusal with its own cure
	return &failure{cause, !hopeless && retry.Status(resp.StatusCode, resp.Header)}
}

// broken is the failure of an attempt that met err while sending or reading.
func (x *exchange) broken(what string, err error) *failure {
	if x.watchdog.ended(errEndless) { // another attempt would take as long, and be billed too
		message := fmt.Sprintf("the reply was not complete after %v, the limit on one call", x.model.opts.CallTimeout)
		return &failure{&provider.Error{Kind: provider.Unavailable, Message: message, Err: errEndless}, false}
	}
	if f, ok := errors.AsType[*failure](err); ok && !x.watchdog.ended(errStalled) {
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
	if x.watchdog.ended(errStalled) && !errors.Is(err, ErrUnfinished) {
		// Err would say "context canceled", which reads as the caller's own abort.
		cause.Message, cause.Err = fmt.Sprintf("the server was silent for %v", x.model.opts.Timeout), errStalled
	}
	return &failure{cause, retry.Network(err)}
}
