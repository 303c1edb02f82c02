package repo

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/lode-agent/lode/repo/internal/git"
)

// LocalOptions say what [OpenLocal] reads.
type LocalOptions struct {
	// Dir is any directory in the repository. Empty means the working directory.
	Dir string
	// Commit is the revision to read. Empty means the working tree, with its
	// uncommitted and untracked files, apart from ignored ones.
	Commit string
	// Base is the revision to compare with. A branch stands for the commit where
	// the work left it. Empty means HEAD if the working tree has changes, or else
	// where the work left the default branch, or else the commit's parent.
	Base string
	// Markers are names of files. The project directory is the nearest one, from
	// Dir up, that has one of them, or else the only one below Dir. With no
	// markers it is the repository's root.
	Markers []string
	// TempDir is where the mirror is made. Empty means [os.TempDir].
	TempDir string
}

// A Local is some work in a repository on this machine, and its base, copied
// into a temporary [Mirror] without their history.
type Local struct {
	Mirror *Mirror
	Candidate
	// Description says what is compared with what, and names any submodules that are left out.
	Description string
}

// OpenLocal reads a working tree or a commit. It changes nothing in the
// repository, fetches nothing, and runs none of its hooks, filters or other
// programs. The caller must close the result.
func OpenLocal(ctx context.Context, opts LocalOptions) (_ *Local, err error) {
	r, err := findLocalRepo(ctx, opts.Dir)
	if err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp(opts.TempDir, "lode-mirror-")
	if err != nil {
		return nil, err
	}
	l := &Local{Mirror: newMirror(dir, defaultTimeout)}
	if err := l.read(ctx, r, opts); err != nil {
		return nil, errors.Join(err, l.Close())
	}
	return l, nil
}

// Close removes the mirror.
func (l *Local) Close() error { return os.RemoveAll(l.Mirror.dir) }

func (l *Local) read(ctx context.Context, r localRepo, opts LocalOptions) (err error) {
	m := l.Mirror
	if m.dir, err = filepath.Abs(m.dir); err != nil {
		return err
	}
	if err := m.create(); err != nil {
		return err
	}
	commit, err := r.commit(ctx, cmp.Or(opts.Commit, "HEAD"))
	if err != nil {
		return err
	}
	workingTree := opts.Commit == "" && !r.bare
	if commit == "" && !workingTree {
		return r.unknown(cmp.Or(opts.Commit, "HEAD"))
	}
	var b base
	if opts.Base != "" {
		if b, err = r.namedBase(ctx, opts.Base, commit); err != nil {
			return err
		}
	}
	committed, err := m.copyCommit(ctx, r, commit)
	if err != nil {
		return err
	}
	if l.Tree, err = m.TreeOf(ctx, committed); err != nil {
		return err
	}
	what := "commit " + short(commit)
	if workingTree {
		unchanged := l.Tree
		if l.Tree, err = m.copyWorkingTree(ctx, r); err != nil {
			return fmt.Errorf("read the working tree: %w", err)
		}
		if l.Tree != unchanged || commit == "" {
			what, b = "the working tree", cmp.Or(b, base{commit, "HEAD"})
		}
	}
	if b == (base{}) {
		if b, err = r.defaultBase(ctx, commit); err != nil {
			return err
		}
	}
	if l.Base = committed; b.commit != commit {
		if l.Base, err = m.copyCommit(ctx, r, b.commit); err != nil {
			return err
		}
	}
	edits, err := m.edits(ctx, l.Base, l.Tree)
	if err != nil {
		return err
	}
	l.Changes = changesOf(edits)
	project, err := l.project(ctx, r, opts.Markers)
	if err != nil {
		return err
	}
	if m.source, err = (Source{URL: r.root, Path: project}).Clean(); err != nil {
		return err
	}
	if project != "" {
		what = project + "/ in " + what
	}
	l.Description = fmt.Sprintf("Compared %s with %s: %d file(s) changed.", what, b, len(edits))

	before, errBefore := m.copySubmodules(ctx, r, l.Base)
	now, errNow := m.copySubmodules(ctx, r, l.Tree)
	if missing := union(before, now); len(missing) > 0 {
		l.Description += fmt.Sprintf(" Left out, as submodules whose commits are not here (see git submodule update --init): %s.", list(missing))
	}
	return errors.Join(errBefore, errNow)
}

// A localRepo is a repository of the user's, which is only asked questions.
type localRepo struct {
	root          string // of the working tree, or the repository if it is bare
	prefix        string // from root to the directory that was named
	gitDir        string
	objects       string
	bare, shallow bool
}

func findLocalRepo(ctx context.Context, dir string) (localRepo, error) {
	if err := git.CheckVersion(ctx); err != nil {
		return localRepo{}, err
	}
	dir, err := realPath(dir)
	if err != nil {
		return localRepo{}, err
	}
	r := localRepo{root: dir}
	out, err := r.git(ctx, "rev-parse", "--show-object-format", "--is-inside-work-tree", "--is-shallow-repository",
		"--absolute-git-dir", "--path-format=absolute", "--git-path", "objects", "--show-prefix")
	if failure, ok := errors.AsType[*git.Error](err); ok && strings.Contains(failure.Stderr, "not a git repository") {
		return r, fmt.Errorf("%s: %w: run git init there, or name another directory", dir, ErrNotRepository)
	} else if err != nil {
		return r, err
	}
	answers := strings.Split(out, "\n")
	switch {
	case len(answers) != 6:
		return r, fmt.Errorf("%q: a path with a line break is not supported", dir)
	case answers[0] != "sha1":
		return r, fmt.Errorf("%s: SHA-256 repositories are not supported", dir)
	}
	r.bare, r.shallow, r.gitDir, r.objects, r.prefix = answers[1] != "true", answers[2] == "true", answers[3], answers[4], answers[5]
	if !r.bare {
		r.root, err = r.git(ctx, "rev-parse", "--show-toplevel")
	}
	return r, err
}

// git must be given only subcommands that read no file's content, which would run filters.
func (r localRepo) git(ctx context.Context, args ...string) (string, error) {
	return git.Command{
		Dir: r.root, Args: args, Timeout: defaultTimeout,
		Config: []string{"core.hooksPath=/dev/null", "core.fsmonitor=false"},
		// A partial clone would fetch what it lacks, through a program that its settings name.
		Env: append(git.Env(os.Environ()), "GIT_OPTIONAL_LOCKS=0", "GIT_NO_LAZY_FETCH=1", "GIT_ALLOW_PROTOCOL=none", "GIT_NO_REPLACE_OBJECTS=1"),
	}.Output(ctx)
}
