package workspace

import (
	"context"

	"github.com/lode-agent/lode/repo"
)

// Files returns the sorted paths, from dir, of the files that the tools of
// [ReadOnly] would list. It stops soon after it has 100,000, and starts no process.
func Files(ctx context.Context, dir string) ([]string, error) {
	const most = 100_000
	root, err := realPath(dir)
	if err != nil {
		return nil, err
	}
	return at(&repo.Workspace{Root: root}, ".", func(p place) ([]string, error) { return p.unignoredFiles(ctx, most) })
}
