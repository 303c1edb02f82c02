package repo_test

import (
	"errors"
	"os"
	"path/filepath"
	"testing"

	"github.com/lode-agent/lode/repo"
	"github.com/lode-agent/lode/repo/repotest"
)

// A family is clones of one branch that share a directory.
type family struct {
	*testing.T
	origin *repotest.Repo
	shared string
}

type member struct {
	*repo.Checkout
	dir string
}

func newFamily(t *testing.T) family {
	t.Parallel()
	return family{t, repotest.Bare(t, files{"a": "1\n"}), filepath.Join(t.TempDir(), "clones")}
}

func (f family) try() (member, error) {
	dir := f.TempDir()
	c, err := repo.Clone(f.Context(), repo.Config{Dir: dir, Source: f.origin.Source(), Shared: f.shared})
	return member{c, dir}, err
}

// clone checks that the new member has the branch's files, and a sound history.
func (f family) clone() member {
	f.Helper()
	m, err := f.try()
	must(f, err)
	equal(f.T, committed(f.T, f.origin, "main"), readAll(f.T, m.Workspace().Root))
	must(f, m.Mirror().Git(f.Context(), nil, nil, "fsck", "--strict"))
	return m
}

func (f family) packs(m member) []string {
	names, err := filepath.Glob(filepath.Join(m.dir, "mirror.git/objects/pack/*.pack"))
	must(f, err)
	return names
}

func (f family) has(m member, object string) bool {
	return m.Mirror().Git(f.Context(), nil, nil, "cat-file", "-e", object) == nil
}

func TestALaterCloneFetchesOnlyWhatIsNew(t *testing.T) {
	f := newFamily(t)
	packs := func(m member) int { return len(f.packs(m)) }
	first, second := f.clone(), f.clone()
	equal(t, 1, packs(second))

	// Each adds a pack to those of the one before, whatever became of earlier ones.
	must(t, os.RemoveAll(first.dir))
	f.origin.Commit(t, "More", files{"b": "2\n"})
	equal(t, 2, packs(f.clone()))
	f.origin.Commit(t, "Yet more", files{"c": "3\n"})
	last := f.clone()
	equal(t, 3, packs(last))

	must(t, os.RemoveAll(last.dir))
	equal(t, 1, packs(f.clone()))
}

func TestALaterCloneGetsNoMoreThanTheSourceGives(t *testing.T) {
	f := newFamily(t)
	leak := f.origin.Commit(t, "Add a key", files{"key": "hunter2\n"})
	first := f.clone()

	// A pack that comes after the clone, as the session's own work does.
	own := f.origin.Commit(t, "Unpublished", files{"draft": "mine\n"})
	must(t, first.Mirror().Git(t.Context(), nil, nil, "fetch", "--quiet", f.origin.Dir, "main"))
	f.origin.Git(t, "update-ref", "refs/heads/main", leak)
	equal(t, []bool{true, false}, []bool{f.has(first, own), f.has(f.clone(), own)})

	f.origin.Git(t, "update-ref", "refs/heads/main", "main~")
	equal(t, false, f.has(f.clone(), leak))

	must(t, os.RemoveAll(f.origin.Dir))
	if _, err := f.try(); !errors.Is(err, repo.ErrNotRepository) {
		t.Errorf("a clone of a source that is gone: %v", err)
	}
}

func TestADamagedPackIsNotHandedOn(t *testing.T) {
	f := newFamily(t)
	pack := f.packs(f.clone())[0]
	data, err := os.ReadFile(pack)
	must(t, err)
	clear(data[len(data)-30 : len(data)-20]) // the end of the last object, before the pack's checksum
	must(t, errors.Join(os.Chmod(pack, 0o600), os.WriteFile(pack, data, 0o600)))
	f.clone()
}
