package providertest

import (
	"fmt"
	"io"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/lode-agent/lode/provider"
)

// Options configures a [Server]. The zero value is ready to use.
type Options struct {
	// Answer plays the model, for each request that is not refused. It may
	// block, and may be called concurrently. Nil always says "Done.".
	Answer func(Conversation) Reply
	// ContextWindow bounds the input in tokens, and in Chat Completions the
	// input and the request's limit together. Zero means no bound.
	ContextWindow int
	// OutputLimit is the highest limit that a request may set. Zero means any.
	OutputLimit int
	// Key is the API key that requests must have. Empty means that none is needed.
	Key string
}

// A Request is the record of one request to a [Server].
type Request struct {
	Conversation
	Refusal *Refusal       // nil if it was accepted
	Usage   provider.Usage // as reported in the reply

	// InputBytes is the size of the content, in the order tools, system prompt,
	// messages. RepeatedBytes of it are whole blocks with which the previous
	// request began too. Parameters and cache_control markers do not count.
	InputBytes, RepeatedBytes int
	// Of the signatures that came back, KeptReasoning reached the model, and
	// DroppedReasoning were left out without an error.
	KeptReasoning, DroppedReasoning int
}

// A Server is a double of one vendor's API. It takes any path that ends as the
// vendor's does, and answers all else with 404. It is safe for concurrent use.
type Server struct {
	format format
	opts   Options

	mu         sync.Mutex
	requests   []Request
	previous   []block // the content of the latest request
	signatures map[string]signed
	followers  map[string]string // by an item's id, that of the reasoning just before it
	cache      map[digest]bool
}

// A format reads and writes one vendor's JSON.
type format struct {
	path      *regexp.Regexp
	keyHeader string
	words     wording
	parse     func(r *request, from *http.Request, body []byte)
	image     imageReader
	errorBody func(*request) any
	whole     func(*answer) object
	events    func(*answer) []object
	named     bool // each event has a line with its type
	sendsDone bool // the stream ends with [DONE]
}

var formats = map[string]format{
	"anthropic": messagesFormat,
	"openai":    chatFormat,
	"responses": responsesFormat,
	"gemini":    geminiFormat,
	"pi":        piFormat,
}

// New returns a double of the API with this name. It panics if there is none.
func New(api string, opts Options) *Server {
	f, ok := formats[api]
	if !ok {
		panic(fmt.Sprintf("providertest: the API %q is not anthropic, openai, responses, gemini or pi", api))
	}
	if opts.Answer == nil {
		opts.Answer = func(Conversation) Reply { return Reply{Text: "Done."} }
	}
	return &Server{
		format: f, opts: opts,
		signatures: map[string]signed{}, followers: map[string]string{}, cache: map[digest]bool{},
	}
}

// Requests returns the requests so far, in the order of their arrival.
func (s *Server) Requests() []Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.requests)
}

// InvalidateSignatures makes the server refuse every signature that it has
// issued so far, like one that cannot read what another account was given.
func (s *Server) InvalidateSignatures() {
	s.mu.Lock()
	defer s.mu.Unlock()
	clear(s.signatures)
}

// ServeHTTP implements [http.Handler].
func (s *Server) ServeHTTP(w http.ResponseWriter, from *http.Request) {
	if from.Method != http.MethodPost || !s.format.path.MatchString(from.URL.Path) {
		http.NotFound(w, from)
		return
	}
	body, err := io.ReadAll(from.Body)
	if err != nil {
		return // the client has gone
	}
	r := &request{words: s.format.words}
	key := strings.TrimPrefix(from.Header.Get(s.format.keyHeader), "Bearer ")
	if s.opts.Key != "" && key != s.opts.Key {
		r.breaks(wrongKey, block{})
	}
	s.format.parse(r, from, body)
	r.readImages(s.format.image)
	conversation := r.conversation()
	number := s.admit(r, conversation)
	if r.refusal != nil {
		writeJSON(w, r.refusal.Status, s.format.errorBody(r))
		return
	}
	a := s.finish(number, r, s.opts.Answer(conversation))
	if r.Stream {
		s.format.stream(w, a)
	} else {
		writeJSON(w, http.StatusOK, s.format.whole(a))
	}
}

// admit applies the shared rules, and returns the index of the request's record.
func (s *Server) admit(r *request, c Conversation) int {
	s.mu.Lock()
	defer s.mu.Unlock()
	record := Request{Conversation: c, InputBytes: size(r.blocks), RepeatedBytes: size(commonPrefix(s.previous, r.blocks))}
	s.previous = r.blocks
	r.checkTurns()
	s.checkReasoning(r)
	r.checkLimits(s.opts)
	record.Refusal, record.KeptReasoning, record.DroppedReasoning = r.refusal, r.kept, len(r.dropped)
	s.requests = append(s.requests, record)
	return len(s.requests) - 1
}

// finish turns the test's reply into the vendor's, and records its usage.
func (s *Server) finish(number int, r *request, reply Reply) *answer {
	a := compose(r, reply, s.opts)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.sign(a)
	s.countInput(r, &a.usage)
	s.requests[number].Usage = a.usage
	return a
}

func writeJSON(w http.ResponseWriter, status int, body any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_, _ = io.WriteString(w, encode(body))
}

func (f format) stream(w http.ResponseWriter, a *answer) {
	w.Header().Set("Content-Type", "text/event-stream")
	for _, event := range f.events(a) {
		if f.named {
			_, _ = fmt.Fprintf(w, "event: %s\n", event["type"])
		}
		_, _ = fmt.Fprintf(w, "data: %s\n\n", encode(event))
	}
	if f.sendsDone {
		_, _ = io.WriteString(w, "data: [DONE]\n\n")
	}
}
