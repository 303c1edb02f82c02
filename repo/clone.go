package repo

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/lode-agent/lode/repo/internal/git"
)

// Clone fetches the source and checks it out in cfg.Dir, creating the project
// directory if the branch has none. It neither calls cfg.Save nor uses cfg.Box,
// and leaves nothing behind if it fails.
func Clone(ctx context.Context, cfg Config) (_ *Checkout, err error) {
	if cfg.Dir == "" {
		return nil, errors.New("clone: Config.Dir is empty")
	}
	if err := git.CheckVersion(ctx); err != nil {
		return nil, err
	}
	var made []string
	isNew := !exists(cfg.Dir)
	defer func() {
		if err == nil {
			return
		}
		for _, dir := range made {
			_ = os.RemoveAll(dir)
		}
		if isNew {
			_ = os.Remove(cfg.Dir)
		}
	}()
	for _, name := range []string{checkoutName, mirrorName} {
		dir := filepath.Join(cfg.Dir, name)
		if entries, _ := os.ReadDir(dir); len(entries) > 0 {
			return nil, fmt.Errorf("%s is not empty: open it, or clone elsewhere", dir)
		}
		made = append(made, dir)
		if err := os.MkdirAll(dir, 0o700); err != nil {
			return nil, err
		}
	}
	c, err := newCheckout(cfg)
	if err != nil {
		return nil, err
	}
	c.mirror.cloning = true
	if err := c.populate(ctx); err != nil {
		return nil, err
	}
	c.mirror.cloning = false
	return c, c.mirror.syncFetchedRef()
}

func (c *Checkout) populate(ctx context.Context) error {
	if err := c.mirror.create(); err != nil {
		return err
	}
	head, err := c.remote.Fetch(ctx, c.mirror, Head{})
	if err != nil {
		return err
	}
	if err := checkBranch(head.Branch); err != nil {
		return err
	}
	c.mirror.source.Branch = head.Branch
	c.state = State{RemoteHead: head.Commit, LocalBase: head.Local, Branch: head.Branch}
	return c.checkOut(ctx)
}

// Renew is [Open] for a checkout whose working tree has been removed, and whose
// mirror has not. The new one has the files of the base. Renew needs no network.
func Renew(ctx context.Context, cfg Config, s State) (*Checkout, error) {
	if err := os.Mkdir(filepath.Join(cfg.Dir, checkoutName), 0o700); err != nil {
		return nil, err
	}
	c, err := Open(cfg, State{RemoteHead: s.RemoteHead, LocalBase: s.LocalBase, Branch: s.Branch})
	if err == nil {
		err = errors.Join(c.mirror.setCheckedOut(nil), c.forgetRuns(ctx, ""))
	}
	if err != nil {
		return nil, err
	}
	return c, c.checkOut(ctx)
}

// checkOut fills a working tree that has just been made.
func (c *Checkout) checkOut(ctx context.Context) error {
	root, err := os.OpenRoot(c.workspace.Root)
	if err != nil {
		return err
	}
	defer root.Close()
	if err := c.mirror.writeGitDir(root, c.state); err != nil {
		return err
	}
	// The one time git runs here unconfined: no command has seen the directory yet.
	checkout := git.Command{
		Dir: c.workspace.Root, Config: []string{"checkout.workers=0"}, Args: []string{"read-tree", "--reset", "-u", "HEAD"},
		Env: git.Env(nil), Timeout: c.mirror.timeout,
	}
	if err := checkout.Run(ctx, nil); err != nil {
		return err
	}
	if err := c.checkpoints.Seed(filepath.Join(c.workspace.Root, ".git", "index")); err != nil {
		return err
	}
	if err := c.makeProjectDir(root); err != nil {
		return err
	}
	return c.checkOutSubmodules(ctx)
}

// syncFetchedRef makes up for the first fetch, which syncs no ref.
func (m *Mirror) syncFetchedRef() error {
	f, err := os.Open(filepath.Join(m.dir, fetchedRef))
	if err != nil {
		return nil //nolint:nilerr // a remote need not write one
	}
	return errors.Join(f.Sync(), f.Close())
}

// makeProjectDir refuses a path whose files git would not track.
func (c *Checkout) makeProjectDir(root *os.Root) error {
	project := c.workspace.Project
	if project == "" {
		return nil
	}
	var dir string
	for name := range strings.SplitSeq(project, "/") {
		dir = filepath.Join(dir, name)
		info, err := root.Lstat(dir)
		if errors.Is(err, fs.ErrNotExist) {
			return root.MkdirAll(project, 0o755)
		} else if err != nil {
			return err
		}
		if !info.IsDir() {
			return fmt.Errorf("project path %q: %s is a file or a symbolic link: name a real directory", project, dir)
		}
		// Git checks out no empty directory but a submodule's.
		if entries, err := fs.ReadDir(root.FS(), dir); err == nil && len(entries) == 0 {
			return fmt.Errorf("project path %q: %s is a submodule: use that repository as the source", project, dir)
		}
	}
	return nil
}

// Files of the working tree's repository, and of its submodules'.
const (
	checkoutConfig     = "[core]\n\trepositoryformatversion = 0\n\tquotePath = false\n[submodule]\n\tactive = .\n" + identityConfig
	checkoutExcludes   = ".lake/\n"
	checkoutAttributes = "* -text -filter -ident !eol !working-tree-encoding\n"
	checkoutAlternates = "../../../" + mirrorName + "/objects\n"
)

// writeGitDir gives the working tree a repository at s, for the model's own use
// of git. It borrows the mirror's objects and has no remote. Its attributes make
// every file hold exactly the bytes of its blob.
func (m *Mirror) writeGitDir(root *os.Root, s State) error {
	excludes, err := m.readUserFile(userExcludes)
	if err != nil {
		return err
	}
	files := map[string]string{
		".git/HEAD":                    "ref: refs/heads/" + s.Branch + "\n",
		".git/refs/heads/" + s.Branch:  s.LocalBase + "\n",
		".git/config":                  checkoutConfig,
		".git/info/exclude":            string(excludes) + checkoutExcludes,
		".git/info/attributes":         checkoutAttributes,
		".git/objects/info/alternates": checkoutAlternates,
	}
	if shallow, err := os.ReadFile(filepath.Join(m.dir, "shallow")); err == nil {
		files[".git/shallow"] = string(shallow)
	}
	if tags := m.tags(); len(tags) > 0 {
		files[".git/"+packedRefs] = withOwnRefs(root, tags)
	}
	return writeFiles(root, files)
}

// writeFiles replaces whatever is at each name. A name that ends in a slash is a directory.
func writeFiles(root *os.Root, files map[string]string) error {
	for name, content := range files {
		if err := root.MkdirAll(filepath.Dir(name), 0o755); err != nil {
			return err
		}
		if strings.HasSuffix(name, "/") {
			continue
		}
		if err := root.RemoveAll(name); err != nil {
			return err
		}
		if err := root.WriteFile(name, []byte(content), 0o644); err != nil {
			return err
		}
	}
	return nil
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return !errors.Is(err, fs.ErrNotExist)
}
