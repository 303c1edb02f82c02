package kind

import (
	"cmp"
	"encoding/json"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"
)

const maxManifestBytes = 1 << 20

// A proposal gives the check for a project that has one of its manifests, or "" if it knows none.
type proposal struct {
	manifests []string
	check     func(d directory, manifest string) string
}

// proposals are in order of preference. A package.json or a Makefile often only serves a project in another language.
var proposals = []proposal{
	{[]string{"go.work"}, always("go test work")},
	{[]string{"go.mod"}, always("go test ./...")},
	{[]string{"Cargo.toml"}, always("cargo test")},
	{[]string{"pom.xml"}, always("mvn --batch-mode --quiet test")},
	{[]string{"build.gradle", "build.gradle.kts", "settings.gradle", "settings.gradle.kts"}, gradle},
	{[]string{"pyproject.toml", "setup.py", "setup.cfg", "pytest.ini", "requirements.txt"}, python},
	{[]string{"package.json"}, node},
	{[]string{"deno.json", "deno.jsonc"}, always("deno test")},
	{[]string{"mix.exs"}, always("mix test")},
	{[]string{"Package.swift"}, always("swift test")},
	{[]string{"build.zig"}, always("zig build test")},
	{[]string{"dune-project"}, always("dune build @all @runtest")},
	{[]string{"stack.yaml"}, always("stack test")},
	{[]string{"GNUmakefile", "makefile", "Makefile"}, makeTarget},
	{[]string{"CMakeLists.txt"}, always(`cmake -B "$HOME/build" && cmake --build "$HOME/build" && ctest --test-dir "$HOME/build" --output-on-failure`)},
	{[]string{"Gemfile", "composer.json", "_CoqProject", "_RocqProject"}, always("")},
}

type directory struct {
	files fs.FS
	path  string
}

// propose returns the first manifest that gives a check, or else the first of any.
func (d directory) propose() (manifest, check string) {
	for _, p := range proposals {
		if i := slices.IndexFunc(p.manifests, func(name string) bool { return d.has(name) }); i >= 0 {
			if check := p.check(d, p.manifests[i]); check != "" {
				return p.manifests[i], check
			}
			manifest = cmp.Or(manifest, p.manifests[i])
		}
	}
	return manifest, ""
}

// has reports whether any of the names is a regular file.
func (d directory) has(names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool {
		info, err := fs.Stat(d.files, path.Join(d.path, name))
		return err == nil && info.Mode().IsRegular()
	})
}

// read returns "" for a file that is missing, huge or not regular.
func (d directory) read(name string) string {
	name = path.Join(d.path, name)
	if info, err := fs.Stat(d.files, name); err != nil || !info.Mode().IsRegular() || info.Size() > maxManifestBytes {
		return ""
	}
	data, _ := fs.ReadFile(d.files, name)
	return strings.TrimPrefix(string(data), "\ufeff")
}

func always(check string) func(directory, string) string {
	return func(directory, string) string { return check }
}

func gradle(d directory, _ string) string {
	if d.has("gradlew") {
		return "./gradlew test"
	}
	return "gradle test"
}

func python(d directory, _ string) string {
	switch {
	case d.has("uv.lock"):
		return "uv run python -m pytest"
	case d.has("poetry.lock"):
		return "poetry run python -m pytest"
	case d.has(".venv/pyvenv.cfg"):
		return ".venv/bin/python -m pytest"
	}
	return "python3 -m pytest"
}

func node(d directory, manifest string) string {
	var p struct {
		Scripts map[string]string `json:"scripts"`
	}
	_ = json.Unmarshal([]byte(d.read(manifest)), &p) // a broken one has no scripts
	runner := "npm"
	switch {
	case d.has("pnpm-lock.yaml"):
		runner = "pnpm"
	case d.has("yarn.lock"):
		runner = "yarn"
	case d.has("bun.lock", "bun.lockb"):
		return script("bun run ", p.Scripts)
	}
	return strings.Replace(script(runner+" run ", p.Scripts), " run test", " test", 1)
}

func script(run string, scripts map[string]string) string {
	for _, name := range []string{"test", "check", "build"} {
		if text := scripts[name]; text != "" && !strings.Contains(text, "no test specified") { // as npm init leaves it
			return run + name
		}
	}
	return ""
}

func makeTarget(d directory, manifest string) string {
	rules := d.read(manifest)
	for _, target := range []string{"test", "check"} {
		if regexp.MustCompile(`(?m)^([\w./-]+ +)*` + target + `( +[\w./-]+)* *::?([^=:]|$)`).MatchString(rules) {
			return "make " + target
		}
	}
	return "make"
}
