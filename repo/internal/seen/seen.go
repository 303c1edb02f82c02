// Package seen remembers which version of each file a model knows, so that it overwrites no edit of the user's.
package seen

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"github.com/lode-agent/lode/repo/internal/records"
)

// The kinds of record. Times are the file system's, in nanoseconds.
const (
	began = "began" // time
	acted = "acted" // time, time
	saw   = "saw"   // digest, name
	wrote = "wrote" // digest, name: an edit of a file that the model did not wholly know
)

// Files is what one session has seen. It is safe for concurrent use.
type Files struct {
	log records.File

	mu       sync.Mutex
	began    int64
	acted    []span              // while commands of the session ran
	versions map[string][]string // the digests of each file, the latest last
	doubtful map[string]string   // the digest that an edit of a doubtful file left
}

type span struct{ after, until int64 }

// Open returns what the file log remembers.
func Open(log string) *Files {
	f := &Files{log: records.File(log), versions: map[string][]string{}, doubtful: map[string]string{}}
	for _, record := range f.log.Read() {
		f.apply(record)
	}
	if f.began == 0 {
		f.log.Append("") // the clock is read from the file
		f.note(began, strconv.FormatInt(f.tick(), 10), "")
	}
	return f
}

func (f *Files) note(kind, a, b string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	record := kind + " " + a + " " + b
	f.apply(record)
	f.log.Append(record)
}

func (f *Files) apply(record string) {
	kind, rest, _ := strings.Cut(record, " ")
	a, b, _ := strings.Cut(rest, " ")
	from, _ := strconv.ParseInt(a, 10, 64)
	switch kind {
	case began:
		f.began = from
	case acted:
		to, _ := strconv.ParseInt(b, 10, 64)
		f.acted = append(f.acted, span{from, to})
	case wrote:
		f.doubtful[b] = a
	case saw:
		delete(f.doubtful, b)
		f.versions[b] = append(slices.DeleteFunc(f.versions[b], func(old string) bool { return old == a }), a)
	}
}

// now reads the clock that stamps files, which is coarser than the process's.
func (f *Files) now() int64 {
	var stat unix.Stat_t
	if os.Chmod(string(f.log), 0o600) != nil || unix.Stat(string(f.log), &stat) != nil {
		return time.Now().UnixNano()
	}
	return stat.Ctim.Nano()
}

// tick returns the time, once any later change to a file would have a later one.
func (f *Files) tick() int64 {
	now := f.now()
	for tries := 0; tries < 20 && f.now() == now; tries++ {
		time.Sleep(time.Millisecond)
	}
	return now
}

// Acting says that the session's own commands may change files until done is called.
func (f *Files) Acting() (done func()) {
	start := f.tick()
	return func() { f.note(acted, strconv.FormatInt(start, 10), strconv.FormatInt(f.tick(), 10)) }
}

// Saw notes that the model knows this content of a file.
func (f *Files) Saw(name string, content io.Reader) {
	if digest, err := digestOf(content); err == nil {
		f.note(saw, digest, name)
	}
}

// Knowledge is how a file stands to what the model knows of it.
type Knowledge int

// The degrees.
const (
	// Current means that nobody else has changed it since the model read it, or since the session began.
	Current Knowledge = iota
	// Doubtful means that it has a change that may be the user's, or one in a file that the model has not read.
	Doubtful
	// Stale means that somebody else has changed it since the model read it.
	Stale
)

// Replacing says how well the model knows a file below root that it is about to
// replace. Call written once that is done. A file that is missing has nothing to lose.
func (f *Files) Replacing(root, name string) (known Knowledge, written func(content string), err error) {
	before, changed, err := inspect(filepath.Join(root, name))
	if err == nil {
		known = f.knowledge(name, before, changed)
	} else if !errors.Is(err, fs.ErrNotExist) {
		return Stale, nil, err
	}
	return known, func(content string) {
		after, _ := digestOf(strings.NewReader(content))
		if known != Current {
			f.note(wrote, after, name)
			return
		}
		if before != "" { // which an undo may bring back
			f.note(saw, before, name)
		}
		f.note(saw, after, name)
	}, nil
}

func (f *Files) knowledge(name, digest string, changed int64) Knowledge {
	f.mu.Lock()
	defer f.mu.Unlock()
	versions := f.versions[name]
	byCommand := slices.ContainsFunc(f.acted, func(s span) bool { return s.after < changed && changed <= s.until })
	switch unread := len(versions) == 0; {
	case digest == f.doubtful[name]:
		return Doubtful
	case unread && (byCommand || changed <= f.began), !unread && digest == versions[len(versions)-1], byCommand && slices.Contains(versions, digest):
		return Current
	case unread, byCommand:
		return Doubtful
	}
	return Stale
}

// inspect returns a file's digest, and when it was last changed.
func inspect(path string) (digest string, changed int64, err error) {
	file, err := os.OpenFile(path, os.O_RDONLY|unix.O_NOFOLLOW|unix.O_NONBLOCK, 0)
	if err != nil {
		return "", 0, err
	}
	defer file.Close()
	var stat unix.Stat_t
	if err := unix.Fstat(int(file.Fd()), &stat); err != nil {
		return "", 0, err
	}
	digest, err = digestOf(io.LimitReader(file, stat.Size))
	return digest, stat.Ctim.Nano(), err
}

func digestOf(content io.Reader) (string, error) {
	hash := sha256.New()
	_, err := io.Copy(hash, content)
	return fmt.Sprintf("%x", hash.Sum(nil)), err
}
