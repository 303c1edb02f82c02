package watch

import (
	"slices"
	"strings"
	"sync"
	"time"
	"unicode/utf8"
)

// outputInterval is the least time between two reports of a call's output.
const outputInterval = 50 * time.Millisecond

// A Writer reports the end of what a call writes, in whole characters. However
// fast that comes, it copies only what watchers could read.
type Writer struct {
	Report func(text string)

	mu      sync.Mutex
	pending []byte
	timer   *time.Timer // set while more output must wait
	closed  bool
}

// Write never fails.
func (w *Writer) Write(p []byte) (int, error) {
	const most = maxOutputBytes / 2
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.closed {
		return len(p), nil
	}
	added := p[max(0, len(p)-most):]
	w.pending = append(slices.Delete(w.pending, 0, max(0, len(w.pending)+len(added)-most)), added...)
	if w.timer == nil {
		w.flush()
		w.timer = time.AfterFunc(outputInterval, w.tick)
	}
	return len(p), nil
}

func (w *Writer) tick() {
	w.mu.Lock()
	defer w.mu.Unlock()
	if !w.closed && w.flush() {
		w.timer.Reset(outputInterval)
	} else {
		w.timer = nil
	}
}

// Close reports what is left, ahead of the call's end.
func (w *Writer) Close() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.closed = true
	if w.timer != nil {
		w.timer.Stop()
	}
	w.flush()
}

// flush keeps back half a character, and reports whether there was more than that.
func (w *Writer) flush() bool {
	end := len(w.pending)
	for i := max(0, end-utf8.UTFMax+1); i < end; i++ {
		if !utf8.FullRune(w.pending[i:]) {
			end = i
		}
	}
	if end > 0 {
		w.Report(strings.ToValidUTF8(string(w.pending[:end]), "\uFFFD"))
		w.pending = slices.Delete(w.pending, 0, end)
	}
	return end > 0
}
