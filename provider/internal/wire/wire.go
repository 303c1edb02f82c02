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
	"iter"
	"log/slog"
	"net/http"
	"strings"
	"time"

	"github.com/lode-agent/lode/policy/retry"
	"github.com/lode-agent/lode/provider"
)

// Options are the settings of a model, in any format.
type Options = provider.Options

// A Codec is one wire format, set up for one model on one route.
//
// A request's body is its head, its turns with commas between them, and a tail.
type Codec interface {
	// Dialect names all that Turn and CallID depend on, besides the API and
	// the model. Encodings are reused only within a dialect.
	Dialect() string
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
	// Send makes one attempt at req. Post has the attempt's context and the
	// encoded body, but no address and no credential, and is Send's to change.
	// A [*provider.Error] is a refusal by the route itself, retried only if
	// its kind is Unavailable or RateLimited.
	Send(post *http.Request, req *provider.Request) (*http.Response, error)
	// Redact returns text without the route's credentials.
	Redact(text string) string
	// Fix says what a user can do about a failure, or is empty.
	Fix(*provider.Error) string
}

// A Model implements [provider.Model].
type Model struct {
	info      provider.Info
	encoder   *encoder
	transport Transport
	retry     retry.Policy
	silence   time.Duration
	logger    *slog.Logger
}

// New returns the model that info names. The limits in opts override info's.
func New(info provider.Info, codec Codec, transport Transport, opts Options) (*Model, error) {
	if blank(info.Name) {
		return nil, errors.New("the model has no name: give the one that its provider lists")
	}
	if opts.MaxTokens < 0 || opts.ContextWindow < 0 || opts.Timeout < 0 ||
		opts.Retry.Attempts < 0 || opts.Retry.Wait < 0 || opts.Retry.MaxWait < 0 {
		return nil, errors.New("a limit in the options is negative: leave it zero for the default")
	}
	info.MaxTokens = cmp.Or(opts.MaxTokens, info.MaxTokens, 8192)
	info.ContextWindow = cmp.Or(opts.ContextWindow, info.ContextWindow)
	return &Model{
		info:      info,
		encoder:   &encoder{info: info, codec: codec, heads: map[string]*head{}},
		transport: transport,
		retry:     opts.Retry,
		silence:   cmp.Or(opts.Timeout, 10*time.Minute),
		logger:    cmp.Or(opts.Logger, slog.New(slog.DiscardHandler)),
	}, nil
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
