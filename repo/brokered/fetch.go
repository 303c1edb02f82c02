package brokered

import (
	"context"
	"fmt"
	"maps"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/lode-agent/lode/repo"
)

// Fetch implements [repo.Remote].
func (r *remote) Fetch(ctx context.Context, m *repo.Mirror, known repo.Head) (repo.Head, error) {
	h, err := r.open(ctx, m)
	if err != nil {
		return repo.Head{}, err
	}
	if h.branch == "" {
		if h.branch, err = h.defaultBranch(ctx); err != nil {
			return repo.Head{}, err
		}
	}
	head := repo.Head{Branch: h.branch}
	if head.Commit, _, err = h.head(ctx, head.Branch); err != nil {
		return repo.Head{}, err
	} else if head.Commit == known.Commit {
		return known, nil
	}
	files, err := h.tree(ctx, head.Commit)
	if err != nil {
		return repo.Head{}, err
	}
	wanted, err := missing(ctx, m, files)
	if err != nil {
		return repo.Head{}, err
	}
	blobs, err := h.download(ctx, head.Commit, files, wanted)
	if err != nil {
		return repo.Head{}, err
	}
	head.Local, err = importCommit(ctx, m, fmt.Sprintf("%v at %s", h, head.Commit), known.Local, files, blobs)
	return head, err
}

// download returns the contents of the paths, from the cache or the broker.
func (h *hosted) download(ctx context.Context, commit string, files tree, paths []string) ([][]byte, error) {
	cache := newCache(h.opts, h.identity.Org)
	defer cache.trim()

	var total atomic.Int64
	blobs := make([][]byte, len(paths))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(h.opts.Parallel)
	for i, path := range paths {
		group.Go(func() (err error) {
			if ctx.Err() != nil {
				return context.Cause(ctx)
			}
			id := files[path].id
			content, cached := cache.get(id)
			if !cached {
				if content, err = h.blob(ctx, commit, path, id); err != nil {
					return err
				}
				cache.put(id, content)
			}
			if total.Add(int64(len(content))) > h.opts.FetchBytes {
				return fmt.Errorf("the files of %v come to more than %s, which is the limit through the broker", h, size(h.opts.FetchBytes))
			}
			blobs[i] = content
			return nil
		})
	}
	return blobs, group.Wait()
}

// Find implements [repo.Finder]. It sees one commit behind the head, because
// the host's account of a branch names the head's parents.
func (r *remote) Find(ctx context.Context, m *repo.Mirror, onto, commit string) (string, error) {
	h, err := r.open(ctx, m)
	if err != nil {
		return "", err
	}
	head, parents, err := h.head(ctx, h.branch)
	if err != nil || head == onto || len(parents) != 1 || parents[0] == onto {
		return "", err
	}
	ours, _, err := listTree(ctx, m, commit)
	if err != nil {
		return "", err
	}
	theirs, err := h.tree(ctx, parents[0])
	if err == nil && maps.Equal(ours, theirs) {
		// On a rewound branch, these files could be those of an older commit.
		if err = h.read(ctx, "", view{Name: "ancestry", Ref: onto, Branch: h.branch}, new(struct{})); err == nil {
			return parents[0], nil
		}
	}
	if refused(err, "resource_denied") {
		return "", nil
	}
	return "", err
}

func size(bytes int64) string {
	if bytes%(1<<20) == 0 {
		return fmt.Sprintf("%d MiB", bytes>>20)
	}
	return fmt.Sprintf("%d bytes", bytes)
}
