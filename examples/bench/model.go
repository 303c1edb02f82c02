package main

import (
	"bytes"
	"cmp"
	"fmt"
	"hash/crc32"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"sync"
	"time"
)

// A step is one call that the model asks for.
type step struct {
	tool, arguments string
	proof           string // text that only a call really made can return
}

// A model is a Chat Completions server that asks for its steps in order, and
// then says "done". It refuses to go on after a result without its proof. It
// runs in this process, whose CPU time is in no figure.
type model struct {
	steps  []step
	delay  time.Duration  // before each reply
	proved func(step int) // if set, is told of each good result

	silent  sync.RWMutex // no reply is given while it is held
	buffers sync.Pool

	mu       sync.Mutex
	results  int // with their proofs
	finished int // conversations that held every result at the end
	talking  int // conversations begun and not finished
	busiest  int // the most of those at once
	fault    error
	traffic  traffic
}

// traffic is what was sent to a model.
type traffic struct {
	sizes []int
	sum   uint32 // of the requests' checksums
	last  []byte
}

const (
	callPrefix = "call_step_"
	answer     = "done"
)

// serve returns the model's base URL.
func (m *model) serve() (url string, stop func()) {
	server := httptest.NewServer(m)
	return server.URL + "/v1", server.Close
}

func (m *model) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	next, err := m.receive(r)
	if err != nil {
		m.mu.Lock()
		m.fault = cmp.Or(m.fault, err)
		m.mu.Unlock()
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	m.silent.RLock()
	m.silent.RUnlock() //nolint:staticcheck // it is only waited for
	time.Sleep(m.delay)

	delta, finish := fmt.Sprintf(`"content":%q`, answer), "stop"
	if next < len(m.steps) {
		s := m.steps[next]
		delta = fmt.Sprintf(`"tool_calls":[{"index":0,"id":"%s%d","type":"function","function":{"name":%q,"arguments":%q}}]`,
			callPrefix, next, s.tool, s.arguments)
		finish = "tool_calls"
	}
	const chunk = `data: {"id":"reply","object":"chat.completion.chunk","created":1,"model":"bench","choices":[%s]%s}` + "\n\n"
	w.Header().Set("Content-Type", "text/event-stream")
	fmt.Fprintf(w, chunk+chunk+chunk+"data: [DONE]\n\n",
		`{"index":0,"delta":{"role":"assistant",`+delta+`},"finish_reason":null}`, "",
		`{"index":0,"delta":{},"finish_reason":"`+finish+`"}`, "",
		"", `,"usage":{"prompt_tokens":10,"completion_tokens":5,"total_tokens":15}`) // so few that nobody compacts
}

// receive checks a request, and returns the step that comes next.
func (m *model) receive(r *http.Request) (next int, err error) {
	buffer, ok := m.buffers.Get().(*bytes.Buffer)
	if !ok {
		buffer = new(bytes.Buffer)
	}
	defer m.buffers.Put(buffer)
	buffer.Reset()
	if _, err := buffer.ReadFrom(r.Body); err != nil {
		return 0, err
	}
	body := buffer.Bytes()
	if !bytes.Contains(body, []byte(`"tools":[`)) { // a harness wants a title
		return len(m.steps), nil
	}
	if next, err = m.progress(body); err != nil {
		return 0, err
	}
	if next > 0 && m.proved != nil {
		m.proved(next - 1)
	}
	m.count(next, body)
	return next, nil
}

// progress returns how many steps a conversation has made. To stay cheap it
// looks only at the newest result, until the last request.
func (m *model) progress(body []byte) (int, error) {
	result := bytes.LastIndex(body, []byte(callPrefix))
	if result < 0 {
		return 0, nil
	}
	digits, _, _ := bytes.Cut(body[result+len(callPrefix):], []byte(`"`))
	n, err := strconv.Atoi(string(digits))
	call := bytes.LastIndex(body[:result], []byte(callPrefix))
	if err != nil || n < 0 || n >= len(m.steps) || call < 0 {
		return 0, fmt.Errorf("a request ends in no result of ours: %.200s", body[result:])
	}
	if !bytes.Contains(body[call:], []byte(m.steps[n].proof)) {
		return 0, fmt.Errorf("the result of step %d lacks %q: %.400s", n, m.steps[n].proof, body[call:])
	}
	if n == len(m.steps)-1 {
		for i, s := range m.steps {
			var found bool
			if _, body, found = bytes.Cut(body, []byte(s.proof)); !found {
				return 0, fmt.Errorf("the last request has lost the result of step %d", i)
			}
		}
	}
	return n + 1, nil
}

func (m *model) count(next int, body []byte) {
	sum := crc32.ChecksumIEEE(body)
	m.mu.Lock()
	defer m.mu.Unlock()
	m.traffic.sizes, m.traffic.sum = append(m.traffic.sizes, len(body)), m.traffic.sum+sum
	if next == 0 {
		m.talking++
		m.busiest = max(m.busiest, m.talking)
	} else {
		m.results++
	}
	if next == len(m.steps) {
		m.talking--
		m.finished++
		m.traffic.last = slices.Clone(body)
	}
}

// check fails unless exactly so many conversations made every step once.
func (m *model) check(conversations int) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.fault == nil && (m.finished != conversations || m.results != conversations*len(m.steps)) {
		return fmt.Errorf("%d of %d conversations finished, with %d of %d results",
			m.finished, conversations, m.results, conversations*len(m.steps))
	}
	return m.fault
}
