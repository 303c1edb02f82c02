package sensitive

import (
	"context"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/lode-agent/lode/repo/gitignore"
	"github.com/lode-agent/lode/repo/internal/git"
	"github.com/lode-agent/lode/repo/internal/records"
)

// A Finder looks through one directory for one session. It is safe for concurrent use.
//
// A file is a secret if it is named like one and git ignores it, or did not track it when the session
// first looked. It then stays one, since the session can change what git ignores.
type Finder struct {
	root     string
	allowed  *gitignore.Rules
	settings []string
	log      records.File // of secrets, after an empty name for the first look

	mu      sync.Mutex
	walker  walker
	walked  bool // in this process
	secrets map[string]bool
	tracked map[string]bool
}

// Found is what a directory has at one moment, by sorted slash paths from its root, with no link in them.
type Found struct {
	// ReadOnly are git's directories and lode's settings.
	ReadOnly []string
	// Trees are the directories that have a .git.
	Trees []string
	// Secrets are regular files.
	Secrets []string
	// Closed are directories that could not be searched.
	Closed []string
}

// NewFinder returns a finder for the real path root, which remembers secrets in the file log. Allowed are patterns
// for files that do not count as secrets. Settings are absolute paths of further directories of settings.
func NewFinder(root, log string, allowed, settings []string) *Finder {
	f := &Finder{
		root: root, allowed: (*gitignore.Rules)(nil).With("", strings.Join(allowed, "\n")), settings: settings,
		log: records.File(log), walker: walker{root: root}, secrets: map[string]bool{}, tracked: map[string]bool{},
	}
	for _, name := range f.log.Read() {
		if name == "" || !f.allows(name) { // the user may have allowed it since
			f.secrets[name] = true
		}
	}
	return f
}

// Find looks at the directory as it is now.
func (f *Finder) Find(ctx context.Context) (found Found, err error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	var own, named []string
	err = f.walker.walk(ctx, func(dir string, l listing) {
		for _, name := range l.own {
			if own = append(own, filepath.Join(f.root, name)); path.Base(name) == GitName {
				found.Trees = append(found.Trees, dir)
			}
		}
		if named = append(named, l.named...); l.closed {
			found.Closed = append(found.Closed, dir)
		}
	})
	if err == nil {
		err = f.classify(ctx, named)
	}
	if err != nil {
		return found, err
	}
	f.walked = true
	slices.Sort(found.Trees)
	for _, name := range slices.Sorted(maps.Keys(f.secrets)) {
		if resolved, ok := f.Resolve(filepath.Join(f.root, name)); ok && resolved == name && f.isFile(name) {
			found.Secrets = append(found.Secrets, name)
		}
	}
	found.ReadOnly = f.readOnly(slices.Concat(own, f.settings))
	return found, nil
}

// IsSecret reports whether the file with this path, which has no link in it, is a secret.
func (f *Finder) IsSecret(ctx context.Context, name string) (bool, error) {
	f.mu.Lock()
	walked := f.walked
	f.mu.Unlock()
	if !walked {
		if _, err := f.Find(ctx); err != nil {
			return false, err
		}
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	if IsSecret(name) && !slices.ContainsFunc(strings.Split(name, "/"), func(dir string) bool { return isInstalled(dir) || dir == GitName }) {
		if err := f.classify(ctx, []string{name}); err != nil {
			return false, err
		}
	}
	return f.secrets[name] && f.isFile(name), nil
}

// HasFound reports whether a path has been found to be that of a secret.
func (f *Finder) HasFound(name string) bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.secrets[name]
}

// Resolve returns where an absolute path leads, from the root, if that exists and lies inside.
func (f *Finder) Resolve(abs string) (name string, ok bool) {
	resolved, err := filepath.EvalSymlinks(abs)
	if err == nil {
		name, err = filepath.Rel(f.root, resolved)
	}
	return name, err == nil && filepath.IsLocal(name)
}

func (f *Finder) isFile(name string) bool {
	info, err := os.Lstat(filepath.Join(f.root, name))
	return err == nil && info.Mode().IsRegular()
}

// classify notes which of the files that are named like secrets are secrets. A link stands for its target.
func (f *Finder) classify(ctx context.Context, named []string) error {
	// Whether it is the file's own name that marks it, by repository and file.
	unknown := map[string]map[string]bool{}
	for _, name := range named {
		if f.secrets[name] || f.tracked[name] || f.allows(name) {
			continue
		}
		if resolved, ok := f.Resolve(filepath.Join(f.root, name)); ok && f.isFile(resolved) && !f.secrets[resolved] && !f.tracked[resolved] && !f.allows(resolved) {
			top := f.repositoryOf(resolved)
			if unknown[top] == nil {
				unknown[top] = map[string]bool{}
			}
			unknown[top][resolved] = unknown[top][resolved] || hasSecretName(name)
		}
	}
	var fresh []string
	first := !f.secrets[""]
	for top, files := range unknown {
		tags, err := f.listed(ctx, top, slices.Collect(maps.Keys(files)))
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		for name, byOwnName := range files {
			switch tag, listed := tags[name]; {
			case err != nil && !byOwnName: // with no repository, a directory named secrets may be code
			case !listed, tag == untracked && first && byOwnName:
				fresh = append(fresh, name)
			case tag != untracked:
				f.tracked[name] = true
			}
		}
	}
	if first {
		fresh = append(fresh, "")
	}
	for _, name := range fresh {
		f.secrets[name] = true
	}
	f.log.Append(fresh...)
	return nil
}

func (f *Finder) allows(name string) bool {
	for at := name; at != "."; at = path.Dir(at) {
		if f.allowed.Ignore(at, at != name) {
			return true
		}
	}
	return false
}

// repositoryOf returns the nearest directory above name that has a repository, or else the root.
func (f *Finder) repositoryOf(name string) string {
	dir := path.Dir(name)
	for ; dir != "."; dir = path.Dir(dir) {
		if _, err := os.Lstat(filepath.Join(f.root, dir, GitName)); !errors.Is(err, fs.ErrNotExist) {
			break
		}
	}
	return dir
}

// untracked is the tag that git ls-files gives such a file.
const untracked = "?"

// listed returns git's tag for each of the files that it does not ignore. Listing runs no program that a repository names.
func (f *Finder) listed(ctx context.Context, top string, names []string) (map[string]string, error) {
	tags := map[string]string{}
	for some := range slices.Chunk(names, 200) {
		args := []string{"ls-files", "-z", "-t", "--cached", "--others", "--exclude-standard", "--"}
		for _, name := range some {
			args = append(args, ":(literal)"+strings.TrimPrefix(name, top+"/"))
		}
		out, err := git.Command{
			Dir: filepath.Join(f.root, top), Config: []string{"core.fsmonitor=false"}, Args: args, Env: git.Env(os.Environ()), Timeout: time.Minute,
		}.Output(ctx)
		if err != nil {
			return nil, err
		}
		for record := range strings.SplitSeq(out, "\x00") {
			if tag, name, ok := strings.Cut(record, " "); ok {
				tags[path.Join(top, name)] = tag
			}
		}
	}
	return tags, nil
}
