package sandbox

import (
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestRegistriesAreTheUsersOrTheDefaults(t *testing.T) {
	for _, c := range []struct{ program, variables, file, content, want string }{
		{},
		{program: "go", want: "proxy.golang.org:443 storage.googleapis.com:443 sum.golang.org:443"},
		{program: "go", variables: "GOPROXY=u:secret@a.test|http://b.test:8080,direct", file: ".config/go/env",
			content: "GOPROXY=https://no.test\nGOSUMDB=s.test+key https://u:secret@c.test", want: "a.test:443 b.test:8080 c.test:443"},
		{program: "pip", variables: "PIP_CONFIG_FILE=/dev/null", want: "files.pythonhosted.org:443 pypi.org:443"},
		{program: "pip", file: ".pip/pip.conf", want: "a.test:443 b.test:80 c.test:443",
			content: "[global]\nindex-url: https://u:se@cret/secret@a.test\nextra_index_url =\n  http://b.test/?t=secret\n  https://c.test\n"},
		{program: "uv", variables: "UV_INDEX=own=https://u:secret@b.test", file: ".config/uv/uv.toml",
			content: "[[index]]\nurl = 'https://u:secret@a.test'\ndefault = true", want: "a.test:443 b.test:443"},
		{program: "npm", variables: "NPM_CONFIG_REGISTRY=https://u:secret@a.test URL=https://c.test", file: ".npmrc",
			content: "registry=https://a.test\n@s:registry=\"https://b.test/@s/\"\n@t:registry=${URL}/t\n_auth=secret", want: "a.test:443 b.test:443 c.test:443"},
		{program: "cargo", variables: "CARGO_REGISTRIES_A_INDEX=sparse+https://a.test/ CARGO_REGISTRIES_A_TOKEN=secret",
			want: "a.test:443 index.crates.io:443 static.crates.io:443"},
		{program: "cargo", file: ".cargo/config.toml", want: "a.test:443",
			content: "[source.crates-io]\nreplace-with = 'a'\n[source.a]\nregistry = 'sparse+https://u:secret@a.test/'"},
		{program: "java", file: ".m2/settings.xml", want: "a.test:443 repo.maven.apache.org:443",
			content: "<settings><profiles><profile><repositories><repository><url>https://u:secret@a.test</url></repository></repositories></profile></profiles></settings>"},
		{program: "lake", want: "github.com:443 release-assets.githubusercontent.com:443 reservoir.lean-lang.org:443"},
	} {
		home := t.TempDir()
		for name, content := range map[string]string{"bin/" + c.program: "", c.file: c.content} {
			if path := filepath.Join(home, name); name != "" && name != "bin/" {
				if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(content), 0o700)); err != nil {
					t.Fatal(err)
				}
			}
		}
		r, err := New(None(), Options{Network: true, Environ: append(strings.Fields(c.variables), "HOME="+home, "PATH="+home+"/bin")})
		if err != nil {
			t.Fatal(err)
		}
		var got []string
		for _, target := range r.registries() {
			got = append(got, target.String())
		}
		slices.Sort(got)
		if diff := cmp.Diff(c.want, strings.Join(got, " ")); diff != "" {
			t.Errorf("%s (-want +got):\n%s", c.program, diff)
		}
		if given := strings.Join(slices.AppendSeq(r.env.list(), maps.Values(r.found.files)), "\n"); strings.Contains(given, "secret") {
			t.Errorf("%s: commands get credentials:\n%s", c.program, given)
		}
	}
}

func BenchmarkNew(b *testing.B) {
	for b.Loop() {
		if _, err := New(None(), Options{Environ: os.Environ()}); err != nil {
			b.Fatal(err)
		}
	}
}
