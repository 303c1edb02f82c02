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
	ws, err := c.mirror.copy(ctx, dir, c.workspace.Project, State{Branch: c.State().Branch, LocalBase: base}, tree)
	if err != nil {
		return nil, err
	}
	ws.Box = c.workspace.Box.In(ws.Root, scratch)
	return ws, nil
}

// copy returns a workspace, with no box, that has tree and a repository at s.
func (m *Mirror) copy(ctx context.Context, dir, project string, s State, tree string) (*Workspace, error) {
	dir, err := realPath(dir)
	if err != nil {
		return nil, err
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	if err := m.Export(ctx, tree, root, nil); err != nil {
		return nil, err
	}
	if err := m.writeGitDir(root, s); err != nil {
		return nil, err
	}
	if err := writeFiles(root, map[string]string{".git/objects/info/alternates": m.objects() + "\n"}); err != nil {
		return nil, err
	}
	index := m.command("read-tree", s.LocalBase)
	index.Env = append(index.Env, "GIT_INDEX_FILE="+filepath.Join(dir, ".git", "index"))
	if err := index.Run(ctx, nil); err != nil {
		return nil, err
	}
	ws := &Workspace{Root: dir, Project: project}
	return ws, root.MkdirAll(filepath.Join(".", ws.Project), 0o755)
}
