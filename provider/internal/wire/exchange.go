package wire

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"net/http"
	"slices"
	"time"

	"github.com/hashicorp/go-retryablehttp"

	"github.com/lode-agent/lode/provider"
)

var (
	errAbandoned = errors.New("the caller stopped reading")
	errStalled   = errors.New("the server fell silent")
	errEndless   = errors.New("the reply took too long")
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
	body      body
	joined    bool // the body has no two messages of the user in a row
	maxTokens int
	attempts  int
	doubted   bool           // an attempt has had a doubtful answer
	watchdog  *watchdog      // of the current attempt
	tags      thinkTags      // likewise
	wait      time.Duration  // before the next one
	abandoned bool           // yield has returned false
	wasted    provider.Usage // by the attempts that failed
	reply     *provider.Reply
}

// run gets the reply. If the server refuses earlier reasoning, it asks once
// more without any, and the reply records that for the requests that follow.
func (x *exchange) run(ctx context.Context) error {
	err := x.post(ctx, false)
	if errors.Is(err, errRolesAlternate) && !x.joined {
		x.model.joinsUsers.Store(true)
		err = x.post(ctx, false)
	}
	reset := errors.Is(err, ErrReasoningRefused) && x.body.hasReasoning
	if reset {
		if err = x.announceRetry(ctx, 0, err); err == nil {
			err = x.post(ctx, true)
		}
	}
	if failed, ok := errors.AsType[*provider.Error](err); ok {
		failed.Usage = x.wasted
	}
	if err != nil {
		return err
	}
	x.reply.Overhead = x.reply.Overhead.Add(x.wasted)
	if reset && x.reply.Replay == nil {
		x.reply.Replay = &provider.Replay{API: x.model.format.API, Items: []string{}}
	}
	if replay := x.reply.Replay; replay != nil {
		replay.Prefix, replay.Reset = x.body.prefix.String(), reset
	}
	extendSpool(x.req, x.body)
	return nil
}

// post sends the request until it is answered, or may not be tried again.
func (x *exchange) post(ctx context.Context, reset bool) error {
	if err := x.encode(ctx, reset); err != nil {
		return err
	}
	body := retryablehttp.ReaderFunc(func() (io.Reader, error) { return x.body.reader(), nil })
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

func (x *exchange) encode(ctx context.Context, reset bool) error {
	target, err := x.model.transport.Target(ctx)
	if err != nil {
		return cmp.Or(ctx.Err(), error(x.model.explain(asFailure(err).cause)))
	}
	target.server, target.noImages = x.model.discovery.server(), !x.model.Info().Images
	encoder := x.model.encoderFor(target)
	prompt := x.model.prompt(x.req)
	x.codec, x.maxTokens = encoder.codec, prompt.MaxTokens
	x.joined = x.model.joinsUsers.Load()
	x.body, err = x.encodeWith(ctx, encoder, prompt, reset)
	if errors.Is(err, errNothingToSay) {
		err = Unusable("%v", err)
	}
	if _, classified := errors.AsType[*provider.Error](err); err != nil && !classified {
		err = fmt.Errorf("encode the request: %w", err)
	}
	return err
}

func (x *exchange) encodeWith(ctx context.Context, e *encoder, prompt Prompt, reset bool) (body, error) {
	spool, messages := x.req.Spool, x.req.Messages
	index := indexOf(spool)
	h, err := e.head(prompt, cmp.Or(index, new(spoolIndex)).head)
	if err != nil {
		return body{}, err
	}
	spools := canSpool(x.req) && !x.joined
	encode := func(index *spoolIndex) (body, error) {
		b, err := e.body(h, index, messages, reset, spools)
		if index != nil {
			b.file = spool.File
		}
		if spools && err == nil {
			b = toFile(spool, index, b)
		}
		return b, err
	}
	if index.serves(h, messages) && !reset && !x.joined && index.setHead(spool.File, h) == nil {
		if b, err := encode(index); !errors.Is(err, errNothingToSay) {
			return b, err
		}
	}
	if spool != nil && spool.Count > 0 {
		earlier, err := spool.Reload(ctx)
		if err != nil {
			return body{}, err
		}
		messages = slices.Concat(earlier, messages)
	}
	if x.joined {
		messages = joinUsers(messages)
	}
	return encode(nil)
}

// RoundTrip starts an attempt.
func (x *exchange) RoundTrip(post *http.Request) (*http.Response, error) {
	x.attempts++
	x.watchdog = watch(post.Context(), x.model.opts.Timeout, x.model.opts.CallTimeout)
	x.tags = thinkTags{mayBeOpen: x.model.family.Maker == ""}
	resp, err := x.model.transport.Send(post.Clone(x.watchdog.ctx), x.req)
	if err != nil {
		defer x.watchdog.release()
		return nil, x.broken("no answer", err)
	}
	return resp, nil
}

// resume sends the request again, within the current attempt, with a member that continues its reply.
func (x *exchange) resume(member []byte) (*http.Response, error) {
	body := x.body.with(member).reader()
	post, err := http.NewRequestWithContext(x.watchdog.ctx, http.MethodPost, "", body)
	if err != nil {
		return nil, err
	}
	post.ContentLength = int64(body.Len())
	return x.model.transport.Send(post, x.req)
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
	wait, again := x.model.opts.Retry.Next(x.attempts, cause.RetryAfter)
	if !again || !failed.transient {
		return false, cause
	}
	err = x.announceRetry(ctx, wait, cause)
	return err == nil, err
}

func (x *exchange) announceRetry(ctx context.Context, wait time.Duration, cause error) error {
	x.wait = wait
	x.model.logger.WarnContext(ctx, "model call failed; retrying",
		"model", x.model.name, "session", x.req.Session, "attempt", x.attempts, "wait", wait, "error", cause.Error())
	return x.emit(provider.Delta{Retry: &provider.Retry{Attempt: x.attempts, Wait: wait, Cause: cause}})
}

func (x *exchange) emit(delta provider.Delta) error {
	if x.abandoned = !x.yield(delta, nil); x.abandoned {
		return errAbandoned
	}
	return nil
}
