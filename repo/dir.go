package repo

import (
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/lode-agent/lode/policy/sandbox"
	"github.com/lode-agent/lode/repo/internal/checkpoint"
	"github.com/lode-agent/lode/repo/internal/git"
	"github.com/lode-agent/lode/repo/internal/undo"
)

// DirConfig describes a directory of the user's that a session changes directly.
type DirConfig struct {
	// Root, Project, Box and Guard are the [Workspace]'s. Root need not be in a repository.
	Root, Project string
	Box           *sandbox.Box
	Guard         *Guard
	// Dir is the session's directory, where the snapshots own Dir/mirror.git. Empty means that none are kept.
	Dir string
	// ReadOnly means that another process may have the session. It is enough for [Snapshots.Diff].
	ReadOnly bool
}

// OpenDir returns the workspace of a directory. Its [Snapshots] write nothing
// to the directory's repository, and run none of its hooks or filters.
func OpenDir(cfg DirConfig) (*Workspace, error) {
	w := &Workspace{Root: cfg.Root, Project: cfg.Project, Box: cfg.Box, Guard: cfg.Guard}
	if cfg.Dir == "" {
		return w, nil
	}
	dir, err := realPath(cfg.Dir)
	if err != nil {
		return nil, err
	}
	m := newMirror(filepath.Join(dir, mirrorName), defaultTimeout)
	if m.source = (Source{URL: cfg.Root, Path: cfg.Project}); !cfg.ReadOnly {
		if err := cmp.Or(os.MkdirAll(m.dir, 0o700), m.create()); err != nil {
			return nil, err
		}
	}
	w.keepSnapshots(m, undo.Config{
		InPlace: true, ReadOnly: cfg.ReadOnly, IsSecret: cfg.Guard.mayBeSecret,
		Survey: func(ctx context.Context) (*undo.Survey, error) {
			if _, err := cfg.Guard.Secrets(ctx); err != nil { // so that it knows them
				return nil, err
			}
			return surveyDir(ctx, cfg.Root)
		},
		CheckRoom: cfg.Box.In(dir, "").CheckRoom,
	})
	root, err := realPath(cfg.Root)
	if err != nil {
		return nil, err
	}
	if w.Box = cfg.Box.Observed(observer{w.snapshots.history, root}); cfg.Guard != nil {
		cfg.Guard.history = w.snapshots.history
	}
	return w, nil
}

// An observer tells a history what commands write below root.
type observer struct {
	*undo.History
	root string
}

func (o observer) Writing(path string) (done func()) {
	if name, below := strings.CutPrefix(path, o.root+"/"); below {
		return o.History.Writing(name)
	}
	return nil
}

// surveyDir asks the user's git which files it tracks, and where its rules are.
func surveyDir(ctx context.Context, dir string) (*undo.Survey, error) {
	r := localRepo{root: dir}
	prefix, err := r.git(ctx, "rev-parse", "--show-prefix")
	if _, refused := errors.AsType[*git.Error](err); refused || errors.Is(err, exec.ErrNotFound) {
		return &undo.Survey{NoRepository: true}, nil
	}
	listing, errListing := r.git(ctx, "ls-files", "-z")
	own, errOwn := r.git(ctx, "rev-parse", "--path-format=absolute", "--git-path", "info/exclude")
	if err := cmp.Or(err, errListing, errOwn); err != nil {
		return nil, err
	}
	global, unset := r.git(ctx, "config", "--type=path", "core.excludesFile")
	if unset != nil {
		global = filepath.Join(cmp.Or(os.Getenv("XDG_CONFIG_HOME"), filepath.Join(os.Getenv("HOME"), ".config")), "git", "ignore")
	}

	s := &undo.Survey{Prefix: prefix, Tracked: map[string]checkpoint.Tracked{}}
	for _, name := range splitNUL(listing) {
		for ; name != "."; name = path.Dir(name) {
			s.Tracked[name] = checkpoint.Tracked{}
		}
	}
	user := userSettings{workTree: filepath.Join(dir, strings.Repeat("../", strings.Count(prefix, "/")))}
	add := func(above, file string) {
		text, _ := user.read(file) // git too goes on without it
		s.Ignore = s.Ignore.With(above, string(text))
	}
	add("", global)
	add("", own)
	for above := ""; above != prefix; above = prefix[:len(above)+strings.IndexByte(prefix[len(above):], '/')+1] {
		add(above, above+".gitignore")
	}
	return s, nil
}

// Mirror returns the repository that has the trees of [Snapshots.Pending].
func (s *Snapshots) Mirror() *Mirror { return s.mirror }

// Pending returns the session's work in the directory of [OpenDir]. Its Tree has the files as
// they are, and its Base is a commit of them without the session's changes: the user's edits
// are in both. Neither has ignored or secret files, and no filter is applied.
func (s *Snapshots) Pending(ctx context.Context) (c Candidate, err error) {
	base, now, err := s.history.Trees(ctx, checkpoint.NewObjects(s.mirror.objects()))
	if err != nil {
		return c, err
	}
	commit := s.mirror.command("commit-tree", "-m", "Before the session's changes", base.String())
	commit.Env = append(commit.Env, "GIT_AUTHOR_DATE=@0 +0000", "GIT_COMMITTER_DATE=@0 +0000") // so that the same files give the same id
	if c.Base, err = commit.Output(ctx); err != nil {
		return c, err
	}
	edits, err := s.mirror.edits(ctx, c.Base, now.String())
	c.Tree, c.Changes = now.String(), changesOf(edits)
	return c, err
}

// Diff writes the changes of [Snapshots.Pending] as a unified diff.
func (s *Snapshots) Diff(ctx context.Context, w io.Writer) error {
	return s.readTrees(ctx, func(m *Mirror, base, now string) error {
		return m.Git(ctx, nil, w, "diff-tree", "--patch", "--find-renames", base, now)
	})
}

// Compare is [Snapshots.Diff] as data.
func (s *Snapshots) Compare(ctx context.Context, q CompareQuery) (Comparison, error) {
	c := Comparison{Files: []FileDiff{}}
	err := s.readTrees(ctx, func(m *Mirror, base, now string) (err error) {
		c, err = m.Compare(ctx, base, now, q)
		return err
	})
	return c, err
}

// readTrees gives read the trees of a candidate, without adding them to the mirror for good.
// It does nothing if no call could change a file yet.
func (s *Snapshots) readTrees(ctx context.Context, read func(m *Mirror, base, now string) error) error {
	if !exists(s.history.ObjectsDir()) {
		return nil
	}
	base, now, err := s.history.Trees(ctx, nil)
	if err != nil {
		return err
	}
	reader := *s.mirror
	reader.alternate = strconv.Quote(s.history.ObjectsDir())
	return read(&reader, base.String(), now.String())
}

// Copy is [Checkout.Copy] for the trees of [Snapshots.Pending].
func (s *Snapshots) Copy(ctx context.Context, dir, scratch, base, tree string) (*Workspace, error) {
	ws, err := s.mirror.copy(ctx, dir, s.workspace.Project, State{Branch: "main", LocalBase: base}, tree)
	if err != nil {
		return nil, err
	}
	ws.Box = s.workspace.Box.In(ws.Root, scratch).Reading(s.mirror.objects()).Observed(nil) // its commands cannot write the directory
	return ws, nil
}
