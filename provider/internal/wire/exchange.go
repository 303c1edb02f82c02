package wire

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"net/http"
	"time"

	"github.com/hashicorp/go-retryablehttp"

	"github.com/lode-agent/lode/provider"
)

var (
	errAbandoned = errors.New("the caller stopped reading")
	errStalled   = errors.New("the server fell silent")
)

// An exchange is all the attempts at one reply.
//
// The stream is read in retryablehttp's response handler, so a failure within
// it counts against the same bound as a failed request.
type exchange struct {
	model *Model
	req   *provider.Request
	yield func(provider.Delta, error) bool

	codec     Codec
	attempts  int
	hadEmpty  bool          // an attempt has been answered with nothing
	watchdog  *watchdog     // of the current attempt
	wait      time.Duration // before the next one
	abandoned bool          // yield has returned false
	reply     *provider.Reply
}

func (x *exchange) run(ctx context.Context) error {
	pieces, err := x.encode(ctx)
	if err != nil {
		return err
	}
	body := retryablehttp.ReaderFunc(func() (io.Reader, error) { return &pieceReader{rest: pieces}, nil })
	post, err := retryablehttp.NewRequestWithContext(ctx, http.MethodPost, "", body)
	if err != nil {
		return err
	}
	post.SetResponseHandler(x.read)
	client := &retryablehttp.Client{
		// This client has no connections of its own, so retryablehttp cannot
		// close the idle ones of a client that others share.
		HTTPClient: &http.Client{
			Transport:     x,
			CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		},
		RetryMax:     math.MaxInt, // checkRetry does the counting
		CheckRetry:   x.checkRetry,
		Backoff:      func(_, _ time.Duration, _ int, _ *http.Response) time.Duration { return x.wait },
		ErrorHandler: retryablehttp.PassthroughErrorHandler,
	}
	_, err = client.Do(post) //nolint:bodyclose // read closes it
	return err
}

func (x *exchange) encode(ctx context.Context) ([][]byte, error) {
	target, err := x.model.transport.Target(ctx)
	if err != nil {
		return nil, cmp.Or(ctx.Err(), error(x.model.explain(asFailure(err).cause)))
	}
	encoder := x.model.encoderFor(target)
	x.codec = encoder.codec
	pieces, err := encoder.body(x.req)
	if _, classified := errors.AsType[*provider.Error](err); err != nil && !classified {
		err = fmt.Errorf("encode the request: %w", err)
	}
	return pieces, err
}

// RoundTrip starts an attempt.
func (x *exchange) RoundTrip(post *http.Request) (*http.Response, error) {
	x.attempts++
	x.watchdog = watch(post.Context(), x.model.silence)
	resp, err := x.model.transport.Send(post.Clone(x.watchdog.ctx), x.req)
	if err != nil {
		defer x.watchdog.release()
		return nil, x.broken("no answer", err)
	}
	return resp, nil
}

// checkRetry decides what follows a failed attempt, and announces a wait.
func (x *exchange) checkRetry(ctx context.Context, _ *http.Response, err error) (bool, error) {
	if err == nil || x.abandoned {
		return false, err
	}
	if ctx.Err() != nil {
		return false, ctx.Err()
	}
	failed := asFailure(err)
	cause := x.model.explain(failed.cause)
	var again bool
	if x.wait, again = x.model.retry.Next(x.attempts, cause.RetryAfter); !again || !failed.transient {
		return false, cause
	}
	x.model.logger.WarnContext(ctx, "model call failed; retrying",
		"model", x.model.info.Name, "session", x.req.Session, "attempt", x.attempts, "wait", x.wait, "error", cause.Error())
	err = x.emit(provider.Delta{Retry: &provider.Retry{Attempt: x.attempts, Wait: x.wait, Cause: cause}})
	return err == nil, err
}

func (x *exchange) emit(delta provider.Delta) error {
	if x.abandoned = !x.yield(delta, nil); x.abandoned {
		return errAbandoned
	}
	return nil
}

// A watchdog cancels an attempt that has been silent for too long.
type watchdog struct {
	ctx    context.Context
	cancel context.CancelCauseFunc
	timer  *time.Timer
}

func watch(parent context.Context, silence time.Duration) *watchdog {
	ctx, cancel := context.WithCancelCause(parent)
	return &watchdog{ctx, cancel, time.AfterFunc(silence, func() { cancel(errStalled) })}
}

func (w *watchdog) stalled() bool { return errors.Is(context.Cause(w.ctx), errStalled) }

func (w *watchdog) release() {
	w.timer.Stop()
	w.cancel(nil)
}
