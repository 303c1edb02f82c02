package sandbox

import (
	"strings"
	"sync"
	"unicode/utf8"
)

// A Head is a writer that keeps the start of what it is given. It never fails,
// and is safe for concurrent use.
type Head struct {
	mu    sync.Mutex
	limit int
	buf   []byte
	total int64
}

// NewHead returns a writer that keeps the first limit bytes.
func NewHead(limit int) *Head { return &Head{limit: max(limit, 0)} }

func (h *Head) Write(p []byte) (int, error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.total += int64(len(p))
	h.buf = append(h.buf, p[:min(len(p), h.limit-len(h.buf))]...)
	return len(p), nil
}

// String returns what was kept, cut between characters. Each run of invalid
// bytes becomes U+FFFD.
func (h *Head) String() string {
	h.mu.Lock()
	defer h.mu.Unlock()
	return text(h.kept())
}

// Dropped returns the number of bytes that String leaves out.
func (h *Head) Dropped() int64 {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.total - int64(len(h.kept()))
}

func (h *Head) kept() []byte {
	if h.total > int64(len(h.buf)) {
		for i := max(len(h.buf)-utf8.UTFMax+1, 0); i < len(h.buf); i++ {
			if !utf8.FullRune(h.buf[i:]) {
				return h.buf[:i]
			}
		}
	}
	return h.buf
}

// A Tail is a writer that keeps the end of what it is given. It never fails,
// and is safe for concurrent use.
type Tail struct {
	mu    sync.Mutex
	limit int
	buf   []byte // up to twice the limit, so that old bytes are seldom moved
	total int64
}

// NewTail returns a writer that keeps the last limit bytes.
func NewTail(limit int) *Tail { return &Tail{limit: max(limit, 0)} }

func (t *Tail) Write(p []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.total += int64(len(p))
	fresh := last(p, t.limit)
	if len(t.buf)+len(fresh)-t.limit > t.limit {
		t.buf = append(t.buf[:0], last(t.buf, t.limit-len(fresh))...)
	}
	t.buf = append(t.buf, fresh...)
	return len(p), nil
}

// String returns what was kept, cut between characters. Each run of invalid
// bytes becomes U+FFFD.
func (t *Tail) String() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return text(t.kept())
}

// Dropped returns the number of bytes that String leaves out.
func (t *Tail) Dropped() int64 {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.total - int64(len(t.kept()))
}

func (t *Tail) kept() []byte {
	kept := last(t.buf, t.limit)
	if t.total > int64(len(kept)) {
		for i := 1; i < utf8.UTFMax && len(kept) > 0 && !utf8.RuneStart(kept[0]); i++ {
			kept = kept[1:]
		}
	}
	return kept
}

func last(p []byte, n int) []byte { return p[max(len(p)-n, 0):] }

func text(p []byte) string { return strings.ToValidUTF8(string(p), "\uFFFD") }
