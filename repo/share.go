package repo

import (
	"bufio"
	"context"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/lode-agent/lode/repo/internal/git"
	"github.com/lode-agent/lode/repo/internal/packs"
)

// Mirrors share history under two rules. A shared pack is made here, of what one
// commit of the source reaches, and is never one that arrived. And a mirror keeps
// a shared pack only if the head that its own fetch was given descends from that commit.

// leastShared is the size from which a later fetch is worth the processes that sharing it takes.
const leastShared = 1 << 20

// TrimShared removes from a [Config.Shared] directory the history that no checkout
// has any more, and returns its size. With dryRun it only measures.
// It is safe while other processes clone.
func TrimShared(dir string, dryRun bool) (bytes int64, err error) { return packs.Trim(dir, dryRun) }

func (m *Mirror) packDir() string { return filepath.Join(m.objects(), "pack") }

// store depends on where a shallow history is cut, which decides what a commit reaches.
func (m *Mirror) store() packs.Store {
	shallow, _ := os.ReadFile(filepath.Join(m.dir, "shallow"))
	store := packs.In(m.shared, m.source.URL+"\x00"+string(shallow))
	store.Copies = m.copiesPacks
	return store
}

// ShareFetch calls fetch, and keeps the history that it brings in [Config.Shared].
// It is for a [Remote] that speaks git: fetch must run git fetch in m, from the
// branch to refs/fetched, and return the head that the source named.
func (m *Mirror) ShareFetch(ctx context.Context, branch string, fetch func() (Head, error)) (Head, error) {
	switch {
	case m.shared == "":
		return fetch()
	case m.cloning:
		return m.fetchFirst(ctx, branch, fetch)
	}
	before := packs.List(m.packDir())
	head, err := fetch()
	if err != nil {
		return Head{}, err
	}
	for _, name := range packs.List(m.packDir()) {
		if slices.Contains(before, name) || m.packSize(name) < leastShared || !packs.Holds(m.packDir(), name, head.Local) {
			continue
		}
		// With nothing to add to, the whole history would be copied.
		if older, _ := m.newestShared(ctx, head.Local, m.store().Index()); older != nil {
			_ = m.shareInPlaceOf(ctx, head, []string{name}) // or the pack stays, which costs only room
		}
	}
	return head, nil
}

// fetchFirst fills an empty mirror, which no command can see yet. It borrows the
// packs that the branch probably has, so that the source need not send them.
func (m *Mirror) fetchFirst(ctx context.Context, branch string, fetch func() (Head, error)) (Head, error) {
	store := m.store()
	defer store.AwaitFirst(ctx)()
	var chain packs.Chain
	if !m.source.isShallowClone() { // which would not say that it has dropped what the packs have
		chain = store.Take(store.Index().Likely(branch), m.packDir())
	}
	borrowed, onlyChain := chain.Tip(), len(packs.List(m.packDir())) == len(chain) // unless this is a second attempt
	if borrowed != "" {
		if err := os.WriteFile(filepath.Join(m.dir, fetchedRef), []byte(borrowed+"\n"), 0o644); err != nil {
			return Head{}, err
		}
	}
	head, err := fetch()
	if err != nil || head.Local == borrowed && onlyChain {
		return head, err
	}
	if borrowed != "" {
		if err := m.partFrom(ctx, head, borrowed); err != nil {
			return Head{}, err
		}
	}
	return head, m.shareInPlaceOf(ctx, head, packs.List(m.packDir()))
}

func (s Source) isShallowClone() bool {
	dir, local := s.LocalDir()
	return local && (exists(filepath.Join(dir, "shallow")) || exists(filepath.Join(dir, ".git", "shallow")))
}

// partFrom does what is needed if head does not descend from the commit whose packs were borrowed.
func (m *Mirror) partFrom(ctx context.Context, head Head, borrowed string) error {
	common, err := m.output(ctx, "merge-base", head.Local, borrowed)
	if common == borrowed || err != nil && !git.SaidNo(err) {
		return err
	}
	// Git has fetched the tags of all the commits that were here.
	tags, err := m.output(ctx, "for-each-ref", "--merged="+head.Local, "--format=%(objectname) %(refname)", "refs/tags")
	if err == nil {
		err = os.WriteFile(filepath.Join(m.dir, packedRefs), []byte(formatRefs(parseRefs([]byte(tags)))), 0o644)
	}
	if err == nil && common != "" { // in a pack of its own, further branches can use it too
		_, err = m.shareHistory(ctx, m, common, head.Branch)
	}
	return err
}

// shareInPlaceOf replaces some packs by shared ones with head's history, and one of m's own with its tags.
func (m *Mirror) shareInPlaceOf(ctx context.Context, head Head, replaced []string) error {
	chain, err := m.shareHistory(ctx, m, head.Local, head.Branch)
	if err != nil {
		return err
	}
	kept := chain.Names()
	if tags := slices.Collect(maps.Values(m.tags())); len(tags) > 0 {
		name, err := m.writePack(ctx, m.packDir(), append(tags, "^"+head.Local))
		if err != nil {
			return err
		}
		kept = append(kept, name)
	}
	return packs.Remove(m.packDir(), slices.DeleteFunc(replaced, func(name string) bool { return slices.Contains(kept, name) }))
}

// shareHistory gives m shared packs with the history of commit, which the mirror
// from has, and which the source gave to it. What the store lacks is added there.
func (m *Mirror) shareHistory(ctx context.Context, from *Mirror, commit, branch string) (packs.Chain, error) {
	store, dir := m.store(), m.packDir()
	writer := store.Lock(ctx, m.timeout)
	defer writer.Unlock()
	chain, err := from.newestShared(ctx, commit, store.Index())
	if err != nil {
		return nil, err
	}
	if chain.Tip() != commit {
		chain = chain.ToExtend()
	}
	if chain = store.Take(chain, dir); chain.Tip() == commit {
		return chain, nil
	}
	p, revisions := packs.Pack{Tip: commit, Parent: chain.Tip(), Branch: branch}, []string{commit}
	if p.Parent != "" {
		revisions = append(revisions, "^"+p.Parent)
	}
	if p.Name, err = from.writePack(ctx, dir, revisions); err != nil {
		return nil, err
	}
	p.Size = m.packSize(p.Name)
	_ = writer.Add(p, dir) // or m alone has it
	return append(slices.Clip(chain), p), nil
}

// newestShared returns the chain of commit, or else of its newest ancestor that has one, if any.
func (m *Mirror) newestShared(ctx context.Context, commit string, index packs.Index) (packs.Chain, error) {
	chains := index.Chains()
	if len(chains) == 0 || chains[commit] != nil {
		return chains[commit], nil
	}
	r, w := io.Pipe()
	done := make(chan struct{})
	go func() {
		defer close(done)
		w.CloseWithError(m.Git(ctx, nil, w, "rev-list", commit))
	}()
	defer func() { r.Close(); <-done }()
	ancestors := bufio.NewScanner(r)
	for ancestors.Scan() {
		if chain := chains[ancestors.Text()]; chain != nil {
			return chain, nil
		}
	}
	return nil, ancestors.Err()
}

// writePack packs what the revisions reach, in dir, and returns the pack's name,
// or "" if that is nothing. It keeps the deltas that there are, and seeks no others.
func (m *Mirror) writePack(ctx context.Context, dir string, revisions []string) (name string, err error) {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return "", err
	}
	cmd := m.command("pack-objects", "-q", "--revs", "--non-empty", "--window=0", "--delta-base-offset", filepath.Join(dir, "pack"))
	cmd.Stdin = strings.NewReader(strings.Join(revisions, "\n") + "\n")
	return cmd.Output(ctx)
}

func (m *Mirror) packSize(name string) int64 {
	info, err := os.Stat(packs.Path(m.packDir(), name))
	if err != nil {
		return 0
	}
	return info.Size()
}
