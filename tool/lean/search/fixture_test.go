package search

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/lode-agent/lode/policy/sandbox"
	"github.com/lode-agent/lode/policy/sandbox/sandboxtest"
	"github.com/lode-agent/lode/repo"
	"github.com/lode-agent/lode/tool/lean/leantest"
)

const shop = `namespace Shop

/-- A basket of prices. -/
structure Cart where
  /-- In cents. -/
  prices : List Nat
  owner : String

inductive Size | small | large (extra : Nat)

/-- Adds up what the customer owes. -/
def Cart.total (c : Cart) : Nat := c.prices.sum

def merge (a b : Cart) : Cart := { a with prices := a.prices ++ b.prices }

infixl:65 " ⊎ " => merge

variable (a : Cart) {unused : Nat}

private theorem helper : a.total = a.prices.sum := rfl

-- theorem commented_out : False := sorry
@[simp] theorem total_merge (b : Cart) :
    (a ⊎ b).total = a.total + b.total := by
  simp [Cart.total, merge]

@[deprecated total_merge (since := "2025")]
theorem old (b : Cart) : (a ⊎ b).total = a.total + b.total := total_merge a b

end Shop
`

// shared is what all tests use: a small toolchain, its index, and a built project to copy.
var shared struct {
	dir  string
	once sync.Once
	path string
}

func TestMain(m *testing.M) {
	m.Run()
	_ = os.RemoveAll(shared.dir)
}

// A project is a workspace with an index.
type project struct {
	testing.TB
	*Index
	dir string
}

func library(name string) string {
	return "name = \"" + name + "\"\ndefaultTargets = [\"" + name + "\"]\n[[lean_lib]]\nname = \"" + name + "\"\n"
}

func newProject(t testing.TB, files map[string]string) *project {
	sandboxtest.Need(t, "lake")
	shared.once.Do(func() {
		shared.dir = get(filepath.EvalSymlinks(get(os.MkdirTemp("", "lode-search-"))(t)))(t)
		shared.path = get(leantest.SmallToolchain(filepath.Join(shared.dir, "toolchain")))(t)
	})
	p := &project{TB: t, dir: filepath.Join(get(filepath.EvalSymlinks(t.TempDir()))(t), "my projé")}
	p.write(files)
	runner := get(sandbox.New(sandbox.None(), sandbox.Options{Environ: []string{"PATH=" + shared.path, "HOME=" + os.Getenv("HOME")}}))(t)
	ws := &repo.Workspace{Root: p.dir, Box: runner.Box(sandbox.Mounts{Dir: p.dir})}
	p.Index = New(ws, Options{Shared: filepath.Join(shared.dir, "index"), Private: t.TempDir()})
	t.Cleanup(func() { _ = p.Close() })
	return p
}

var buildShop sync.Once

// builtShop returns a copy of a project that Lake has built.
func builtShop(t testing.TB) *project {
	p := newProject(t, map[string]string{"lakefile.toml": library("Shop"), "Shop.lean": shop})
	built := filepath.Join(shared.dir, "built")
	buildShop.Do(func() {
		must(t, os.CopyFS(built, os.DirFS(p.dir)))
		lake := exec.Command("lake", "build")
		lake.Dir = built
		if out, err := lake.CombinedOutput(); err != nil {
			t.Fatalf("%v\n%s", err, out)
		}
	})
	must(t, os.CopyFS(filepath.Join(p.dir, ".lake"), os.DirFS(filepath.Join(built, ".lake"))))
	return p
}

// reopen stands for a new process.
func (p *project) reopen() {
	must(p, p.Close())
	p.Index = New(p.ws, p.opts)
}

// settle has the index trust the times of its files, as it does once they are old.
func (p *project) settle() {
	if p.survey != nil {
		p.survey.unsettled = false
		for _, l := range p.survey.listings {
			l.unsettled = false
		}
	}
}

func (p *project) write(files map[string]string) {
	for name, content := range files {
		path := filepath.Join(p.dir, name)
		must(p, os.MkdirAll(filepath.Dir(path), 0o700))
		must(p, os.WriteFile(path, []byte(content), 0o600))
	}
}

func (p *project) ask(q Query) Result {
	p.Helper()
	return get(p.Search(p.Context(), q))(p)
}

func (p *project) names(text string) []string {
	p.Helper()
	return namesOf(p.ask(Query{Text: text}))
}

func namesOf(r Result) (names []string) {
	for _, hit := range r.Hits {
		names = append(names, hit.Name)
	}
	return names
}

// notes checks that a search has a note with all the parts.
func (p *project) notes(parts ...string) {
	p.Helper()
	notes := p.ask(Query{Text: "anything"}).Notes
	if !slices.ContainsFunc(notes, func(note string) bool {
		return !slices.ContainsFunc(parts, func(part string) bool { return !strings.Contains(note, part) })
	}) {
		p.Errorf("no note has %q: %q", parts, notes)
	}
}

func (p *project) segmentFiles() []string {
	return get(filepath.Glob(filepath.Join(p.opts.Private, "*", "*"+segmentSuffix)))(p)
}

func equal[T any](t testing.TB, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func get[T any](value T, err error) func(testing.TB) T {
	return func(t testing.TB) T {
		t.Helper()
		must(t, err)
		return value
	}
}
