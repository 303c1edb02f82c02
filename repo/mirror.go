package repo

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/lode-agent/lode/repo/internal/git"
)

const (
	authorName  = "lode"
	authorEmail = "lode@typednotes.org"
)

// Nothing is ever collected, so an object needs no ref to stay, and the
// working tree's repository can borrow them all.
const mirrorConfig = `[core]
	repositoryformatversion = 0
	bare = true
	hooksPath = /dev/null
	quotePath = false
	fsync = loose-object,reference
[gc]
	auto = 0
[maintenance]
	auto = false
[fetch]
	unpackLimit = 1
	writeCommitGraph = false
[merge]
	directoryRenames = false
` + identityConfig

const identityConfig = "[user]\n\tname = " + authorName + "\n\temail = " + authorEmail + "\n"

// A Mirror is the host's own bare repository for one checkout. Commands in the
// sandbox can read its objects and change nothing. Objects are never removed.
type Mirror struct {
	dir      string
	source   Source
	fallback string // the branch for commits that a working clone cannot take
	timeout  time.Duration

	cloning     bool   // a crash now would discard the mirror
	shared      string // [Config.Shared]
	copiesPacks bool   // since commands could make a link unreadable for all who share it

	alternate string // a further directory of objects; see withCheckpoints

	*recalled // guarded by the checkout's publishing lock
}

// recalled is what a mirror keeps in memory, to spare git a question twice.
type recalled struct {
	unfetched map[string]string // why a submodule could not be fetched, by its commit and path
	special   struct {          // the last answer of specialFiles
		commit string
		files  []File
	}
}

func newMirror(dir string, timeout time.Duration) *Mirror {
	return &Mirror{dir: dir, timeout: timeout, recalled: &recalled{unfetched: map[string]string{}}}
}

// NewMirror makes a mirror with no objects in dir, for files that are in no
// repository: put them there with [Mirror.Git]. The caller removes dir.
func NewMirror(dir string, source Source) (_ *Mirror, err error) {
	m := newMirror(dir, defaultTimeout)
	if m.source, err = source.Clean(); err != nil {
		return nil, err
	} else if m.dir, err = filepath.Abs(dir); err != nil {
		return nil, err
	} else if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	return m, m.create()
}

// Source returns what is mirrored, in canonical form. Its Branch is empty only
// during a first fetch that is to find the default branch.
func (m *Mirror) Source() Source { return m.source }

// Git runs a git subcommand in the mirror, with none of the host's settings or
// credentials. Stdin and stdout may be nil.
func (m *Mirror) Git(ctx context.Context, stdin io.Reader, stdout io.Writer, args ...string) error {
	cmd := m.command(args...)
	cmd.Stdin = stdin
	return cmd.Run(ctx, stdout)
}

// ReadBlobs streams the content of each blob to use, in order, from one git
// process. The reader is good until use returns.
func (m *Mirror) ReadBlobs(ctx context.Context, ids []string, use func(i int, content io.Reader) error) error {
	r, w := io.Pipe()
	done := make(chan struct{})
	go func() {
		defer close(done)
		w.CloseWithError(m.Git(ctx, strings.NewReader(strings.Join(ids, "\n")), w, "cat-file", "--batch=%(objectsize)"))
	}()
	defer func() { r.Close(); <-done }()

	blobs := bufio.NewReader(r)
	for i, id := range ids {
		content := io.LimitedReader{R: blobs}
		if _, err := fmt.Fscanln(blobs, &content.N); err != nil {
			return fmt.Errorf("read blob %s from the mirror: %w", id, err)
		}
		if err := use(i, &content); err != nil {
			return err
		}
		if _, err := io.CopyN(io.Discard, blobs, content.N+int64(len("\n"))); err != nil {
			return err
		}
	}
	return nil
}

func (m *Mirror) command(args ...string) git.Command {
	return git.Command{Dir: m.dir, Args: args, Env: m.env(), Timeout: m.timeout, Private: true}
}

func (m *Mirror) env() []string {
	env := append(git.Env(nil), "GIT_DIR=.")
	if m.alternate != "" {
		env = append(env, "GIT_ALTERNATE_OBJECT_DIRECTORIES="+m.alternate)
	}
	return env
}

func (m *Mirror) output(ctx context.Context, args ...string) (string, error) {
	return m.command(args...).Output(ctx)
}

func (m *Mirror) objects() string { return filepath.Join(m.dir, "objects") }

// create does what git init would, without a process or a template.
func (m *Mirror) create() error {
	root, err := os.OpenRoot(m.dir)
	if err != nil {
		return err
	}
	defer root.Close()
	return writeFiles(root, map[string]string{
		"HEAD":     "ref: refs/heads/unused\n",
		"config":   mirrorConfig,
		"objects/": "",
		"refs/":    "",
	})
}

// scratch returns an empty repository for one job.
func (m *Mirror) scratch() (_ *Mirror, remove func(), err error) {
	dir, err := os.MkdirTemp(m.dir, "scratch-")
	if err != nil {
		return nil, nil, err
	}
	scratch, remove := newMirror(dir, m.timeout), func() { _ = os.RemoveAll(dir) }
	if err := scratch.create(); err != nil {
		remove()
		return nil, nil, err
	}
	return scratch, remove, nil
}

// removeLocks clears up after a git that was killed. The caller is the only
// one that may be taking locks.
func (m *Mirror) removeLocks() error {
	return filepath.WalkDir(m.dir, func(path string, _ fs.DirEntry, err error) error {
		switch {
		case path == m.objects() || path == filepath.Join(m.dir, checkpointsName) || path == filepath.Join(m.dir, undoName):
			return fs.SkipDir
		case strings.HasSuffix(path, ".lock"):
			return os.Remove(path)
		}
		return err
	})
}

// TreeOf returns the id of a commit's tree.
func (m *Mirror) TreeOf(ctx context.Context, revision string) (string, error) {
	return m.output(ctx, "rev-parse", "--verify", "--end-of-options", revision+"^{tree}")
}

func (m *Mirror) commit(ctx context.Context, tree, message string, parents ...string) (string, error) {
	cmd := m.command("commit-tree", tree+"^{tree}")
	for _, parent := range parents {
		cmd.Args = append(cmd.Args, "-p", parent)
	}
	cmd.Stdin = strings.NewReader(strings.TrimSpace(message) + "\n")
	return cmd.Output(ctx)
}

// contains reports whether commit is head or one of its ancestors.
func (m *Mirror) contains(ctx context.Context, head, commit string) (bool, error) {
	_, err := m.output(ctx, "merge-base", "--is-ancestor", commit, head)
	if git.SaidNo(err) {
		return false, nil
	}
	return err == nil, err
}

// merge combines the changes from base to ours and from base to theirs. Each is
// a tree or a commit, whose history plays no part: so a rewound branch stays
// rewound, and a remote need not supply history at all.
func (m *Mirror) merge(ctx context.Context, base, ours, theirs string) (tree string, conflicts []string, err error) {
	root, err := m.commit(ctx, base, "base")
	if err != nil {
		return "", nil, err
	}
	// The refs' names label the conflict markers.
	for name, side := range map[string]string{"yours": ours, "theirs": theirs} {
		commit, err := m.commit(ctx, side, name, root)
		if err != nil {
			return "", nil, err
		}
		if _, err := m.output(ctx, "update-ref", "refs/"+name, commit); err != nil {
			return "", nil, err
		}
	}
	out, err := m.output(ctx, "merge-tree", "--write-tree", "--name-only", "--no-messages", "-z", "yours", "theirs")
	if err != nil && (!git.SaidNo(err) || out == "") {
		return "", nil, err
	}
	tree, names, _ := strings.Cut(out, "\x00")
	return tree, splitNUL(names), nil
}

// withMarkers returns those of paths that still hold a marker written by merge.
func (m *Mirror) withMarkers(ctx context.Context, tree string, paths []string) ([]string, error) {
	cmd := m.command("grep", "-l", "-z", "-E", "^(<{7,} yours|>{7,} theirs)", tree, "--")
	cmd.Args = append(cmd.Args, paths...)
	cmd.Env = append(cmd.Env, "GIT_LITERAL_PATHSPECS=1")
	out, err := cmd.Output(ctx)
	if err != nil && !git.SaidNo(err) {
		return nil, err
	}
	return splitNUL(strings.ReplaceAll(out, tree+":", "")), nil
}

func splitNUL(s string) []string {
	return strings.FieldsFunc(s, func(r rune) bool { return r == 0 })
}
