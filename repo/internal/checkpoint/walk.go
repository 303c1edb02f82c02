package checkpoint

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/semaphore"
	"golang.org/x/sys/unix"

	"github.com/lode-agent/lode/repo/gitignore"
)

const (
	ignoreFile     = ".gitignore"
	attributesFile = ".gitattributes"
	// Incoming is where the host writes a file before it takes its name. It is never listed.
	Incoming = ".lode-incoming"

	maxRules = 8 << 20 // bytes in one of those files
	maxPath  = 4096    // git cannot open a longer one
)

// A scanner is one look at the working tree. It opens each name from its
// directory and follows no link, so it cannot be led out of the tree.
type scanner struct {
	cfg     *Config
	store   *store
	root    *os.Root
	started int64 // by the file system's clock
	busy    bool  // a command may be writing
	helpers *semaphore.Weighted

	limit   int64
	changed atomic.Int64 // compressed bytes
	written atomic.Int64 // those of them that are new
	work    atomic.Int64 // what was read, in small files

	mu          sync.Mutex
	unconverted []string            // the files to ask git about
	converted   map[string]objectID // its answers
	unreadable  string              // a directory that could not be read
}

func (t *Tracker) newScanner(limit int64) (s *scanner, err error) {
	s = &scanner{cfg: &t.cfg, store: &t.store, limit: limit, helpers: semaphore.NewWeighted(int64(runtime.GOMAXPROCS(0)))}
	if s.started, err = fileClock(t.path(lockName)); err != nil {
		return nil, err
	}
	s.busy = t.isBusy() // after the clock was read: what starts later leaves a later time
	s.root, err = os.OpenRoot(t.cfg.Root)
	return s, err
}

func (s *scanner) close() { s.root.Close() }

// A selection has the names to look at in a directory, and below each. Nil selects everything.
type selection map[string]selection

func selecting(paths []string) selection {
	top := selection{}
	for _, path := range paths {
		at := top
		for name := range strings.SplitSeq(path, "/") {
			if at[name] == nil {
				at[name] = selection{}
			}
			at = at[name]
		}
	}
	return top
}

func (only selection) isAmong(names []string) bool {
	found := 0
	for _, name := range names {
		if _, ok := only[name]; ok {
			found++
		}
	}
	return found == len(only)
}

// A scope is a directory, and the rules that hold in it.
type scope struct {
	path        string // empty for the root, and otherwise ends in a slash
	fd          int
	ignore      *gitignore.Rules
	trackedOnly bool
	attributes  fingerprint // of the rules that may make git change a file's bytes
}

func (in scope) withAttributes(text string) scope {
	if slices.ContainsFunc([]string{"text", "eol", "crlf", "ident"}, func(name string) bool { return strings.Contains(text, name) }) ||
		text != "" && in.attributes != (fingerprint{}) { // it may use a macro
		in.attributes = in.attributes.with(in.path + "\x00" + text)
	}
	return in
}

func (s *scanner) walk(ctx context.Context, root *entry, top scope, only selection) error {
	dir, err := s.root.Open(".")
	if err != nil {
		return err
	}
	defer dir.Close()
	if err := s.scanDir(ctx, root, dir, top, only); err != nil || root.now.exists() {
		return err
	}
	return s.storeTree(root, nil) // only the root is there when it is empty
}

// scanDir brings the directory e up to date. Outer has its path, and the rules from above.
func (s *scanner) scanDir(ctx context.Context, e *entry, dir *os.File, outer scope, only selection) (err error) {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	in := outer
	in.fd = int(dir.Fd())
	names, err := dir.Readdirnames(-1)
	if errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("%s: %w", in.path, ErrUnstable)
	} else if err != nil {
		return err
	}
	if in, err = in.withRules(names); err != nil {
		return err
	}
	if !in.trackedOnly && slices.Contains(names, ".git") && s.isNestedClone(in.path) {
		if !s.hasTracked(e, in) { // with a tracked file, it is an ordinary directory
			return s.remove(e)
		}
		only = nil // that file may just have come back
	}
	if !only.isAmong(names) { // the file system may spell one otherwise
		only = nil
	}
	if in.trackedOnly {
		names = nil
	}
	e.keepListed(names)
	if err := s.scanChildren(ctx, e, in, only); err != nil {
		return err
	}
	return s.finishDir(e)
}

// withRules adds the directory's own rules, if they are among its names.
func (in scope) withRules(names []string) (scope, error) {
	if !in.trackedOnly && slices.Contains(names, ignoreFile) {
		text, err := in.readRules(ignoreFile)
		if err != nil {
			return in, err
		}
		in.ignore = in.ignore.With(in.path, text)
	}
	if slices.Contains(names, attributesFile) {
		text, err := in.readRules(attributesFile)
		return in.withAttributes(text), err
	}
	return in, nil
}

func (in scope) readRules(name string) (string, error) {
	f, _, err := in.openFile(name)
	if err != nil {
		return "", nil //nolint:nilerr // git too passes over a link, or what it cannot open
	}
	defer f.Close()
	text, err := io.ReadAll(io.LimitReader(f, maxRules+1))
	if len(text) > maxRules {
		return "", fmt.Errorf("%s%s has over %d MiB: shorten it", in.path, name, maxRules>>20)
	}
	return string(text), err
}

// keepListed makes e's untracked children be those among names.
func (e *entry) keepListed(names []string) {
	e.dropAbsent() // those that a failed scan or a new base left unread are added again
	listed := make([]bool, len(e.children))
	var added []entry
	for _, name := range names {
		if i, ok := e.find(name); ok {
			listed[i] = true
		} else if c := (entry{name: name}); !c.isFixed() {
			added = append(added, c)
		}
	}
	for i, ok := range listed {
		if c := &e.children[i]; !ok && !c.base.exists() {
			c.now = version{}
		}
	}
	e.dropAbsent()
	if len(added) > 0 {
		e.children = append(e.children, added...)
		slices.SortFunc(e.children, byName)
	}
}

func (s *scanner) scanChildren(ctx context.Context, e *entry, in scope, only selection) (err error) {
	var helping sync.WaitGroup
	var failed atomic.Pointer[error]
	for i := 0; i < len(e.children) && err == nil && failed.Load() == nil; i++ {
		c := &e.children[i]
		below, selected := only[c.name]
		switch {
		case only != nil && !selected:
		case c.isFixed():
			c.now = c.base
		case only == nil && c.now.mode == modeDir && s.helpers.TryAcquire(1):
			helping.Go(func() {
				defer s.helpers.Release(1)
				if err := s.scanEntry(ctx, c, in, nil); err != nil {
					failed.Store(&err)
				}
			})
		default:
			err = s.scanEntry(ctx, c, in, below)
		}
	}
	helping.Wait()
	if failure := failed.Load(); failure != nil {
		return *failure
	}
	return err
}

func (s *scanner) scanEntry(ctx context.Context, e *entry, in scope, only selection) error {
	var st unix.Stat_t
	err := in.lstat(e.name, &st)
	switch kind := st.Mode & unix.S_IFMT; {
	case errors.Is(err, fs.ErrPermission):
		s.passOver(e, in.path)
		return nil
	case err != nil && !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, unix.ENAMETOOLONG):
		return &fs.PathError{Op: "lstat", Path: in.path + e.name, Err: err}
	case err == nil && kind == unix.S_IFDIR:
		return s.enter(ctx, e, in, only)
	case err == nil && (kind == unix.S_IFREG || kind == unix.S_IFLNK) && (e.base.isBlob() || in.lists(e.name, modeOf(&st))):
		return s.scanFile(ctx, e, in, &st)
	}
	return s.remove(e)
}

// refusedName matches the names that Windows would take for .git, which git never adds.
var refusedName = regexp.MustCompile(`(?i)(^|\\)(\.git|git~1)[ .]*($|[\\:])`)

// lists reports whether git would add an untracked file, or look for some in a directory.
func (in scope) lists(name string, m mode) bool {
	switch {
	case in.trackedOnly, name == Incoming, len(in.path)+len(name) >= maxPath:
		return false
	case m == modeSymlink && strings.EqualFold(name, ".gitmodules"):
		return false
	}
	return !in.ignore.Ignore(in.path+name, m == modeDir) && !refusedName.MatchString(name)
}

// enter scans a subdirectory.
func (s *scanner) enter(ctx context.Context, e *entry, outer scope, only selection) error {
	in := outer
	in.path, in.trackedOnly = outer.path+e.name+"/", !outer.lists(e.name, modeDir)
	if e.base.isBlob() && s.hasCommit(in.path) { // to git the file has become a submodule
		e.reset()
		return nil
	} else if in.trackedOnly && e.base.mode != modeDir {
		return s.remove(e)
	}
	dir, err := outer.open(e.name, unix.O_DIRECTORY)
	if errors.Is(err, fs.ErrPermission) {
		s.passOver(e, in.path)
		return nil
	} else if err != nil {
		return err
	}
	defer dir.Close()
	if e.now.mode != modeDir { // so what is known of its children is not current
		only = nil
	}
	e.now.mode, e.reading = modeDir, reading{}
	return s.scanDir(ctx, e, dir, in, only)
}

// passOver takes e for unchanged, as git does, since the directory dir cannot be read.
func (s *scanner) passOver(e *entry, dir string) {
	e.reset()
	s.mu.Lock()
	defer s.mu.Unlock()
	s.unreadable = dir
}

// remove notes that the working tree has nothing of e. What is fixed below it stays.
func (s *scanner) remove(e *entry) error {
	e.reading = reading{}
	for i := range e.children {
		if c := &e.children[i]; c.isFixed() {
			c.now = c.base
		} else if err := s.remove(c); err != nil {
			return err
		}
	}
	return s.finishDir(e)
}

// finishDir makes e the directory of its children, or nothing if it has none.
func (s *scanner) finishDir(e *entry) error {
	e.dropAbsent()
	same, empty := e.base.mode == modeDir, true
	for i := range e.children {
		c := &e.children[i]
		same, empty = same && c.now == c.base, empty && !c.now.exists()
	}
	switch {
	case same:
		e.now = e.base
	case empty:
		e.now = version{}
	default:
		return s.storeTree(e, e.encodeTree())
	}
	return nil
}

func (s *scanner) storeTree(e *entry, tree []byte) (err error) {
	h := newHash("tree", int64(len(tree)))
	h.Write(tree)
	e.now = version{modeDir, objectID(h.Sum(nil))}
	if _, ok := s.store.size(e.now.id); !ok {
		_, _, err = s.store.add("tree", int64(len(tree)), bytes.NewReader(tree), s.checkRoom)
	}
	return err
}
