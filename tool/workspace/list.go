package workspace

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

const (
	searchTimeout = 60 * time.Second

	errUnlisted = problem("is in .git or .lake, of which ls, grep and glob cover only the sources in .lake/packages; use read or bash")
)

var errSearchTimeout = fmt.Errorf("timed out after %.0f s; give a narrower path", searchTimeout.Seconds())

// search runs use within the time limit of ls, grep and glob.
func search(ctx context.Context, use func(context.Context) (string, error)) (string, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, searchTimeout, errSearchTimeout)
	defer cancel()
	result, err := use(ctx)
	if err != nil && ctx.Err() != nil {
		return "", context.Cause(ctx)
	}
	return result, err
}

// files returns the files at or below p that git does not ignore, as sorted
// paths from the root. It stops once it has more than limit.
func (p place) files(ctx context.Context, limit int) ([]string, error) {
	if _, below, ok := strings.Cut("/"+p.real+"/", "/.lake/packages/"); ok && !reserved(below) {
		return p.dependencyFiles(ctx, limit)
	}
	if reserved(p.name) || reserved(p.real) {
		return nil, errUnlisted
	}
	info, err := p.root.Lstat(p.real)
	if err != nil {
		return nil, err
	}
	if !info.IsDir() {
		return []string{p.real}, nil
	}
	if p.ws.Box.Err() != nil {
		return p.unignoredFiles(ctx, limit)
	}
	g, err := p.findGit(ctx)
	if err != nil {
		return nil, err
	}
	defer g.close()

	ctx, stop := context.WithCancel(ctx)
	defer stop()
	var names []string
	collect := &records{each: func(entry string) {
		if len(names) > limit {
			stop()
		} else if name, ok := p.listable(entry); ok {
			names = append(names, name)
		}
	}}
	// The path is git's working directory, so it is never taken for a pattern.
	err = g.run(ctx, filepath.Join(p.ws.Root, p.real), collect,
		"ls-files", "-z", "--cached", "--others", "--deduplicate", "--exclude-standard", "--exclude=.lake")
	if err != nil && len(names) <= limit {
		return nil, err
	}
	if len(names) == 0 && p.real != "." && g.run(ctx, filepath.Join(p.ws.Root, p.real), io.Discard, "check-ignore", "-q", ".") == nil {
		return p.dependencyFiles(ctx, limit) // such as node_modules, asked for by name
	}
	slices.Sort(names)
	return names, nil
}

// dependencyFiles is files for the sources of dependencies, all of which the
// project's git ignores.
func (p place) dependencyFiles(ctx context.Context, limit int) (names []string, err error) {
	err = fs.WalkDir(p.root.FS(), p.real, func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil || ctx.Err() != nil:
			return cmp.Or(err, ctx.Err())
		case len(names) > limit:
			return fs.SkipAll
		case reserved(entry.Name()) && entry.IsDir():
			return fs.SkipDir
		case !entry.IsDir():
			names = append(names, name)
		}
		return nil
	})
	slices.Sort(names)
	return names, err
}

// listable turns an entry of git's listing into a path from the root, unless
// it is reserved or has been deleted.
func (p place) listable(entry string) (string, bool) {
	name := filepath.Join(p.real, entry)
	info, err := p.root.Lstat(name)
	if err != nil || reserved(name) {
		return "", false
	}
	if info.IsDir() { // a nested repository, or a file that has become a directory
		_, err := p.root.Lstat(filepath.Join(name, ".git"))
		return name + "/", err == nil
	}
	return name, true
}

// records is a writer that splits its input at NUL bytes.
type records struct {
	each    func(string)
	partial []byte
}

func (r *records) Write(p []byte) (int, error) {
	r.partial = append(r.partial, p...)
	for {
		record, rest, ok := bytes.Cut(r.partial, []byte{0})
		if !ok {
			break
		}
		r.each(string(record))
		r.partial = rest
	}
	if len(r.partial) > 1<<20 {
		return 0, errors.New("git printed a name too long to be a path")
	}
	return len(p), nil
}

// A listing is a result made of whole lines, up to a count and maxOutput.
type listing struct {
	room int // lines
	text strings.Builder
	cut  bool
}

// add appends line, or reports that the listing is full.
func (l *listing) add(line string) bool {
	if l.room == 0 || l.text.Len()+len(line) >= maxOutput {
		l.cut = true
		return false
	}
	l.room--
	l.text.WriteString(line)
	l.text.WriteByte('\n')
	return true
}

func (l *listing) result(ifEmpty, ifCut string) string {
	switch {
	case l.cut:
		return l.text.String() + "\n" + ifCut
	case l.text.Len() == 0:
		return ifEmpty
	}
	return strings.TrimSuffix(l.text.String(), "\n")
}
