package repo_test

import (
	"bytes"
	"errors"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/lode-agent/lode/policy/sandbox"
	"github.com/lode-agent/lode/policy/sandbox/sandboxtest"
	"github.com/lode-agent/lode/repo"
	"github.com/lode-agent/lode/repo/repotest"
)

// bulk is the size of a file that is only in a family's history.
const bulk = 1<<20 + 1

// A family is clones of one source that share a directory.
type family struct {
	*testing.T
	origin *repotest.Repo
	root   string
}

type member struct {
	*repo.Checkout
	dir string
}

func noise(seed byte) string {
	data := make([]byte, bulk)
	_, _ = rand.NewChaCha8([32]byte{seed}).Read(data)
	return string(data)
}

func newFamily(t *testing.T) family {
	t.Parallel()
	origin := repotest.Bare(t, files{"a": "1\n", "bulk": noise(0)}).Clone(t)
	origin.Commit(t, "Remove the bulk", nil, "bulk")
	return family{t, origin, t.TempDir()}
}

func (f family) shared() string { return filepath.Join(f.root, "clones") }

func (f family) config(src repo.Source) repo.Config {
	dir, err := os.MkdirTemp(f.root, "")
	must(f, err)
	box := sandboxtest.Runner(f.T).Box(sandbox.Mounts{Dir: filepath.Join(dir, "checkout"), Scratch: f.TempDir()})
	return repo.Config{Dir: dir, Source: src, Shared: f.shared(), Box: box}
}

func (f family) clone(branch string) member {
	f.Helper()
	cfg := f.config(repo.Source{URL: f.origin.Source().URL, Branch: branch})
	c, err := repo.Clone(f.Context(), cfg)
	must(f, err)
	return f.checked(member{c, cfg.Dir}, branch)
}

// checked checks that m has the objects of a revision and its tags, and not one more.
func (f family) checked(m member, revision string) member {
	f.Helper()
	tags := strings.Fields(f.origin.Git(f, "tag", "--merged", revision))
	want := f.origin.Git(f, append([]string{"rev-list", "--objects", "--no-object-names", revision}, tags...)...)
	var got strings.Builder
	must(f, m.Mirror().Git(f.Context(), nil, &got, "cat-file", "--batch-all-objects", "--batch-check=%(objectname)"))
	equal(f.T, slices.Sorted(strings.FieldsSeq(want)), strings.Fields(got.String()))
	return m
}

// copies returns how many times the disk holds a bulk.
func (f family) copies() (n int) {
	var seen []fs.FileInfo
	must(f, filepath.Walk(f.root, func(path string, info fs.FileInfo, err error) error {
		if err == nil && !strings.Contains(path, "/checkout/") && !slices.ContainsFunc(seen, func(s fs.FileInfo) bool { return os.SameFile(s, info) }) {
			seen, n = append(seen, info), n+int(info.Size()/bulk)
		}
		return err
	}))
	return n
}

func (f family) packs(m member) []string {
	names, err := filepath.Glob(filepath.Join(m.dir, "mirror.git/objects/pack/*.pack"))
	must(f, err)
	return names
}

func (f family) remove(members ...member) {
	for _, m := range members {
		must(f, os.RemoveAll(m.dir))
	}
	_, err := repo.TrimShared(f.shared(), false)
	must(f, err)
}

func TestHistoryIsKeptOnceAndGoesWithItsLastCheckout(t *testing.T) {
	f := newFamily(t)
	f.origin.Git(t, "tag", "-a", "-m", "First", "v1")
	first, second := f.clone("main"), f.clone("main")
	f.remove(first)
	f.origin.Commit(t, "More", files{"b": "2\n"})
	third := f.clone("main")

	cfg := f.config(f.origin.Source())
	c, err := third.Fork(t.Context(), cfg, second.State(), second.State().LocalBase)
	must(t, err)
	fork := f.checked(member{c, cfg.Dir}, "main~")
	equal(t, 1, f.copies())

	// What they fetch later is shared too.
	f.origin.Commit(t, "Much more", files{"bulk": noise(1)})
	for _, m := range []member{second, third} {
		_, err := m.Sync(t.Context())
		must(t, err)
		must(t, m.Mirror().Git(t.Context(), nil, nil, "fsck", "--strict"))
	}
	equal(t, 2, f.copies())

	f.remove(second, third)
	equal(t, 1, f.copies())
	must(t, os.RemoveAll(fork.dir))
	bytes, err := repo.TrimShared(f.shared(), true)
	must(t, err)
	equal(t, []int{1, 1}, []int{int(bytes / bulk), f.copies()})
	f.remove()
	equal(t, files{}, readAll(t, f.root))
}

func TestClonesThatStartTogetherShare(t *testing.T) {
	f := newFamily(t)
	var wg sync.WaitGroup
	for range 4 {
		cfg := f.config(f.origin.Source())
		wg.Go(func() {
			if _, err := repo.Clone(t.Context(), cfg); err != nil {
				t.Error(err)
			}
		})
	}
	wg.Wait()
	equal(t, 1, f.copies())
}

func TestManySmallFetchesMakeFewPacks(t *testing.T) {
	f := newFamily(t)
	var last member
	for range 10 {
		f.origin.Git(t, "commit", "--allow-empty", "--message=More")
		cfg := f.config(f.origin.Source())
		c, err := repo.Clone(t.Context(), cfg)
		must(t, err)
		last = member{c, cfg.Dir}
	}
	equal(t, []int{1, 2}, []int{f.copies(), len(f.packs(f.checked(last, "main")))})
}

func TestACloneGetsNoMoreThanTheSourceGives(t *testing.T) {
	f := newFamily(t)
	f.origin.Commit(t, "Add a key", files{"key": "hunter2\n"})
	f.origin.Git(t, "tag", "-a", "-m", "The key is hunter2", "dropped", "main~")
	f.origin.Git(t, "tag", "-a", "-m", "Not in the branch", "aside")
	first := f.clone("main")
	writeAll(t, first.Workspace().Root, files{"draft": "mine\n"})
	_, err := first.Snapshot(t.Context())
	must(t, err)
	f.origin.Git(t, "tag", "-d", "dropped")
	f.clone("main")

	f.origin.Git(t, "reset", "--hard", "main~")
	for _, branch := range []string{"one", "two"} {
		f.origin.Git(t, "switch", "--create", branch, "main")
		f.origin.Commit(t, "On "+branch, files{"own": branch})
		f.clone(branch)
	}
	f.clone("main")
	equal(t, 2, f.copies()) // with the key, and without

	f.origin.Git(t, "switch", "--orphan", "pages")
	f.origin.Commit(t, "Unrelated", files{"page": "1\n"})
	f.clone("pages")
}

func TestAFailedFetchLeavesNoHistory(t *testing.T) {
	f := newFamily(t)
	src, ca := serveHTTPS(t, repotest.Bare(t, files{"a": "1\n"}))
	for _, c := range []struct {
		token string
		want  error
	}{{token, nil}, {"wrong", repo.ErrAccessDenied}} {
		cfg := f.config(src)
		cfg.Remote = repo.Git(repo.GitOptions{Token: secret(c.token), CAFile: ca})
		_, err := repo.Clone(t.Context(), cfg)
		if !errors.Is(err, c.want) || (err != nil) != (len(readAll(t, cfg.Dir)) == 0) {
			t.Errorf("with the token %q: %v, and %d files", c.token, err, len(readAll(t, cfg.Dir)))
		}
	}
}

func TestADamagedOrLostStoreHarmsNoLaterClone(t *testing.T) {
	f := newFamily(t)
	pack := f.packs(f.clone("main"))[0]
	data, err := os.ReadFile(pack)
	must(t, err)
	copy(data[len(data)/2:], bytes.Repeat([]byte{1}, 10))
	must(t, errors.Join(os.Chmod(pack, 0o600), os.WriteFile(pack, data, 0o600)))
	second := f.clone("main")

	must(t, os.RemoveAll(f.shared()))
	must(t, second.Mirror().Git(t.Context(), nil, nil, "fsck", "--strict"))
	f.clone("main")
}
