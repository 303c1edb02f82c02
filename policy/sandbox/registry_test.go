package sandbox_test

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/lode-agent/lode/policy/egress"
	"github.com/lode-agent/lode/policy/sandbox"
	"github.com/lode-agent/lode/policy/sandbox/sandboxtest"
)

func zipped(t *testing.T, files map[string]string) string {
	var out bytes.Buffer
	w := zip.NewWriter(&out)
	for name, content := range files {
		f, err := w.Create(name)
		must(t, err)
		fmt.Fprint(f, content)
	}
	must(t, w.Close())
	return out.String()
}

func tarred(t *testing.T, files map[string]string) string {
	var out bytes.Buffer
	compressed := gzip.NewWriter(&out)
	w := tar.NewWriter(compressed)
	must(t, errors.Join(w.AddFS(os.DirFS(tree(t, files))), w.Close(), compressed.Close()))
	return out.String()
}

// serveRegistries serves dir/HOST/PATH. Its dialer knows only names in .test, and connects to nothing else.
func serveRegistries(t *testing.T, dir string) egress.Dialer {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "" {
			t.Errorf("%s got credentials", r.Host)
		}
		http.FileServer(http.Dir(filepath.Join(dir, r.Host))).ServeHTTP(w, r)
	}))
	t.Cleanup(server.Close)
	return egress.Dialer{
		Lookup: func(_ context.Context, host string) ([]netip.Addr, error) {
			if !strings.HasSuffix(host, ".test") {
				return nil, errors.New("no such host")
			}
			return []netip.Addr{netip.MustParseAddr("10.0.0.1")}, nil
		},
		Connect: func(ctx context.Context, _ netip.AddrPort) (net.Conn, error) {
			return new(net.Dialer).DialContext(ctx, "tcp", server.Listener.Addr().String())
		},
	}
}

// The package managers are real, and the registries are doubles.
func TestPackageManagersUseTheUsersRegistriesThroughTheProxy(t *testing.T) {
	crate := tarred(t, map[string]string{"dep-1.0.0/Cargo.toml": "[package]\nname = 'dep'\nversion = '1.0.0'", "dep-1.0.0/src/lib.rs": ""})
	const pom = "<project><modelVersion>4.0.0</modelVersion>%s<packaging>pom</packaging></project>"
	const parent = "<groupId>g</groupId><artifactId>dep</artifactId><version>1</version>"
	served := tree(t, map[string]string{
		"go.test/dep.test/d/@v/v1.0.0.info": `{"Version":"v1.0.0"}`,
		"go.test/dep.test/d/@v/v1.0.0.mod":  "module dep.test/d\n",
		"go.test/dep.test/d/@v/v1.0.0.zip":  zipped(t, map[string]string{"dep.test/d@v1.0.0/d.go": "package d"}),

		"pip.test/simple/dep/index.html": `<!DOCTYPE html><a href="/dep-1-py3-none-any.whl">dep</a>`,
		"pip.test/dep-1-py3-none-any.whl": zipped(t, map[string]string{
			"dep.py": "", "dep-1.dist-info/RECORD": "",
			"dep-1.dist-info/METADATA": "Metadata-Version: 2.1\nName: dep\nVersion: 1\n",
			"dep-1.dist-info/WHEEL":    "Wheel-Version: 1.0\nRoot-Is-Purelib: true\n",
		}),

		"npm.test/dep":     `{"name":"dep","versions":{"1.0.0":{"name":"dep","version":"1.0.0","dist":{"tarball":"http://npm.test/dep.tgz"}}}}`,
		"npm.test/dep.tgz": tarred(t, map[string]string{"package/package.json": `{"name":"dep","version":"1.0.0"}`}),

		"cargo.test/config.json":           `{"dl":"http://cargo.test/dl"}`,
		"cargo.test/3/d/dep":               fmt.Sprintf(`{"name":"dep","vers":"1.0.0","deps":[],"features":{},"cksum":"%x"}`, sha256.Sum256([]byte(crate))),
		"cargo.test/dl/dep/1.0.0/download": crate,

		"maven.test/g/dep/1/dep-1.pom": fmt.Sprintf(pom, parent),

		"lake.test/v1/packages/o/dep": `{"name":"dep","fullName":"o/dep","sources":[{"type":"git","gitUrl":"http://lake.test/dep/.git","defaultBranch":"main"}]}`,
		"lake.test/dep/lakefile.toml": `name = "dep"`,
	})
	sh(t, unconfined(t, sandbox.Options{}), `cd "$1"; git init -b main; git add .; git commit -m first; git update-server-info`, served+"/lake.test/dep")
	dialer := serveRegistries(t, served)

	home := tree(t, map[string]string{
		".config/go/env":       "GOPROXY=http://me:secret@go.test\nGOSUMDB=off\n",
		".config/pip/pip.conf": "[global]\nindex-url = http://me:secret@pip.test/simple\ntrusted-host =\n  pip.test\n",
		".npmrc":               "registry=http://npm.test/\n//npm.test/:_authToken=secret\n",
		".cargo/config.toml":   "[source.crates-io]\nreplace-with = 'own'\n[registries.own]\nindex = 'sparse+http://cargo.test/'\ntoken = 'secret'",
		".m2/settings.xml": `<settings><servers><server><id>own</id><password>secret</password></server></servers>
			<mirrors><mirror><id>own</id><mirrorOf>*</mirrorOf><url>http://maven.test</url></mirror></mirrors></settings>`,
	})
	environ := []string{"HOME=" + home, "PATH=" + os.Getenv("PATH"), "RESERVOIR_API_URL=http://lake.test/v1"}
	for name, dir := range map[string]string{"RUSTUP_HOME": ".rustup", "ELAN_HOME": ".elan", "PYENV_ROOT": ".pyenv"} {
		environ = append(environ, name+"="+filepath.Join(os.Getenv("HOME"), dir))
		if value := os.Getenv(name); value != "" {
			environ = append(environ, name+"="+value)
		}
	}
	project := map[string]string{
		"go.mod":            "module p\ngo 1.21\nrequire dep.test/d v1.0.0\n",
		"package.json":      `{"dependencies":{"dep":"1.0.0"}}`,
		"package-lock.json": `{"lockfileVersion":3,"packages":{"":{"dependencies":{"dep":"1.0.0"}},"node_modules/dep":{"version":"1.0.0"}}}`,
		"Cargo.toml":        "[package]\nname = 'p'\nversion = '0.1.0'\n[dependencies]\ndep = '1'",
		"src/lib.rs":        "",
		"pom.xml":           fmt.Sprintf(pom, "<parent>"+parent+"<relativePath/></parent><artifactId>p</artifactId>"),
		"lakefile.toml":     "name = 'p'\n[[require]]\nname = 'dep'\nscope = 'o'\n",
	}

	onEachBackEnd(t, func(t *testing.T, b sandbox.Backend) {
		if !b.Info().Proxy {
			t.Skip("this back end has no proxy here")
		}
		box := newBox(t, b, tree(t, project), sandbox.Options{Environ: environ, Proxy: true, Dialer: dialer})
		for program, script := range map[string]string{
			"go":    `go mod download; test -e ~/go/pkg/mod/dep.test/d@v1.0.0/d.go`,
			"pip":   `pip install --disable-pip-version-check --no-compile --target lib dep; test -e lib/dep.py`,
			"npm":   `npm ci --no-audit --no-update-notifier; test -e node_modules/dep/package.json`,
			"cargo": `cargo fetch; test -e ~/.cargo/registry/cache/*/dep-1.0.0.crate`,
			"mvn":   `MAVEN_OPTS=-XX:TieredStopAtLevel=1 mvn -B validate; test -e ~/.m2/repository/g/dep/1/dep-1.pom`,
			"lake":  `lake update; test -e .lake/packages/dep/lakefile.toml`,
		} {
			t.Run(program, func(t *testing.T) {
				sandboxtest.Need(t, program)
				sh(t, box, script)
			})
		}
		equal(t, sh(t, box, `env | grep secret || grep -rl secret ~ || true`), "")
	})
}
