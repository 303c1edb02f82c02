// Package incident keeps a record of each time that a process of Lean's, or the
// daemon that kept it warm, has died.
//
// A record is a file: a line of JSON, and then whatever the process had to say.
// Any number of processes can share a [Log].
package incident

import (
	"bytes"
	"cmp"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"
)

// Kept is how many incidents a log keeps.
const Kept = 50

const (
	maxRecordBytes = 32 << 10
	// A record's name starts with its time. One that is pending is locked by its process.
	timeLayout    = "20060102T150405.000000000Z"
	recordSuffix  = ".incident"
	pendingSuffix = ".pending"
)

// A Kind says what died.
type Kind string

// The kinds.
const (
	Daemon Kind = "daemon" // of lode-cli lean
	Server Kind = "server" // lake serve
	Worker Kind = "worker" // the Lean process of one file
)

// An Incident is one death. Root, File and Output can hold a project's own text.
type Incident struct {
	// Time is when it was noticed.
	Time time.Time `json:"-"`
	Kind Kind      `json:"kind"`
	Root string    `json:"root"`
	File string    `json:"file,omitzero"` // a worker's, from Root
	// Output is what is known of why. It is empty for a daemon that was killed.
	Output string `json:"-"`
}

// String says when what died, and where.
func (i Incident) String() string {
	return fmt.Sprintf("%s in %q", i.Summary(), filepath.Join(i.Root, i.File))
}

// Summary says when what died, and nothing of the project.
func (i Incident) Summary() string {
	return fmt.Sprintf("%s the Lean %s died", i.Time.UTC().Format(time.RFC3339), i.Kind)
}

// A Log is a directory of records. The zero Log keeps none.
type Log struct{ dir string }

// In returns the log of a state directory, which may be empty for none. It makes nothing.
func In(stateDir string) Log {
	if stateDir == "" {
		return Log{}
	}
	return Log{filepath.Join(stateDir, "lean", "incidents")}
}

// Record adds an incident that has just happened, and removes the oldest beyond [Kept].
func (l Log) Record(i Incident) error {
	if l.dir == "" {
		return nil
	}
	f, err := l.pending(i)
	if err != nil {
		return err
	}
	defer f.Close()
	if err := l.keep(f.Name()); err != nil {
		return err
	}
	_, err = l.settle()
	return err
}

// A Watch is the record of a death that has not happened. Nothing need run for
// it to count: the system unlocks its file when the process ends, however it does.
type Watch struct {
	// File takes the incident's Output, as from [runtime/debug.SetCrashOutput].
	File *os.File
}

// Watch has i recorded if this process ends before the watch is cancelled.
func (l Log) Watch(i Incident) (Watch, error) {
	if l.dir == "" {
		return Watch{}, errors.New("there is no state directory")
	}
	_, _ = l.settle() // so that an earlier death has about its own time; a reader hears of any failure
	f, err := l.pending(i)
	return Watch{f}, err
}

// Cancel is for when the process is about to end in good order.
func (w Watch) Cancel() error { return errors.Join(os.Remove(w.File.Name()), w.File.Close()) }

// pending writes a record, which is locked until it is closed.
func (l Log) pending(i Incident) (*os.File, error) {
	head, err := json.Marshal(i)
	if err = errors.Join(err, os.MkdirAll(l.dir, 0o700)); err != nil {
		return nil, err
	}
	f, err := os.CreateTemp(l.dir, "*"+pendingSuffix)
	if err != nil {
		return nil, err
	}
	if err = syscall.Flock(int(f.Fd()), syscall.LOCK_EX); err == nil { // others leave an empty file alone
		_, err = fmt.Fprintf(f, "%s\n%.*s", head, maxRecordBytes/8, i.Output)
	}
	if err != nil {
		return nil, errors.Join(err, Watch{f}.Cancel())
	}
	return f, nil
}

// keep makes a pending record count. Of several processes that try, one succeeds.
func (l Log) keep(path string) error {
	return os.Rename(path, filepath.Join(l.dir, time.Now().UTC().Format(timeLayout)+"-"+rand.Text()[:8]+recordSuffix))
}

func (l Log) keepIfOrphaned(path string) error {
	f, err := os.Open(path)
	if err != nil {
		return err
	}
	defer f.Close()
	if info, err := f.Stat(); err != nil || info.Size() == 0 || syscall.Flock(int(f.Fd()), syscall.LOCK_EX|syscall.LOCK_NB) != nil {
		return err
	}
	return l.keep(path)
}

// settle keeps the records of processes that have died, removes the oldest, and names the rest, the newest first.
func (l Log) settle() (names []string, err error) {
	note := func(failure error) {
		if !errors.Is(failure, fs.ErrNotExist) { // there is no log yet, or another process was quicker
			err = cmp.Or(err, failure)
		}
	}
	named := func(suffix string) (found []string) {
		entries, err := os.ReadDir(l.dir)
		note(err)
		for _, e := range slices.Backward(entries) {
			if e.Type().IsRegular() && strings.HasSuffix(e.Name(), suffix) {
				found = append(found, e.Name())
			}
		}
		return found
	}
	for _, name := range named(pendingSuffix) {
		note(l.keepIfOrphaned(filepath.Join(l.dir, name)))
	}
	names = named(recordSuffix)
	for _, name := range names[min(len(names), Kept):] {
		note(os.Remove(filepath.Join(l.dir, name)))
	}
	return names[:min(len(names), Kept)], err
}

// List returns the incidents, the newest first. With an error, it returns those that it could read.
func (l Log) List() (list []Incident, err error) {
	if l.dir == "" {
		return nil, nil
	}
	names, err := l.settle()
	for _, name := range names {
		if i, unread := l.read(name); unread == nil {
			list = append(list, i)
		} else if !errors.Is(unread, fs.ErrNotExist) {
			err = errors.Join(err, fmt.Errorf("%s: %w", filepath.Join(l.dir, name), unread))
		}
	}
	return list, err
}

func (l Log) read(name string) (i Incident, _ error) {
	f, err := os.Open(filepath.Join(l.dir, name))
	if err != nil {
		return i, err
	}
	defer f.Close()
	data, err := io.ReadAll(io.LimitReader(f, maxRecordBytes))
	head, output, _ := bytes.Cut(data, []byte("\n"))
	stamp, _, _ := strings.Cut(name, "-")
	at, unnamed := time.Parse(timeLayout, stamp)
	if errors.Join(err, unnamed, json.Unmarshal(head, &i)) != nil || !slices.Contains([]Kind{Daemon, Server, Worker}, i.Kind) {
		return i, errors.New("it is not the record of an incident")
	}
	i.Time, i.Output = at, string(output)
	return i, nil
}
