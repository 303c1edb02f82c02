package manifest

import (
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

func TestHostsAreThoseThatAreFetchedFrom(t *testing.T) {
	for name, text := range map[string]string{
		"lake-manifest.json": `{"packages": [{"url": "https://a.test/x"}, {"url": "git@b.test:y.git"}]}`,
		"sub/lakefile.lean":  "require x from git\n  \"https://a.test/x\" @ \"main\"\n-- require z from git \"https://no.test\"\nrequire y from git \"ssh://git@b.test:22/y\"",
		"lakefile.toml":      "homepage = \"https://no.test\"\n[[require]]\ngit = \"https://a.test/x\"\n[[require]]\ngit = {url = 'https://b.test/y'}",
		"package-lock.json":  `{"resolved": "https://a.test/x.tgz", "funding": {"url": "https://no.test"}, "resolved": "git+ssh://git@b.test/y.git#abc"}`,
		"package.json":       `{"homepage": "https://no.test", "dependencies": {"x": "git+https://a.test/x"}, "devDependencies": {"y": "https://b.test/y.tgz"}}`,
		"yarn.lock":          "x:\n  resolved \"https://a.test/x.tgz#abc\"\ny:\n  resolved \"https://b.test/y.tgz\"",
		".npmrc":             "registry=https://user:pw@a.test/\n; registry=https://no.test\n@s:registry=https://b.test:8443/",
		"Cargo.lock":         "source = \"sparse+https://a.test/\"\nsource = \"git+https://b.test/y?rev=1#1\"",
		"Cargo.toml":         "repository = \"https://no.test\"\nx = { git = \"https://a.test/x\" }\n# git = \"https://no.test\"\ny = { git = \"https://B.test/y\" }",
		".cargo/config.toml": "registry = \"sparse+https://a.test/\"\nindex = \"https://b.test/\"",
		"requirements.txt":   "--index-url https://a.test/simple  # see https://no.test\ny @ git+https://b.test/y",
		"pyproject.toml":     "dependencies = [\"x @ https://a.test/x.whl\"]\n[project.urls]\nHomepage = \"https://no.test\"\n[[tool.uv.index]]\nurl = \"https://b.test/simple\"",
		"pom.xml":            "<project xmlns=\"http://no.test\"><url>https://no.test</url><repositories><url>https://a.test/m</url><!-- https://no.test -->\n<url>https://b.test/m</url></repositories>",
		"build.gradle.kts":   "maven { url = uri(\"https://a.test/m\") }\nmaven(\"https://b.test/m\")\n}\npom { url = \"https://no.test\" }",
		"go.mod":             "module no.test/m\nrequire a.test/x v1.0.0\nrequire (\n\tb.test/y/v2 v2.0.0 // indirect\n)",
		".gitmodules":        "[submodule \"x\"]\n\turl = https://a.test/x\n\turl = ../relative\n\turl = git@b.test:y",
	} {
		fromWindows, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(strings.ReplaceAll(text, "\n", "\r\n"))
		for _, saved := range []string{text, fromWindows} {
			hosts, err := Hosts(name, strings.NewReader(saved))
			var got []string
			for _, host := range hosts {
				got = append(got, host.String())
			}
			if !Is(name) || err != nil || strings.Join(got, " ") != "a.test b.test" {
				t.Errorf("%s: got %v, %v", name, got, err)
			}
		}
	}
}

func TestOtherFilesAreNoManifests(t *testing.T) {
	for _, name := range []string{"README.md", "config.toml", "node_modules/x/package.json", "a/testdata/go.mod", "notes.txt"} {
		if Is(name) {
			t.Errorf("%s counts", name)
		}
	}
}
