package attempt

import (
	"cmp"
	"context"
	"errors"
	"iter"
	"sync"

	"github.com/lode-agent/lode/lode/internal/budget"
	"github.com/lode-agent/lode/provider"
)

// What estimates assume. Both are on the dear side.
const (
	bytesPerToken = 2
	imageBytes    = 5000 * bytesPerToken
)

// A meteredModel makes no call that the shared budget could not pay for.
type meteredModel struct {
	provider.Model
	attempt *attempt
}

func (m meteredModel) Stream(ctx context.Context, req *provider.Request) iter.Seq2[provider.Delta, error] {
	return func(yield func(provider.Delta, error) bool) {
		info, tab, size := m.Info(), m.attempt.tab, sizeOf(req)
		if tab.limit.USD > 0 && info.Price == nil {
			yield(provider.Delta{}, budget.Unpriced(info.Name))
			return
		}
		wanted := cmp.Or(req.MaxTokens, info.MaxTokens, usefulReply)
		c, err := tab.reserve(ctx, call{input: m.attempt.sizes.tokens(size), reply: wanted, price: info.Price})
		if err != nil {
			yield(provider.Delta{}, err)
			return
		}
		bounded := *req
		if c.reply < wanted {
			bounded.MaxTokens = c.reply
		}

		var usage provider.Usage
		reported, streamed := false, 0
		defer func() {
			var estimate amount
			if !reported {
				estimate = call{c.input, min(streamed/bytesPerToken, c.reply), c.price}.most()
			}
			tab.settle(c, usage, estimate)
		}()
		for delta, err := range m.Model.Stream(ctx, &bounded) {
			streamed += len(delta.Text) + len(delta.Reasoning)
			if failed, ok := errors.AsType[*provider.Error](err); ok {
				usage, reported = failed.Usage, ctx.Err() == nil
			} else if reply := delta.Reply; reply != nil {
				usage, reported = reply.Usage.Add(reply.Overhead), reply.Usage.Total() > 0
				streamed = max(streamed, len(reply.Text)+sizeOfCalls(reply.Calls))
				m.attempt.sizes.learn(size, reply.Usage)
			}
			if !yield(delta, err) {
				return
			}
		}
	}
}

// An estimator guesses a request's tokens from those of the one before.
type estimator struct {
	mu                    sync.Mutex
	lastBytes, lastTokens int
}

func (e *estimator) tokens(bytes int) int {
	e.mu.Lock()
	defer e.mu.Unlock()
	if bytes < e.lastBytes { // after a summary, or in a sub-agent
		return bytes / bytesPerToken
	}
	return e.lastTokens + (bytes-e.lastBytes)/bytesPerToken
}

// learn counts the output too, since reasoning that no message shows can come back as input.
func (e *estimator) learn(bytes int, usage provider.Usage) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if usage.Total() > 0 {
		e.lastBytes, e.lastTokens = bytes, usage.Total()
	}
}

func sizeOf(req *provider.Request) (bytes int) {
	bytes = len(req.System)
	for _, t := range req.Tools {
		bytes += len(t.Name) + len(t.Description) + len(t.Schema)
	}
	for _, m := range req.Messages {
		bytes += len(m.Text) + len(m.Images)*imageBytes + sizeOfCalls(m.Calls)
		for _, r := range m.Results {
			bytes += len(r.Content) + len(r.Images)*imageBytes
		}
	}
	return bytes
}

func sizeOfCalls(calls []provider.Call) (bytes int) {
	for _, c := range calls {
		bytes += len(c.ID) + len(c.Name) + len(c.Arguments)
	}
	return bytes
}
