package gocache

import (
	"bytes"
	"cmp"
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"github.com/lode-agent/lode/lode/internal/tree"
	"github.com/lode-agent/lode/policy/sandbox"
)

// Where the go command keeps things, below a sandbox's HOME.
const (
	buildCache  = ".cache/go-build"
	moduleCache = "go/pkg/mod"
	downloads   = moduleCache + "/cache/download"
)

const (
	// staleAfter is when an entry is made again. That takes in new imports and what
	// could not be fetched, and renews the times of files, by which Go trims a cache.
	staleAfter = 24 * time.Hour
	maxAge     = 5 * 24 * time.Hour // as in Go's own cache
	maxEntries = 32
	maxBytes   = 8 << 30
	stepLimit  = 30 * time.Minute
)

// A store is the shared directory.
type store struct{ dir string }

func (s store) home() string    { return filepath.Join(s.dir, "home") }
func (s store) entries() string { return filepath.Join(s.dir, "entries") }
func (s store) work() string    { return filepath.Join(s.dir, "work") }
func (s store) shown() []string { return []string{s.entries(), filepath.Join(s.home(), moduleCache)} }

// use marks the store as used. It makes what commands are shown, so that one which
// starts now can follow links that are made later.
func (s store) use() error {
	for _, dir := range s.shown() {
		if err := os.MkdirAll(dir, 0o700); err != nil {
			return err
		}
	}
	return os.Chtimes(s.dir, time.Time{}, time.Now())
}

// An entry is a directory named KEY-TIME, with a manifest and a hard link to each
// output. The zero value is none.
type entry struct {
	dir, key string
	made     time.Time
}

const manifestFile = "manifest.v1"

// A manifest says what a step left in its HOME.
type manifest struct {
	Home    string
	Actions []action
	Modules []string // below downloads, with no extension
}

// outputName is short enough for a link to it to fit in its inode, and take no block.
func outputName(output id) string { return fmt.Sprintf("%.20x", output) }

// cacheFile returns where a build cache has the record of an action ("a") or an output ("d").
func cacheFile(of id, kind string) string { return fmt.Sprintf("%02x/%x-%s", of[0], of, kind) }

func (e entry) isStale() bool { return time.Since(e.made) > staleAfter }

func (e entry) manifest() (m manifest, err error) {
	data, err := os.ReadFile(filepath.Join(e.dir, manifestFile))
	if err != nil {
		return m, err
	}
	return m, gob.NewDecoder(bytes.NewReader(data)).Decode(&m)
}

// list returns the entries, newest first.
func (s store) list() (entries []entry) {
	names, _ := os.ReadDir(s.entries()) // the store may have been removed
	for _, name := range names {
		key, stamp, _ := strings.Cut(name.Name(), "-")
		made, _ := strconv.ParseInt(stamp, 10, 64) // anything else is old, and will be removed
		entries = append(entries, entry{filepath.Join(s.entries(), name.Name()), key, time.Unix(made, 0)})
	}
	slices.SortFunc(entries, func(a, b entry) int { return b.made.Compare(a.made) })
	return entries
}

func (s store) latest(key string) entry {
	for _, e := range s.list() {
		if e.key == key {
			return e
		}
	}
	return entry{}
}

// fill makes an entry for p, unless another session or process does so first.
func (s store) fill(ctx context.Context, runner *sandbox.Runner, p *project) error {
	ctx, cancel := context.WithTimeout(ctx, stepLimit)
	defer cancel()
	lock := flock.New(filepath.Join(s.dir, "lock"))
	if _, err := lock.TryLockContext(ctx, 100*time.Millisecond); err != nil {
		return err
	}
	defer lock.Close()
	if !s.latest(p.key).isStale() {
		return nil
	}

	defer tree.Remove(s.work()) //nolint:errcheck // the next step reports it
	modules, staged := filepath.Join(s.work(), "modules"), filepath.Join(s.work(), "entry")
	err := cmp.Or(tree.Remove(s.work()), tree.Remove(filepath.Join(s.home(), "tmp")),
		os.MkdirAll(modules, 0o700), os.Mkdir(staged, 0o700), s.trim(), s.use())
	if err != nil {
		return err
	}
	m, err := compile(ctx, runner, p, modules, s.home())
	if err != nil {
		return err
	}
	if err := s.stage(m, staged); err != nil {
		return err
	}
	return os.Rename(staged, filepath.Join(s.entries(), fmt.Sprintf("%s-%d", p.key, time.Now().Unix())))
}

// stage puts in dir the outputs of m's actions, and m.
func (s store) stage(m manifest, dir string) error {
	cache := filepath.Join(s.home(), buildCache)
	for i := range m.Actions {
		a := &m.Actions[i]
		output, size, ok := readRecord(filepath.Join(cache, cacheFile(a.ID, "a")))
		if !ok {
			continue
		}
		err := os.Link(filepath.Join(cache, cacheFile(output, "d")), filepath.Join(dir, outputName(output)))
		if err == nil || errors.Is(err, fs.ErrExist) {
			a.Output, a.Size = output, size
		} else if !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	var data bytes.Buffer
	if err := gob.NewEncoder(&data).Encode(m); err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(dir, manifestFile), data.Bytes(), 0o600)
}

// readRecord reads what formatRecord writes.
func readRecord(file string) (output id, size int64, ok bool) {
	data, _ := os.ReadFile(file) // many hashes name nothing in the cache
	fields := strings.Fields(string(data))
	if len(fields) != 5 || fields[0] != "v1" {
		return id{}, 0, false
	}
	output, ok = parseID(fields[2])
	size, err := strconv.ParseInt(fields[3], 10, 64)
	return output, size, ok && err == nil
}

// formatRecord returns what the go command keeps for an action.
func formatRecord(action, output id, size int64) []byte {
	return fmt.Appendf(nil, "v1 %x %x %20d %20d\n", action, output, size, time.Now().UnixNano())
}

// trim removes old entries. Go never removes a module, so when home has grown too
// large the store starts again. All goes by way of work, so that nothing is left half removed.
func (s store) trim() error {
	full := exceeds(s.home(), maxBytes)
	var old []string
	for i, e := range s.list() {
		if full || i >= maxEntries || time.Since(e.made) > maxAge {
			old = append(old, e.dir)
		}
	}
	if full {
		old = append(old, s.home())
	}
	for _, dir := range old {
		gone := filepath.Join(s.work(), "old")
		if err := cmp.Or(os.Rename(dir, gone), tree.Remove(gone)); err != nil {
			return err
		}
	}
	return nil
}

func exceeds(dir string, room int64) bool {
	_ = filepath.WalkDir(dir, func(_ string, e fs.DirEntry, err error) error {
		if err != nil {
			return nil
		}
		if info, err := e.Info(); err == nil {
			room -= info.Size()
		}
		return nil
	})
	return room < 0
}
