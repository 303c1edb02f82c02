package writer_test

import (
	"archive/zip"
	"context"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"maps"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/lode-agent/lode/lode"
	"github.com/lode-agent/lode/lode/writer"
	"github.com/lode-agent/lode/policy/egress"
	"github.com/lode-agent/lode/policy/sandbox"
	"github.com/lode-agent/lode/policy/sandbox/landlock"
	"github.com/lode-agent/lode/policy/sandbox/sandboxtest"
	"github.com/lode-agent/lode/provider/scripted"
	"github.com/lode-agent/lode/repo/repotest"
)

func TestMain(m *testing.M) {
	landlock.Init()
	m.Run()
}

// dependency imports nothing of the standard library, which takes long to compile.
var dependency = map[string]string{
	"go.mod":         "module dep.test/d\n",
	"d.go":           "package d\nimport _ \"dep.test/d/inner\"\n",
	"inner/inner.go": "package inner\n",
	"extra/extra.go": "package extra\n",
}

// goSum returns the hash that go.sum has for files.
func goSum(prefix string, files map[string]string) string {
	h := sha256.New()
	for _, name := range slices.Sorted(maps.Keys(files)) {
		fmt.Fprintf(h, "%x  %s\n", sha256.Sum256([]byte(files[name])), prefix+name)
	}
	return "h1:" + base64.StdEncoding.EncodeToString(h.Sum(nil))
}

// A goDesk has a Go project, and a double of the module proxy with every version of its dependency.
type goDesk struct {
	*desk
	downloads atomic.Int32
}

func newGoDesk(t *testing.T, backend string) *goDesk {
	if testing.Short() {
		t.Skip("-short leaves out tests that run the go command")
	}
	sandboxtest.Need(t, "go", backend)
	d := &goDesk{desk: &desk{host: &host{t: t, origin: repotest.Bare(t, map[string]string{
		"go.mod": "module shop\ngo 1.21\nrequire dep.test/d v1.0.0\n",
		"go.sum": fmt.Sprintf("dep.test/d v1.0.0 %s\ndep.test/d v1.0.0/go.mod %s\n",
			goSum("dep.test/d@v1.0.0/", dependency), goSum("", map[string]string{"go.mod": dependency["go.mod"]})),
		"shop.go":      "package shop\nimport _ \"dep.test/d\"\nimport _ \"shop/cart\"\n",
		"cart/cart.go": "package cart\n",
	})}}}
	proxy := httptest.NewServer(http.HandlerFunc(d.serveModule))
	t.Cleanup(proxy.Close)
	runner, _, err := writer.NewSandbox(t.Context(), backend, sandbox.Options{
		Environ: []string{"PATH=" + os.Getenv("PATH"), "GOPROXY=http://go.test", "GOSUMDB=off"}, Proxy: true,
		Dialer: egress.Dialer{
			Lookup: func(context.Context, string) ([]netip.Addr, error) {
				return []netip.Addr{netip.MustParseAddr("203.0.113.1")}, nil
			},
			Connect: func(context.Context, netip.AddrPort) (net.Conn, error) {
				return net.Dial("tcp", proxy.Listener.Addr().String())
			},
		},
	})
	must(t, err)
	d.settings = writer.Settings{Dir: t.TempDir(), Sandbox: runner, Local: true, Model: d, CheckCommand: "true"}
	d.restart()
	t.Cleanup(func() { must(t, d.engine.Close()) })
	return d
}

func (d *goDesk) serveModule(w http.ResponseWriter, r *http.Request) {
	file, ok := strings.CutPrefix(r.URL.Path, "/dep.test/d/@v/")
	switch version := strings.TrimSuffix(file, filepath.Ext(file)); {
	case !ok:
		http.NotFound(w, r)
	case file == version+".info":
		fmt.Fprintf(w, `{"Version": %q}`, version)
	case file == version+".mod":
		fmt.Fprint(w, dependency["go.mod"])
	case file == version+".zip":
		d.downloads.Add(1)
		archive := zip.NewWriter(w)
		defer archive.Close()
		for name, content := range dependency {
			f, _ := archive.Create("dep.test/d@" + version + "/" + name) // the go command reports a broken archive
			fmt.Fprint(f, content)
		}
	}
}

func (d *goDesk) start(spec lode.Spec) {
	var err error
	spec.Source = d.origin.Source()
	d.session, err = d.engine.Create(d.t.Context(), spec)
	must(d.t, err)
}

func (d *goDesk) bash(script string) string {
	d.replies = append(d.replies, runs(script))
	run, _ := d.session.Run(d.t.Context(), "Go.")
	return saidBy("bash", run)
}

// works checks which packages of the dependency go test compiles and vets, and how many downloads there have been.
func (d *goDesk) works(downloads int32, packages ...string) {
	d.t.Helper()
	said := d.bash(`go test -x ./... 2>~/log || { tail ~/log; exit 1; }
		grep -E '/compile .* -p dep.test' ~/log | grep -Eo ' -p \S+' | cut -c5- | sort | sed 's/^/compiled /'
		grep -Eo '"ID": "dep.test[^"]*' ~/log | cut -c8- | sort | sed 's/^/vetted /'`)
	want := []string{"exit code 0"}
	for _, work := range []string{"compiled ", "vetted "} {
		for _, name := range packages {
			want = append(want, work+name)
		}
	}
	got := slices.DeleteFunc(strings.Split(said, "\n"), func(line string) bool { return line == "" || strings.HasPrefix(line, "?") })
	if diff := cmp.Diff(want, got); diff != "" || d.downloads.Load() != downloads {
		d.t.Errorf("%d downloads, want %d; (-want +got):\n%s", d.downloads.Load(), downloads, diff)
	}
}

func TestSessionsOfOneOwnerShareGoDependencies(t *testing.T) {
	t.Parallel()
	for _, backend := range []string{"bwrap", "landlock"} {
		t.Run(backend, func(t *testing.T) {
			t.Parallel()
			d := newGoDesk(t, backend)
			importExtra := []scripted.Reply{writes("extra.go", "package shop\nimport _ \"dep.test/d/extra\"\n")}

			// What a session wrote is not compiled for others, and it cannot change what is.
			d.start(lode.Spec{})
			d.replies = importExtra
			d.works(1, "dep.test/d/extra")
			contains(t, d.bash(`for f in $(find ~/.cache ~/go -type l) $GOCACHE/shared/new; do { echo x >>$f; } 2>/dev/null && echo wrote $f; done | wc -l`), "\n0")

			d.restart()
			d.start(lode.Spec{})
			d.works(1)
			d.replies = importExtra
			d.works(1, "dep.test/d/extra")
			contains(t, d.bash(`go mod verify && go get dep.test/d@v1.1.0 && go get dep.test/d@v1.0.0`), "exit code 0", "all modules verified")

			must(t, os.RemoveAll(filepath.Join(d.settings.Dir, "cache")))
			d.works(3) // a second step
			must(t, os.RemoveAll(filepath.Join(d.settings.Dir, "cache")))
			contains(t, d.bash("go test -x ./... 2>&1 | grep -c '/compile .* -p dep.test/d/inner'"), "\n1") // too soon for a third
			d.works(3)
		})
	}
}

func TestGoDependenciesAreFetchedOnlyAsTheSessionMay(t *testing.T) {
	t.Parallel()
	d := newGoDesk(t, "bwrap")
	d.start(lode.Spec{Owner: "ann"})
	d.works(1)

	d.start(lode.Spec{Owner: "bob", Hosts: egress.Of()})
	contains(t, d.bash("go test ./..."), "exit code 1", "refused a connection to go.test")
	if n := d.downloads.Load(); n != 1 {
		t.Errorf("%d downloads, want 1", n)
	}
}

func TestNothingIsSharedWithoutAGoProjectAndACommand(t *testing.T) {
	t.Parallel()
	d := newGoDesk(t, "bwrap")
	d.start(lode.Spec{})
	d.play(lode.EventFinished, writes("notes", "Later.\n"))
	d.origin = repotest.Bare(t, map[string]string{"README": "No Go here.\n"})
	d.start(lode.Spec{})
	d.bash("go test ./...")
	if caches, _ := filepath.Glob(filepath.Join(d.settings.Dir, "cache", "*", "go")); caches != nil {
		t.Errorf("there are caches: %q", caches)
	}
}
