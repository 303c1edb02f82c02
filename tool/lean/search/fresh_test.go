package search

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/lode-agent/lode/policy/sandbox"
)

const compiledShop = ".lake/build/lib/lean/Shop"

func TestSourceTextGivesWhatTheBuildDoes(t *testing.T) {
	built, unbuilt := builtShop(t), newProject(t, map[string]string{"Shop.lean": shop})
	for _, query := range []string{
		"Shop.Cart", "Cart.prices", "Size.large", "Shop.helper", "Shop.old", "Cart.total", "customer",
		"Shop.Cart.total (Shop.merge _ _) = _", "Shop.Cart.total, Shop.merge", "c : Shop.Cart\n⊢ (c ⊎ c).total = c.total + c.total",
	} {
		q := Query{Text: query, Limit: 1, Source: !strings.Contains(query, "Size") && !strings.Contains(query, "prices")}
		got, want := unbuilt.ask(q).Hits, built.ask(q).Hits
		if len(got) != 1 || !got[0].Unbuilt || want[0].Unbuilt {
			t.Fatalf("%s: got %+v, and built %+v", query, got, want)
		}
		want[0].Unbuilt, want[0].Signature = true, got[0].Signature
		equal(t, got, want)
	}
	equal(t, unbuilt.ask(Query{Text: "total_merge"}).Hits[0].Signature, "Shop.total_merge (a : Cart) (b : Cart) : (a ⊎ b).total = a.total + b.total")
	equal(t, unbuilt.names("commented_out"), nil)
	unbuilt.notes("source text", "not built", "Shop")
}

func TestEveryChangeShows(t *testing.T) {
	p := builtShop(t)
	unbuilt := func(name string) bool {
		t.Helper()
		p.settle()
		return p.ask(Query{Text: `"` + name + `"`}).Hits[0].Unbuilt
	}
	equal(t, unbuilt("total_merge"), false)

	// Neither its size nor its time tells of this edit.
	path := filepath.Join(p.dir, "Shop.lean")
	before := get(os.Stat(path))(t).ModTime()
	p.write(map[string]string{"Shop.lean": strings.ReplaceAll(shop, "total_merge", "total_union")})
	must(t, os.Chtimes(path, before, before))
	equal(t, unbuilt("total_union"), true)
	equal(t, p.names("total_merge"), nil)
	p.notes("edited since the last build", "Shop")

	p.write(map[string]string{"Shop.lean": strings.ReplaceAll(shop, "\n", "\r\n")})
	equal(t, unbuilt("total_merge"), false)

	// A module out of a cache has no hash of its source, so times must tell.
	p.write(map[string]string{compiledShop + ".trace": `{"depHash":"1"}`})
	must(t, os.Chtimes(path, time.Time{}, time.Now().Add(time.Minute)))
	equal(t, unbuilt("total_merge"), true)
	must(t, os.Chtimes(path, time.Time{}, before.Add(-time.Minute)))
	equal(t, unbuilt("total_merge"), false)

	must(t, os.Truncate(filepath.Join(p.dir, compiledShop+".olean"), 2000))
	equal(t, unbuilt("total_merge"), true)
	p.notes("built, but unreadable", "Shop")

	p.write(map[string]string{"New/odd name.lean": "\ufefftheorem brand_new : True := trivial"})
	equal(t, unbuilt("brand_new"), true)
	equal(t, p.ask(Query{Text: "brand_new"}).Hits[0].Import, "import New.«odd name»")
	must(t, os.Remove(path))
	equal(t, p.names("total_merge"), nil)
}

func TestDependenciesAreFoundOrNamed(t *testing.T) {
	p := newProject(t, map[string]string{
		"lakefile.toml": library("A") + "[[require]]\nname = \"near\"\npath = \"vendor/near\"\n[[require]]\nname = \"unlocked\"\ngit = \"x\"\n",
		"lake-manifest.json": `{"packagesDir": ".deps", "packages": [{"type": "git", "name": "«far-off»", "subDir": "lean"},
			{"type": "git", "name": "absent", "subDir": null}, {"type": "path", "name": "outside", "dir": "../outside"}]}`,
		"vendor/near/lakefile.lean":         "package near\nrequire deep from \"..\" / \"..\" / \".deep\"\nlean_lib Near where\n  srcDir := \"src\"\n",
		"vendor/near/lake-manifest.json":    `{"packages": [{"type": "git", "name": "ignored"}]}`,
		"vendor/near/src/Near/Basic.lean":   "theorem found_near : True := trivial",
		".deep/lakefile.toml":               library("Deep"),
		".deep/Deep.lean":                   "theorem found_deep : True := trivial",
		".deps/far-off/lean/lakefile.toml":  library("Far") + library("FarTest"),
		".deps/far-off/lean/Far.lean":       "theorem found_far : True := trivial",
		".deps/far-off/lean/FarTest/T.lean": "theorem found_test : True := trivial",
		"extra/lakefile.toml":               library("Extra"),
		"extra/Extra.lean":                  "theorem found_extra : True := trivial",
		"../outside/lakefile.toml":          library("Secret"),
		"../outside/Secret.lean":            "theorem found_secret : True := trivial",
	})
	must(t, os.Symlink("../outside/Secret.lean", p.dir+"/Link.lean"))
	must(t, os.Symlink("../outside", p.dir+"/Linked"))
	must(t, os.Symlink(".", p.dir+"/Loop"))
	must(t, syscall.Mkfifo(p.dir+"/Pipe.lean", 0o600))
	modules := func() map[string]string {
		found := map[string]string{}
		for _, hit := range p.ask(Query{Text: `"found_"`}).Hits {
			found[hit.Name] = hit.Module
		}
		return found
	}
	equal(t, modules(), map[string]string{"found_near": "Near.Basic", "found_deep": "Deep", "found_far": "Far", "found_extra": "Extra"})
	p.notes("not built", "Far, of far-off")
	p.notes("absent was not searched", "does not exist")
	p.notes("unlocked was not searched")
	p.notes("outside was not searched")
	p.notes("Not searched", "Link")
	p.notes("Not searched", "Pipe")
	if notes := fmt.Sprint(p.ask(Query{Text: "x"}).Notes); strings.Contains(notes, "ignored") {
		t.Errorf("a dependency's own manifest was followed: %s", notes)
	}

	p.write(map[string]string{".deps/absent/lakefile.toml": library("Absent"), ".deps/absent/Absent.lean": "theorem found_late : True := trivial"})
	p.settle()
	equal(t, modules()["found_late"], "Absent")
}

func TestTheIndexIsKeptAndMended(t *testing.T) {
	p := builtShop(t)
	want := p.names("total_merge")
	files := p.segmentFiles()
	core := get(filepath.Glob(filepath.Join(p.opts.Shared, "*", "*"+segmentSuffix)))(t)
	for _, file := range core {
		if strings.Contains(string(get(os.ReadFile(file))(t)), "total_merge") {
			t.Error("the shared index has a project's declaration")
		}
	}
	p.reopen()
	equal(t, p.names("total_merge"), want)
	equal(t, get(filepath.Glob(filepath.Join(p.opts.Shared, "*", "*"+segmentSuffix)))(t), core)

	// What a crash or a bad disk may leave.
	must(t, p.Close())
	must(t, os.Truncate(p.segmentFiles()[0], 500))
	data := get(os.ReadFile(core[0]))(t)
	clear(data[200:])
	must(t, os.WriteFile(core[0], data, 0o600))
	leftover := filepath.Join(filepath.Dir(files[0]), ".half-written")
	must(t, os.WriteFile(leftover, nil, 0o600))
	p.reopen()
	equal(t, p.names("total_merge"), want)
	equal(t, p.names("Nat.add_comm")[0], "Nat.add_comm")
	if statOf(leftover).exists() {
		t.Error("a half-written file stays")
	}

	p.opts.Private = filepath.Join(p.dir, "Shop.lean", "no directory")
	p.reopen()
	equal(t, p.names("total_merge"), want)
}

func TestAToolchainThatACommandNamesIsNotShared(t *testing.T) {
	p := newProject(t, map[string]string{"bin/lake": "#!/bin/sh\n", "bin/lean": "#!/bin/sh\ncat prefix\n", "prefix": "/nowhere"})
	must(t, errors.Join(os.Chmod(p.dir+"/bin/lake", 0o700), os.Chmod(p.dir+"/bin/lean", 0o700)))
	runner := get(sandbox.New(sandbox.None(), sandbox.Options{Environ: []string{"PATH=" + p.dir + "/bin:" + shared.path}}))(t)
	p.ws.Box, p.opts.Shared = runner.Box(sandbox.Mounts{Dir: p.dir}), t.TempDir()
	if _, err := p.Search(t.Context(), Query{Text: "x"}); err == nil || !strings.Contains(err.Error(), `"/nowhere" has no`) {
		t.Errorf("got %v", err)
	}
	p.write(map[string]string{"prefix": p.dir + "/.own", ".own/" + coreLibrary: "of a later format", ".own/src/lean/Init.lean": "def fromSource := 1"})
	equal(t, p.names("fromSource"), []string{"fromSource"})
	p.notes("built, but unreadable", "Init, of the toolchain")
	equal(t, len(get(os.ReadDir(p.opts.Shared))(t)), 0)
}

func TestOnlyWhatChangedIsIndexedAgain(t *testing.T) {
	files := map[string]string{}
	for i := range smallSegment {
		files[fmt.Sprintf("M%d.lean", i)] = fmt.Sprintf("theorem fact%d : True := trivial", i)
	}
	p := newProject(t, files)
	p.names("fact1")
	large := p.segmentFiles()[0]
	for i := range 2 * maxSmallSegments {
		p.write(map[string]string{fmt.Sprintf("M%d.lean", i): fmt.Sprintf("theorem edited%d : True := trivial", i)})
		equal(t, len(p.ask(Query{Text: `"edited"`, Limit: 50}).Hits), i+1)
	}
	equal(t, p.names(`"fact23"`), nil)
	// Once the files have settled, which a slow machine lets them, all are read once more.
	if n := len(p.segmentFiles()); n > maxSmallSegments+2 || !statOf(large).exists() && !statOf(p.dir+"/M63.lean").settled() {
		t.Errorf("there are %d segments, and the first is there: %v", n, statOf(large).exists())
	}
}

func TestProcessesShareADirectory(t *testing.T) {
	p := builtShop(t)
	canceled, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := p.Search(canceled, Query{Text: "x"}); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
	var group errgroup.Group
	for i := range 3 {
		group.Go(func() error {
			x := New(p.ws, p.opts)
			defer x.Close()
			for round := range 5 {
				name := fmt.Sprintf("own_%d_%d", i, round)
				if err := os.WriteFile(fmt.Sprintf("%s/M%d.lean", p.dir, i), []byte("def "+name+" := 1"), 0o600); err != nil {
					return err
				}
				if found, err := x.Search(t.Context(), Query{Text: name}); err != nil || len(found.Hits) != 1 {
					return fmt.Errorf("%s: got %+v: %w", name, found, err)
				}
			}
			return nil
		})
	}
	must(t, group.Wait())
}
