package search

import (
	"cmp"
	"encoding/json"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
)

// A layout is what a lakefile says of where things are, as far as that can be told without running it.
type layout struct {
	text     string
	requires []dependency
	buildDir string
	srcDirs  []string // the longest first; the last is "."
}

// A dependency is an entry of a manifest, or a requirement of a lakefile.
type dependency struct {
	Name   string
	Dir    string `toml:"path"` // unless it is fetched
	SubDir string `toml:"-"`
}

var (
	leanRequire = regexp.MustCompile(`(?m)^\s*require\s+(?:"[^"\n]*"\s*/\s*)?"?([^\s"]+)"?(?:\s+from\s+\(?\s*("[^"\n]*"(?:\s*/\s*"[^"\n]*")*))?`)
	srcDir      = regexp.MustCompile(`\bsrcDir\s*:?=\s*("[^"\n]*"(?:\s*/\s*"[^"\n]*")*|'[^'\n]*')`)
	buildDir    = regexp.MustCompile(`\bbuildDir\s*:?=\s*("[^"\n]*"(?:\s*/\s*"[^"\n]*")*|'[^'\n]*')`)
	leanComment = regexp.MustCompile(`(?s)/-.*?-/`)
	quotedPart  = regexp.MustCompile(`"([^"]*)"|'([^']*)'`)
	unquoteName = strings.NewReplacer("«", "", "»", "")
)

// pathIn reads "a/b" or "a" / "b".
func pathIn(text string) string {
	var parts []string
	for _, m := range quotedPart.FindAllStringSubmatch(text, -1) {
		parts = append(parts, m[1]+m[2])
	}
	return filepath.Join(parts...)
}

// readLayout reads the lakefile in dir. Lake reports what is wrong with one.
func (s *survey) readLayout(dir string) layout {
	l := layout{text: leanComment.ReplaceAllString(s.config(dir, "lakefile.lean"), ""), buildDir: ".lake/build", srcDirs: []string{"."}}
	for _, m := range leanRequire.FindAllStringSubmatch(l.text, maxPackages) {
		l.requires = append(l.requires, dependency{Name: m[1], Dir: pathIn(m[2])})
	}
	if text := s.config(dir, "lakefile.toml"); l.text == "" {
		var file struct{ Require []dependency }
		_ = toml.Unmarshal([]byte(text), &file)
		l.text, l.requires = text, file.Require
	}
	if m := buildDir.FindStringSubmatch(l.text); m != nil {
		l.buildDir = pathIn(m[1])
	}
	for i, m := range srcDir.FindAllStringSubmatch(l.text, 100) {
		if l.srcDirs = append(l.srcDirs, pathIn(m[1])); i > 0 { // the first may be the package's, and this one a library's
			l.srcDirs = append(l.srcDirs, filepath.Join(l.srcDirs[1], pathIn(m[1])))
		}
	}
	slices.SortStableFunc(l.srcDirs[1:], func(a, b string) int { return len(b) - len(a) })
	l.srcDirs = append(l.srcDirs[1:], ".")
	return l
}

// moduleStem returns a source file's path below its source directory, without ".lean".
func (l layout) moduleStem(fromPackage string) string {
	stem := strings.TrimSuffix(fromPackage, ".lean")
	for _, dir := range l.srcDirs {
		if rest, ok := strings.CutPrefix(stem, dir+"/"); ok {
			return rest
		}
	}
	return stem
}

// readManifest returns what the manifest in dir locks, and where fetched packages are.
func (s *survey) readManifest(dir string) (_ []dependency, packagesDir string) {
	var manifest struct {
		PackagesDir string
		Packages    []dependency
	}
	_ = json.Unmarshal([]byte(s.config(dir, "lake-manifest.json")), &manifest) // without one, the lakefiles tell
	return manifest.Packages, pathFrom(dir, cmp.Or(manifest.PackagesDir, ".lake/packages"))
}

// config returns the text of a file, or "".
func (s *survey) config(dir, name string) string {
	s.add(filepath.Join(dir, name))
	text, _ := s.text(filepath.Join(dir, name))
	return text
}

func pathFrom(dir, path string) string {
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(dir, path)
}
