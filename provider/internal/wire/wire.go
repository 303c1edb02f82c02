// Package wire is what all wire formats share: history repair, request bodies
// made of cached pieces, retries, the stall timeout and error classification.
//
// A [Model] joins a [Codec], which knows one format and no network, to a
// [Transport], which knows one route and no format.
package wire

import (
	"cmp"
	"context"
	"fmt"
	"hash/maphash"
	"iter"
	"log/slog"
	"math"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/lode-agent/lode/provider"
	"github.com/lode-agent/lode/provider/internal/models"
)

// A Format is one API.
type Format struct {
	API      string
	Endpoint Endpoint
	Codec    func(Target) Codec
	// NamesSession says that every request has the session's id, and not only one with a [Target.CacheKey].
	NamesSession bool
}

// A Target is all that a request's encoding depends on, besides the request.
type Target struct {
	Model    string
	Provider string // who serves the model, in the catalog's words, if that is known
	Brokered bool   // the request may hold only the keys that the broker allows
	noImages bool
	server   server
}

// Family returns what the model's name says of it.
func (t Target) Family() models.Family { return models.FamilyOf(t.Model) }

// IsClaude reports whether the model is Claude, by its name or its server.
func (t Target) IsClaude() bool { return t.Provider == "anthropic" || t.Family().Claude(0) }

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
	// Head encodes all that comes before the conversation, leaving its array
	// open. It refuses a setting that the request would go without.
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
	// Its Stop is empty if the server gave no reason.
	Reply() (*provider.Reply, error)
	// Usage returns what the server has counted so far, even of a failed reply.
	Usage() provider.Usage
}

// A Continuer is the [Decoder] of a format in which one reply may take several requests.
type Continuer interface {
	// Continue returns the JSON member with which to send the request again, or
	// nil if the reply needs no more. The response goes to the same decoder.
	Continue() []byte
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
	format    Format
	name      string
	opts      provider.Options
	profile   provider.Profile
	family    models.Family
	binds     bool // its reasoning is valid only after the very prompt that it answered
	transport Transport
	logger    *slog.Logger

	info       atomic.Pointer[provider.Info]
	discovery  discovery
	joinsUsers atomic.Bool // the server has refused two messages of the user in a row

	mu       sync.Mutex
	encoders map[Target]*encoder
}

// New returns the model with this name, on the route that opts describe.
func New(format Format, name string, opts provider.Options) (*Model, error) {
	m := &Model{
		format: format, name: name, opts: opts, family: models.FamilyOf(name),
		logger:   cmp.Or(opts.Logger, slog.New(slog.DiscardHandler)),
		encoders: map[Target]*encoder{},
	}
	if err := m.setUp(); err != nil {
		return nil, fmt.Errorf("%s: %w", format.API, err)
	}
	return m, nil
}

func (m *Model) setUp() (err error) {
	if err := checkOptions(m.name, m.opts); err != nil {
		return err
	}
	target := Target{Model: m.name, Brokered: m.opts.Broker != nil}
	if target.Brokered {
		if m.transport, err = newBrokered(m.format.API, m.name, m.opts); err != nil {
			return err
		}
	} else {
		d, err := newDirect(m.format, m.name, m.opts)
		if err != nil {
			return err
		}
		m.transport, target = d, d.target
	}
	m.opts.Timeout = cmp.Or(m.opts.Timeout, 10*time.Minute)
	m.opts.CallTimeout = cmp.Or(m.opts.CallTimeout, 6*min(m.opts.Timeout, math.MaxInt64/6))

	listed, known := models.Find(cmp.Or(m.opts.Provider, target.Provider), m.name)
	m.profile = *cmp.Or(m.opts.Profile, &listed.Profile)
	m.binds = bindsReasoning(m.family, known)
	m.info.Store(m.describe(m.profile))
	m.setUpDiscovery(known)
	return m.checkSettings(target)
}

// encoderFor returns the encoder of a target. A brokered model learns its
// target only from the credentials of a call.
func (m *Model) encoderFor(target Target) *encoder {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.encoders[target] == nil {
		m.encoders[target] = &encoder{
			api: m.format.API, target: target, binds: m.binds,
			codec: m.format.Codec(target), namesSession: m.format.NamesSession, seed: maphash.MakeSeed(), heads: map[uint64]*head{},
		}
	}
	return m.encoders[target]
}

// Info implements [provider.Model].
func (m *Model) Info() provider.Info { return *m.info.Load() }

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
