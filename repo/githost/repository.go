package githost

import (
	"cmp"
	"context"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/google/renameio/v2"

	"github.com/lode-agent/lode/repo/internal/git"
)

const (
	bareName   = "knowledge.git"
	heads      = "refs/heads/"
	mainBranch = "main"
	mainRef    = heads + mainBranch
	zeroID     = "0000000000000000000000000000000000000000"
)

// Objects are never collected, so a transfer cannot lose one that it relies on.
const bareConfig = `[core]
	repositoryformatversion = 0
	bare = true
	hooksPath = /dev/null
	fsync = all
[gc]
	auto = 0
[maintenance]
	auto = false
[fetch]
	unpackLimit = 1
[repack]
	writeBitmaps = false
[uploadpack]
	hideRefs = refs/upstream
[receive]
	hideRefs = refs # a push to this directory would skip the rules
[user]
	name = lode
	email = lode@typednotes.org
`

// A repository is the bare repository, and perhaps an upload that it has yet to take.
type repository struct {
	dir        string
	quarantine string // if set, new objects go here
}

// furnish writes what git init would, and restores the settings of a repository that exists.
func (r repository) furnish() error {
	for _, dir := range []string{"objects/pack", heads, "info"} {
		if err := os.MkdirAll(filepath.Join(r.dir, dir), 0o700); err != nil {
			return err
		}
	}
	for name, text := range map[string]string{
		"HEAD":            "ref: " + mainRef + "\n",
		"config":          bareConfig,
		"info/attributes": "* -text -ident -filter -working-tree-encoding\n", // the checkout has the committed bytes
	} {
		path := filepath.Join(r.dir, name)
		if have, _ := os.ReadFile(path); string(have) == text {
			continue
		}
		if err := renameio.WriteFile(path, []byte(text), 0o600, renameio.WithTempDir(r.dir)); err != nil {
			return err
		}
	}
	return nil
}

// removeRefLocks clears up after a git that was killed. The caller holds the ref lock.
func (r repository) removeRefLocks() error {
	return filepath.WalkDir(r.dir, func(path string, _ fs.DirEntry, err error) error {
		switch {
		case path == filepath.Join(r.dir, "objects"):
			return fs.SkipDir
		case strings.HasSuffix(path, ".lock"):
			return os.Remove(path)
		}
		return err
	})
}

func (r repository) command(args ...string) git.Command {
	env := append(git.Env(nil), "GIT_DIR=.")
	return git.Command{Dir: r.dir, Args: args, Env: append(env, r.objectEnv()...), Timeout: transferTimeout, Private: true}
}

func (r repository) objectEnv() []string {
	if r.quarantine == "" {
		return nil
	}
	// The second is relative because it is a list, which a colon in a path would split.
	return []string{"GIT_OBJECT_DIRECTORY=" + r.quarantine, "GIT_ALTERNATE_OBJECT_DIRECTORIES=objects"}
}

func (r repository) output(ctx context.Context, args ...string) (string, error) {
	return r.command(args...).Output(ctx)
}

func (r repository) feed(ctx context.Context, stdin string, args ...string) (string, error) {
	cmd := r.command(args...)
	cmd.Stdin = strings.NewReader(stdin)
	return cmd.Output(ctx)
}

func (r repository) packs() string { return filepath.Join(r.dir, "objects", "pack") }

// refs maps the name of each ref to its commit.
func (r repository) refs(ctx context.Context) (map[string]string, error) {
	out, err := r.output(ctx, "for-each-ref", "--format=%(refname) %(objectname)")
	if err != nil {
		return nil, err
	}
	refs := map[string]string{}
	for line := range strings.Lines(out) {
		name, id, _ := strings.Cut(strings.TrimSuffix(line, "\n"), " ")
		refs[name] = id
	}
	return refs, nil
}

// contains reports whether commit is head or one of its ancestors. Every head contains "".
func (r repository) contains(ctx context.Context, head, commit string) (bool, error) {
	if commit == "" || commit == head {
		return true, nil
	}
	if head == "" {
		return false, nil
	}
	_, err := r.output(ctx, "merge-base", "--is-ancestor", commit, head)
	if git.SaidNo(err) {
		return false, nil
	}
	return err == nil, err
}

// move changes a ref, provided that it is at from. "" stands for no ref. It
// ignores cancellation, which would leave the outcome unknown.
func (r repository) move(ctx context.Context, ref, from, to string) error {
	if from == to {
		return nil
	}
	if _, err := r.output(context.WithoutCancel(ctx), "update-ref", ref, cmp.Or(to, zeroID), cmp.Or(from, zeroID)); err != nil || to == "" {
		return err
	}
	// Git syncs the file, but not its new name.
	return syncDir(filepath.Dir(filepath.Join(r.dir, ref)))
}

func syncDir(path string) error {
	dir, err := os.Open(path)
	if err != nil {
		return err
	}
	return errors.Join(dir.Sync(), dir.Close())
}

//go:embed seed
var seedFiles embed.FS

// firstCommit makes the commit that a new repository starts with.
func (r repository) firstCommit(ctx context.Context) (string, error) {
	var listing strings.Builder
	for _, name := range []string{"AGENTS.md", "index.md"} {
		text, err := seedFiles.ReadFile("seed/" + name)
		if err != nil {
			return "", err
		}
		blob, err := r.feed(ctx, string(text), "hash-object", "-w", "--stdin")
		if err != nil {
			return "", err
		}
		fmt.Fprintf(&listing, "100644 blob %s\t%s\n", blob, name)
	}
	tree, err := r.feed(ctx, listing.String(), "mktree")
	if err != nil {
		return "", err
	}
	return r.output(ctx, "commit-tree", "-m", "Start the repository", tree)
}
