package undo

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/lode-agent/lode/repo/gitignore"
	"github.com/lode-agent/lode/repo/internal/checkpoint"
)

// What is kept. The manual states these.
const (
	maxFile           = 64 << 20
	maxIgnoredFile    = 8 << 20
	maxIgnoredEntries = 2000 // in one ignored directory, and below it
	maxEntries        = 500_000
)

const (
	smallFile = 64 << 10
	maxPath   = 4096

	gitName      = ".git"
	ignoreName   = ".gitignore"
	settingsName = ".lode" // the sandbox makes it for a moment, as a mount point
)

var (
	// dependencyDirs are left out unless git tracks a file in them.
	dependencyDirs = setOf(".lake", "node_modules", "__pycache__", ".venv", ".tox", ".mypy_cache", ".pytest_cache", ".ruff_cache", ".gradle", ".terraform")
	// outputDirs are left out if they are also ignored.
	outputDirs = setOf("target", "build", "_build", "dist", "dist-newstyle", "out", "obj", "venv", ".next", ".nuxt", ".cache", ".zig-cache", ".stack-work")

	errTooMany = fmt.Errorf("the directory has over %d files that are not ignored", maxEntries)
)

func setOf(names ...string) map[string]bool {
	set := map[string]bool{}
	for _, name := range names {
		set[name] = true
	}
	return set
}

// A Survey is what git would say of the directory.
type Survey struct {
	NoRepository bool
	// Ignore has the rules from outside the directory, which is at Prefix in the
	// repository. Prefix is empty or ends in a slash.
	Ignore *gitignore.Rules
	Prefix string
	// Tracked has the tracked files and their directories. [Config.Fetch] has any blob that it names.
	Tracked map[string]checkpoint.Tracked
}

// A scanner compares the directory with the index. It reads only the files whose status differs.
type scanner struct {
	*Survey
	cfg     *Config
	objects *checkpoint.Objects
	index   map[string]file
	started int64             // by the file system's clock
	room    [2]int64          // for files that are not ignored, and for those that are
	reserve int64             // further room, for small files only
	omitted map[identity]bool // what the index has no copy of

	seen    map[string]bool
	updates map[string]file // to the index; a zero file has gone
	changes []change
	added   int64 // bytes of objects
}

// An identity follows a file or directory that is moved.
type identity struct {
	inode    uint32
	modified int64
}

func (f file) identity() identity { return identity{f.Status.Inode, f.Status.Modified} }

// A scope is a directory, and what holds in it.
type scope struct {
	dir
	path    string // empty for the root, and otherwise ends in a slash
	rules   *gitignore.Rules
	ignored bool
	opened  bool // it was not looked into before, so what it holds need not be new
}

func (h *History) scan(ctx context.Context) (s *scanner, err error) {
	if h.crowded {
		return nil, errTooMany
	} else if h.survey == nil {
		if h.survey, err = h.cfg.Survey(ctx); err != nil {
			return nil, err
		}
	}
	budget := h.cfg.Budget()
	s = &scanner{
		Survey: h.survey, cfg: &h.cfg, objects: h.objects, index: h.Index, room: [2]int64{budget, budget / 8}, reserve: budget / 4,
		omitted: map[identity]bool{}, seen: make(map[string]bool, len(h.Index)), updates: map[string]file{},
	}
	for _, f := range s.index {
		if *s.roomFor(f) -= f.cost(); f.Version.Omit != kept {
			s.omitted[f.identity()] = true
		}
	}
	if s.started, err = checkpoint.FileClock(h.path(objectsName)); err != nil {
		return nil, err
	}
	root, err := openRoot(h.cfg.Root)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	if err := s.scanDir(ctx, scope{dir: root, rules: s.Ignore, opened: !h.Scanned}); err != nil {
		h.crowded = errors.Is(err, errTooMany)
		return nil, err
	}
	s.noteRemovals()
	return s, nil
}

func (s *scanner) roomFor(f file) *int64 {
	if f.Ignored {
		return &s.room[1]
	}
	return &s.room[0]
}

func (f file) cost() int64 {
	if f.Borrowed || !f.Version.hasBlob() {
		return 0
	}
	return f.Status.Size
}

func (s *scanner) scanDir(ctx context.Context, in scope) error {
	names, err := in.Readdirnames(-1)
	if err != nil && !isAbsent(err) {
		return err
	}
	if !in.ignored && slices.Contains(names, ignoreName) {
		text, _ := in.read(ignoreName, unix.S_IFREG) // git too passes over a link, or what it cannot open
		in.rules = in.rules.With(s.Prefix+in.path, string(text))
	}
	for _, name := range names {
		switch {
		case ctx.Err() != nil:
			return context.Cause(ctx)
		case len(s.seen) > maxEntries:
			return errTooMany
		case name == checkpoint.Incoming, in.path+name == gitName, len(in.path)+len(name) >= maxPath:
			continue
		}
		if err := s.scanEntry(ctx, in, name); err != nil {
			return err
		}
	}
	return nil
}

func (s *scanner) scanEntry(ctx context.Context, in scope, name string) error {
	st, err := in.lstat(name)
	if isAbsent(err) {
		return nil
	} else if err != nil {
		return &fs.PathError{Op: "lstat", Path: in.path + name, Err: err}
	}
	f := file{Version: version{Mode: modeOf(&st)}, Status: checkpoint.StatusOf(&st)}
	f.Ignored = in.ignored || in.rules.Ignore(s.Prefix+in.path+name, f.Version.isDir())
	old := s.index[in.path+name]
	if old.Version.Omit == moved || !old.Version.exists() && s.omitted[f.identity()] {
		f.Version.Omit = moved // to take it for new would be to delete the only copy
	}
	switch f.Version.kind() {
	case unix.S_IFDIR:
		return s.enter(ctx, in, name, old, f)
	case unix.S_IFREG, unix.S_IFLNK:
		s.note(in, name, old, s.scanFile(in, name, old, f))
	}
	return nil
}

func (s *scanner) enter(ctx context.Context, in scope, name string, old, f file) error {
	if f.Version.Omit == kept {
		f.Version.Omit = s.dirOmission(in, name, f.Ignored)
	}
	if f.Version.Omit == kept {
		sub, err := in.openDir(name)
		if err == nil {
			defer sub.Close()
			_, err = sub.lstat(".") // which takes the right to search it
		}
		switch {
		case err == nil:
			s.note(in, name, old, file{Version: f.Version, Ignored: f.Ignored})
			return s.scanDir(ctx, scope{sub, in.path + name + "/", in.rules, f.Ignored, in.opened || old.Version.isClosed()})
		case isAbsent(err):
			return nil
		}
		f.Version.Omit = unreadable
	}
	f.Version.Mode = unix.S_IFDIR
	s.note(in, name, old, f)
	return nil
}

func (s *scanner) dirOmission(in scope, name string, ignored bool) omission {
	switch _, tracked := s.Tracked[in.path+name]; {
	case strings.EqualFold(name, gitName):
		return repository
	case tracked:
	case dependencyDirs[name], outputDirs[name] && ignored:
		return buildOutput
	case ignored && (!in.ignored || s.isTracked(in.path)) && in.count(name, maxIgnoredEntries) > maxIgnoredEntries:
		return tooMany
	}
	return kept
}

func (s *scanner) isTracked(dir string) bool {
	_, tracked := s.Tracked[strings.TrimSuffix(dir, "/")]
	return tracked
}

// scanFile completes f, and sees that its content is kept if it can be.
func (s *scanner) scanFile(in scope, name string, old, f file) file {
	tracked, isTracked := s.Tracked[in.path+name]
	f.Ignored = f.Ignored && !isTracked
	f.Recent = f.Status.Changed >= s.started
	unchanged := old.Status == f.Status && old.Version.Mode == f.Version.Mode
	switch {
	case f.Version.Omit != kept:
	case !isTracked && s.isSecret(in, name, old, f):
		f.Version.Omit = secret
	case unchanged && old.Version.Omit != kept:
		f.Version.Omit = old.Version.Omit
	case unchanged && !old.Recent && (old.Borrowed || s.objects.Size(old.Version.ID) > 0):
		f.Version.ID, f.Borrowed = old.Version.ID, old.Borrowed
	case tracked.Status == f.Status:
		f.Version.ID, f.Borrowed = tracked.Blob, true
	case f.Status.Size > maxFile:
		f.Version.Omit = tooLarge
	case f.Status.Size > maxIgnoredFile && f.Ignored:
		f.Version.Omit = tooLargeIgnored
	default:
		*s.roomFor(old) += old.cost()
		f = s.keep(in, name, f, tracked.Blob)
	}
	if f.Version.Omit != kept {
		f.Version.ID = checkpoint.BlobID(fmt.Append(nil, f.Status))
	}
	return f
}

// isSecret goes by the name, of a file that git ignores or that was there before the
// session. It then stays one, since the session can change what git ignores.
func (s *scanner) isSecret(in scope, name string, old, f file) bool {
	return old.Version.Omit == secret || (f.Ignored || in.opened || s.NoRepository) && s.cfg.IsSecret != nil && s.cfg.IsSecret(in.path+name)
}

// keep reads f, and stores it unless it is the blob that can be borrowed.
func (s *scanner) keep(in scope, name string, f file, borrowable checkpoint.ID) file {
	content, err := in.read(name, f.Version.kind())
	if err != nil {
		f.Version.Omit = unreadable
		return f
	}
	f.Version.ID = checkpoint.BlobID(content)
	if f.Borrowed = f.Version.ID == borrowable; !f.Borrowed && s.objects.Size(f.Version.ID) == 0 {
		if err := s.store(content, *s.roomFor(f)); err != nil {
			f.Version.Omit = noRoom
		}
	}
	*s.roomFor(f) -= f.cost()
	return f
}

func (s *scanner) store(content []byte, room int64) error {
	const step = 1 << 20
	size := int64(len(content))
	if size <= smallFile { // large files that came first must not crowd out the sources
		room += s.reserve
	}
	if size > room {
		return errors.New("over the budget")
	} else if (s.added+size)/step > s.added/step {
		if err := s.cfg.CheckRoom(max(size, step)); err != nil {
			return err
		}
	}
	id, err := s.objects.PutBlob(content)
	s.added += s.objects.Size(id)
	return err
}

// note takes in what a name holds now.
func (s *scanner) note(in scope, name string, old, f file) {
	at, before, after := in.path+name, old.Version, f.Version
	s.seen[at] = true
	if f != old {
		s.updates[at] = f
	}
	switch {
	case before == after, in.opened, name == settingsName && after.isDir():
	case before.Omit == buildOutput && after.isDir():
	case after.Omit == buildOutput && (before.isDir() || !before.exists()):
	default:
		s.changes = append(s.changes, change{at, before, after, f.Ignored})
	}
}

// noteRemovals takes in what the index has and the directory has not.
func (s *scanner) noteRemovals() {
	for at, old := range s.index {
		if s.seen[at] {
			continue
		}
		s.updates[at] = file{}
		if !s.isOutOfSight(at) && (path.Base(at) != settingsName || !old.Version.isDir()) {
			s.changes = append(s.changes, change{Path: at, Before: old.Version, Ignored: old.Ignored})
		}
	}
}

// isOutOfSight reports whether a directory above at has just been closed.
func (s *scanner) isOutOfSight(at string) bool {
	for at = path.Dir(at); at != "."; at = path.Dir(at) {
		if s.updates[at].Version.isClosed() {
			return true
		}
	}
	return false
}
