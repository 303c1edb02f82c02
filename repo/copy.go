package repo

import (
	"context"
	"os"
	"path/filepath"
)

// Copy makes a working tree in the empty directory dir, with the files of tree
// as uncommitted changes to the commit base. It has nothing else of c's working
// tree, and its commands cannot see that. Their home directory is scratch, or
// if that is empty the checkout's own, with its caches.
func (c *Checkout) Copy(ctx context.Context, dir, scratch, base, tree string) (*Workspace, error) {
	dir, err := realPath(dir)
	if err != nil {
		return nil, err
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	if err := c.mirror.Export(ctx, tree, root, nil); err != nil {
		return nil, err
	}
	if err := c.writeGitDir(root, State{Branch: c.State().Branch, LocalBase: base}); err != nil {
		return nil, err
	}
	if err := writeFiles(root, map[string]string{".git/objects/info/alternates": c.mirror.objects() + "\n"}); err != nil {
		return nil, err
	}
	index := c.mirror.command("read-tree", base)
	index.Env = append(index.Env, "GIT_INDEX_FILE="+filepath.Join(dir, ".git", "index"))
	if err := index.Run(ctx, nil); err != nil {
		return nil, err
	}
	ws := &Workspace{Root: dir, Project: c.workspace.Project, Box: c.workspace.Box.In(dir, scratch)}
	return ws, root.MkdirAll(filepath.Join(".", ws.Project), 0o755)
}
