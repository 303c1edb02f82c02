package leanhost

import (
	"encoding/json"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
)

const (
	lakeDir        = ".lake"
	packagesDir    = ".lake/packages"
	manifestFile   = "lake-manifest.json"
	maxPackages    = 256
	maxConfigBytes = 1 << 20
)

// outsidePackages returns the real directories of the Lake packages that root
// depends on and does not hold: path dependencies, and links among the fetched
// ones. The project chooses them, so nothing without a lakefile counts.
func outsidePackages(root string) []string {
	found := []string{root}
	for i := 0; i < len(found); i++ {
		for _, name := range requirements(found[i]) {
			if !filepath.IsAbs(name) {
				name = found[i] + "/" + name // uncleaned, since ".." after a link leaves its target
			}
			dir, err := filepath.EvalSymlinks(name)
			if err == nil && hasAny(dir, lakefiles()...) && !slices.Contains(found, dir) && len(found) < maxPackages {
				found = append(found, dir)
			}
		}
	}
	slices.Sort(found)
	return slices.DeleteFunc(found, func(dir string) bool { return holds(root, dir) })
}

var (
	tomlPath = regexp.MustCompile(`\bpath\s*=\s*("[^"\n]*"|'[^'\n]*')`)
	leanPath = regexp.MustCompile(`\bfrom\s+\(?\s*("[^"\n]*"(?:\s*/\s*"[^"\n]*")*)`)
	quoted   = regexp.MustCompile(`"([^"]*)"|'([^']*)'`)
)

// requirements lists where the package in dir may have its dependencies. The
// lakefiles are read too, as a new project has no manifest yet.
func requirements(dir string) (paths []string) {
	var manifest struct {
		PackagesDir string
		Packages    []struct{ Type, Dir string }
	}
	manifest.PackagesDir = packagesDir
	_ = json.Unmarshal([]byte(readConfig(dir, manifestFile)), &manifest) // Lake reports a bad one
	for _, pkg := range manifest.Packages {
		if pkg.Type == "path" {
			paths = append(paths, pkg.Dir)
		}
	}
	fetched, _ := os.ReadDir(filepath.Join(dir, manifest.PackagesDir)) // there may be none
	for _, entry := range fetched {
		paths = append(paths, manifest.PackagesDir+"/"+entry.Name())
	}
	for _, match := range slices.Concat(
		tomlPath.FindAllStringSubmatch(readConfig(dir, "lakefile.toml"), maxPackages),
		leanPath.FindAllStringSubmatch(readConfig(dir, "lakefile.lean"), maxPackages),
	) {
		var parts []string
		for _, part := range quoted.FindAllStringSubmatch(match[1], -1) {
			parts = append(parts, part[1]+part[2])
		}
		paths = append(paths, strings.Join(parts, "/"))
	}
	return paths
}

// readConfig returns the start of a file, or "" if it cannot be read.
func readConfig(dir, name string) string {
	f, err := os.OpenFile(filepath.Join(dir, name), os.O_RDONLY|syscall.O_NONBLOCK, 0) // a named pipe must not block
	if err != nil {
		return ""
	}
	defer f.Close()
	if info, err := f.Stat(); err != nil || !info.Mode().IsRegular() {
		return ""
	}
	text, _ := io.ReadAll(io.LimitReader(f, maxConfigBytes))
	return strings.TrimPrefix(string(text), "\ufeff")
}

// A fingerprint changes when a project's dependencies may have, and costs only a few stats.
type fingerprint [4]struct{ size, modified int64 }

func fingerprintOf(root string) (f fingerprint) {
	for i, name := range append(lakefiles(), manifestFile, packagesDir) {
		if info, err := os.Stat(filepath.Join(root, name)); err == nil {
			f[i].size, f[i].modified = info.Size(), info.ModTime().UnixNano()
		}
	}
	return f
}
