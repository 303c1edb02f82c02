// Package wire is what all wire formats share: history repair, request bodies
// made of cached pieces, retries, the stall timeout and error classification.
//
// A [Model] joins a [Codec], which knows one format and no network, to a
// [Transport], which knows one route and no format.
package wire

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"log/slog"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/lode-agent/lode/policy/retry"
	"github.com/lode-agent/lode/provider"
	"github.com/lode-agent/lode/provider/internal/routing"
)

// Options are the settings of a model, in any format.
type Options = provider.Options

// A Format is one API.
type Format struct {
	API      string
	Endpoint Endpoint
	Codec    func(Target) Codec
}

// A Target is all that a request's encoding depends on, besides the request.
type Target struct {
	Model    string
	Provider string // who serves the model, in the catalog's words, if that is known
	Brokered bool   // the request may hold only the keys that the broker allows
}

// Named returns the model's name for a request's body, where the broker wants none.
func (t Target) Named() string {
	if t.Brokered {
		return ""
	}
	return t.Model
}

// CacheKey returns what makes OpenAI's own server look for a session's prompt
// in one cache. Other servers may refuse such a key.
func (t Target) CacheKey(session string) string {
	if t.Brokered || t.Provider != "openai" || session == "" {
		return ""
	}
	return StandIn(session, 32)
}

// A Codec is one wire format, set up for one target.
//
// A request's body is its head, its turns with commas between them, and a tail.
type Codec interface {
	// Head encodes all that comes before the conversation, leaving its array open.
	Head(Prompt) ([]byte, error)
	// Turn encodes t as one or more elements of that array.
	Turn(t Turn) ([]byte, error)
	// Tail closes the body. It replaces the last cut bytes of the last turn.
	Tail() (cut int, tail []byte)
	// CallID returns id, or its stand-in if the server would refuse it.
	CallID(id string) string
	// NewDecoder returns a decoder for one attempt.
	NewDecoder() Decoder
}

// A Decoder builds one reply, from a stream's events or from a whole document.
// An error that is not a [*provider.Error] means that the input was malformed.
type Decoder interface {
	Event(data []byte) (Progress, error)
	Whole(data []byte) (Progress, error)
	// Reply returns [ErrUnfinished] if nothing has said that the reply is complete.
	Reply() (*provider.Reply, error)
}

// Progress is what one event added to a reply.
type Progress struct {
	Text, Reasoning string
	Idle            bool // the event only kept the connection alive
	Done            bool // no event follows
}

// A Transport is one route to a model.
type Transport interface {
	// Target says where the next request goes.
	Target(ctx context.Context) (Target, error)
	// Send makes one attempt at req. Post has the attempt's context and the
	// encoded body, but no address and no credential, and is Send's to change.
	Send(post *http.Request, req *provider.Request) (*http.Response, error)
	// Redact returns text without the route's credentials.
	Redact(text string) string
	// Fix says what a user can do about a failure, or is empty.
	Fix(*provider.Error) string
}

// A Model implements [provider.Model].
type Model struct {
	info      provider.Info
	format    Format
	reasoning string
	transport Transport
	retry     retry.Policy
	silence   time.Duration
	logger    *slog.Logger

	mu       sync.Mutex
	encoders map[Target]*encoder
}

// New returns the model with this name, on the route that opts describe.
func New(format Format, name string, opts Options) (*Model, error) {
	transport, err := route(format, name, opts)
	if err = cmp.Or(check(name, opts), err); err != nil {
		return nil, fmt.Errorf("%s: %w", format.API, err)
	}
	return &Model{
		info: provider.Info{
			API:           format.API,
			Name:          name,
			MaxTokens:     cmp.Or(opts.MaxTokens, 8192),
			ContextWindow: cmp.Or(opts.ContextWindow, routing.VendorOf(format.API).ContextWindow),
		},
		format:    format,
		reasoning: opts.Reasoning,
		transport: transport,
		retry:     opts.Retry,
		silence:   cmp.Or(opts.Timeout, 10*time.Minute),
		logger:    cmp.Or(opts.Logger, slog.New(slog.DiscardHandler)),
		encoders:  map[Target]*encoder{},
	}, nil
}

func route(format Format, name string, opts Options) (Transport, error) {
	if opts.Broker != nil {
		return newBrokered(format.API, name, opts)
	}
	return newDirect(format, name, opts)
}

func check(name string, opts Options) error {
	switch {
	case blank(name):
		return errors.New("the model has no name: give the one that its provider lists")
	case opts.MaxTokens < 0 || opts.ContextWindow < 0 || opts.Timeout < 0 ||
		opts.Retry.Attempts < 0 || opts.Retry.Wait < 0 || opts.Retry.MaxWait < 0:
		return errors.New("a limit in the options is negative: leave it zero for the default")
	case !slices.Contains([]string{"", "low", "medium", "high"}, opts.Reasoning):
		return fmt.Errorf("%.32q is not a level of reasoning: use low, medium or high", opts.Reasoning)
	default:
		return nil
	}
}

// encoderFor returns the encoder of a target. A brokered model learns its
// target only from the credentials of a call.
func (m *Model) encoderFor(target Target) *encoder {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.encoders[target] == nil {
		m.encoders[target] = &encoder{
			info: m.info, target: target, reasoning: m.reasoning,
			codec: m.format.Codec(target), heads: map[string]*head{},
		}
	}
	return m.encoders[target]
}

// Info implements [provider.Model].
func (m *Model) Info() provider.Info { return m.info }

// Stream implements [provider.Model].
func (m *Model) Stream(ctx context.Context, req *provider.Request) iter.Seq2[provider.Delta, error] {
	return func(yield func(provider.Delta, error) bool) {
		x := &exchange{model: m, req: req, yield: yield}
		switch err := x.run(ctx); {
		case x.abandoned:
		case err != nil:
			yield(provider.Delta{}, err)
		default:
			yield(provider.Delta{Reply: x.reply}, nil)
		}
	}
}

func blank(text string) bool { return strings.TrimSpace(text) == "" }
