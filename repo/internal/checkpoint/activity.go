package checkpoint

import (
	"path"
	"sync"
)

// Activity is what is known of the changes since the last checkpoint.
type Activity struct {
	mu      sync.Mutex
	written []string
	running int  // things that may change any file
	unknown bool // written may not be all
}

// Wrote notes that the file at a slash path was created or replaced.
func (a *Activity) Wrote(name string) {
	const most = 1000
	a.mu.Lock()
	defer a.mu.Unlock()
	// Rules bear on other files too.
	if base := path.Base(name); base == ignoreFile || base == attributesFile || len(a.written) == most {
		a.unknown = true
	} else {
		a.written = append(a.written, name)
	}
}

// Changing notes that any file may change until done is called.
func (a *Activity) Changing() (done func()) {
	a.count(1)
	return func() { a.count(-1) }
}

func (a *Activity) count(delta int) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.running += delta
	a.unknown = true
}

func (a *Activity) isBusy() bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.running > 0
}

// takeWritten returns the files that were written since it was last called, and whether no others changed.
func (a *Activity) takeWritten() (written []string, complete bool) {
	a.mu.Lock()
	defer a.mu.Unlock()
	written, complete = a.written, !a.unknown
	a.written, a.unknown = nil, a.running > 0
	return written, complete
}
