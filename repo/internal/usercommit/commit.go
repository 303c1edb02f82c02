// Package usercommit commits a session's changes in the user's own repository. What the
// user has not committed, staged or not, is neither taken along nor lost.
package usercommit

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/lode-agent/lode/repo/internal/records"
)

// A File is one of the working tree's, with its bytes as they are there. The zero value is a file that is not there.
type File struct{ Mode, ID string }

// A Request describes a commit.
type Request struct {
	Message string
	// Changed are the paths that the session has changed in all its life. Without is the
	// working tree less those changes, and With has them. Read writes the content of one of their files.
	Changed       []string
	Without, With map[string]File
	Read          func(ctx context.Context, id string, to io.Writer) error
	// Entangled are the files for which Without is wrong, since the user has changed
	// the session's lines. Each has the id of what they last left there, if anything.
	Entangled map[string]string

	// Start is the commit that was checked out when the session began, if there was one.
	Start string
	// Earlier remembers the session's commits.
	Earlier records.File
	// Temp is an empty directory.
	Temp string
	// Name and Email are the author's if the user has not told git theirs.
	Name, Email string
}

// A Plan is a commit that is yet to be made.
type Plan struct {
	// Added, Modified and Deleted are the files of the commit.
	Added, Modified, Deleted []string
	// Separated are those of them that have changes of the user's too, which stay uncommitted.
	Separated []string
	// These are left out: files in which the two cannot be told apart, files that
	// need a filter, and files of other repositories.
	Entangled, Filtered, Nested []string
	// Branch is empty if HEAD is detached.
	Branch string

	repository *Repository
	request    Request
	parent     string
	head       entries
	index      entries
	commit     entries // what changes in the one
	staged     entries // and in the other
	committed  map[version]bool
	earlier    map[version]entry // what the session's commits replaced, by what they made
	keepModes  bool              // the file system's are not to be believed
	idLength   int
}

// Plan works out a commit. It adds only objects to the repository.
func (r *Repository) Plan(ctx context.Context, req Request) (*Plan, error) {
	p := &Plan{repository: r, request: req, commit: entries{}, staged: entries{}, earlier: map[version]entry{}}
	if err := p.load(ctx); err != nil {
		return nil, err
	}
	paths := slices.Clone(req.Changed)
	for made := range p.earlier { // the session may have taken back what it committed
		if p.head[made.path].id == made.id {
			paths = append(paths, made.path)
		}
	}
	paths = slices.Compact(slices.Sorted(slices.Values(paths)))
	filtered, err := r.filtered(ctx, paths)
	if err != nil {
		return nil, err
	}
	for _, name := range paths {
		switch {
		case p.isNested(name):
			p.Nested = append(p.Nested, name)
		case filtered[name] && req.With[name] != File{}:
			p.Filtered = append(p.Filtered, name)
		default:
			if err := p.add(ctx, name); err != nil {
				return nil, err
			}
		}
	}
	return p, p.checkPlaces()
}

func (p *Plan) load(ctx context.Context) (err error) {
	r := p.repository
	if err := r.checkIdle(ctx); err != nil {
		return err
	}
	if p.parent, err = r.Head(ctx); err != nil {
		return err
	}
	if p.head, err = r.tree(ctx, p.parent); err != nil {
		return err
	}
	if p.index, err = r.index(ctx); err != nil {
		return err
	}
	if p.committed, err = r.versionsSince(ctx, p.request.Start, p.parent); err != nil {
		return err
	}
	if p.Branch, err = r.git(ctx, nil, "branch", "--show-current"); err != nil {
		return err
	}
	for _, record := range p.request.Earlier.Read() {
		if f := strings.SplitN(record, " ", 4); len(f) == 4 {
			p.earlier[version{f[3], f[0]}] = entry{f[1], f[2]}
		}
	}
	p.keepModes = r.setting(ctx, "core.fileMode") == "false"
	empty, err := r.git(ctx, nil, "hash-object", "--stdin")
	p.idLength = len(empty)
	return err
}

func (r *Repository) setting(ctx context.Context, name string) string {
	value, _ := r.git(ctx, nil, "config", "--type=bool", name) // it may not be set
	return value
}

func (p *Plan) isNested(name string) bool {
	for dir := name; dir != "."; dir = path.Dir(dir) {
		if _, err := os.Lstat(filepath.Join(p.repository.root, dir, ".git")); err == nil || p.index[dir].mode == modeGitlink || p.head[dir].mode == modeGitlink {
			return true
		}
	}
	return false
}

// add decides what becomes of one file, in the commit and in the index.
func (p *Plan) add(ctx context.Context, name string) error {
	r, head := p.repository, p.head[name]
	with, err := p.store(ctx, name, p.request.With[name])
	if err != nil || with == head {
		return err
	}
	without, err := p.store(ctx, name, p.request.Without[name])
	if err != nil {
		return err
	}
	// All of the session's change goes onto the file as it was before the session's first commit.
	onto := head
	if before, ours := p.earlier[version{name, head.id}]; ours {
		onto = before
	}
	next, ok := with, true
	if theirs, entangled := p.request.Entangled[name]; entangled {
		ok = theirs == head.id || p.committed[version{name, theirs}]
	} else if without.id == onto.id || !p.committed[version{name, without.id}] { // or else the user has committed the session's earlier work
		if next, ok, err = r.merge(ctx, p.request.Temp, without, with, onto); err != nil || ok && next == head {
			return err
		}
	}
	staged := p.index[name]
	if ok && staged != with { // which the user may have staged for the session
		if staged, ok, err = r.merge(ctx, p.request.Temp, head, next, staged); err != nil {
			return err
		}
	}
	if !ok {
		p.Entangled = append(p.Entangled, name)
		return nil
	}
	p.commit[name], p.staged[name], p.earlier[version{name, next.id}] = next, staged, onto
	switch {
	case head == entry{}:
		p.Added = append(p.Added, name)
	case next == entry{}:
		p.Deleted = append(p.Deleted, name)
	default:
		p.Modified = append(p.Modified, name)
	}
	if next != with {
		p.Separated = append(p.Separated, name)
	}
	return nil
}

// store puts a file in the repository as git add would, with its line ends converted.
func (p *Plan) store(ctx context.Context, name string, f File) (e entry, err error) {
	head := p.head[name]
	if e = (entry{f.Mode, f.ID}); p.keepModes && e.isFile() {
		if e.mode = "100644"; head.isFile() {
			e.mode = head.mode
		}
	}
	if f.ID == head.id || f.ID == "" {
		return e, nil
	}
	content, err := os.Create(filepath.Join(p.request.Temp, "content"))
	if err != nil {
		return e, err
	}
	defer content.Close()
	if err := p.request.Read(ctx, f.ID, content); err != nil {
		return e, err
	}
	as := "--no-filters"
	if e.isFile() && !p.repository.keepsCRLF(ctx, name) {
		as = "--path=" + name
	}
	e.id, err = p.repository.git(ctx, nil, "hash-object", "-w", as, content.Name())
	return e, err
}

// keepsCRLF reports whether the index has a file with CRLF that is not declared to
// be text. Git add leaves its line ends alone, but hash-object does not look there.
func (r *Repository) keepsCRLF(ctx context.Context, name string) bool {
	listing, _ := r.git(ctx, nil, "ls-files", "--eol", "--", ":(literal)"+name)
	about, _, _ := strings.Cut(listing, "\t")
	_, attributes, _ := strings.Cut(about, "attr/")
	return (strings.HasPrefix(about, "i/crlf") || strings.HasPrefix(about, "i/mixed")) &&
		(strings.TrimSpace(attributes) == "" || strings.HasPrefix(attributes, "text=auto"))
}

// checkPlaces refuses to put a file where a directory stays, or the reverse: git would drop the other.
func (p *Plan) checkPlaces() error {
	for _, pair := range [][2]entries{{p.head, p.commit}, {p.index, p.staged}} {
		all := maps.Clone(pair[0])
		maps.Copy(all, pair[1])
		for name, e := range all {
			for dir := path.Dir(name); dir != "." && e != (entry{}); dir = path.Dir(dir) {
				if all[dir] != (entry{}) {
					return fmt.Errorf("%q would be both a file and a directory without the user's uncommitted changes, which they must commit first", dir)
				}
			}
		}
	}
	return nil
}

// IsEmpty reports whether there is nothing to commit.
func (p *Plan) IsEmpty() bool { return len(p.commit) == 0 }

// Commit makes the commit, unless HEAD has moved, and returns its id.
//
// The index is updated first. A crash then leaves the changes staged, and a new plan commits them.
func (p *Plan) Commit(ctx context.Context) (string, error) {
	r := p.repository
	commit, err := p.write(ctx)
	if err != nil {
		return "", err
	}
	ctx = context.WithoutCancel(ctx)
	before := entries{}
	var made []string
	for name, e := range p.commit {
		replaced := p.earlier[version{name, e.id}]
		before[name], made = p.index[name], append(made, strings.Join([]string{e.id, replaced.mode, replaced.id, name}, " "))
	}
	p.request.Earlier.Append(made...)
	if err := r.stage(ctx, "", p.staged, p.idLength); err != nil {
		return "", err
	}
	subject, _, _ := strings.Cut(strings.TrimSpace(p.request.Message), "\n")
	if _, err := r.git(ctx, nil, "update-ref", "-m", "commit: "+subject, "HEAD", commit, p.parent); err != nil {
		return "", fmt.Errorf("%w: publish again", cmp.Or(r.stage(ctx, "", before, p.idLength), err))
	}
	return commit, nil
}

// write makes the commit's objects.
func (p *Plan) write(ctx context.Context) (string, error) {
	r, index := p.repository, filepath.Join(p.request.Temp, "index")
	args := []string{"commit-tree"}
	if p.parent != "" {
		if _, err := r.onIndex(ctx, index, nil, "read-tree", p.parent); err != nil {
			return "", err
		}
		args = append(args, "-p", p.parent)
	}
	if err := r.stage(ctx, index, p.commit, p.idLength); err != nil {
		return "", err
	}
	tree, err := r.onIndex(ctx, index, nil, "write-tree", "--missing-ok") // a partial clone lacks some
	if err != nil {
		return "", err
	}
	cmd := r.command(strings.NewReader(strings.TrimSpace(p.request.Message)+"\n"), append(args, tree)...)
	if _, unknown := r.git(ctx, nil, "var", "GIT_COMMITTER_IDENT"); unknown != nil {
		cmd.Config = slices.Concat(cmd.Config, []string{"user.name=" + p.request.Name, "user.email=" + p.request.Email})
	}
	return cmd.Output(ctx)
}

// Signs reports whether the user's own commits are signed.
func (r *Repository) Signs(ctx context.Context) bool {
	return r.setting(ctx, "commit.gpgSign") == "true"
}

// Hooks returns the directory of the user's hooks, or "" if git does not say.
func (r *Repository) Hooks(ctx context.Context) string {
	cmd := r.command(nil, "rev-parse", "--path-format=absolute", "--git-path", "hooks")
	cmd.Config = nil
	dir, _ := cmd.Output(ctx)
	return dir
}
