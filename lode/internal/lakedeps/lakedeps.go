// Package lakedeps finds the Lake packages on this machine that a project
// depends on, without running any of its code.
package lakedeps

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

// Outside returns the real directories of the Lake packages that root depends on
// and does not hold: path dependencies, and links among the fetched ones. The
// project chooses them, so nothing without a lakefile counts.
func Outside(root string) []string { return outside(root, func(string) bool { return true }) }

// Beside returns those of [Outside] that a copy of root would lack, since they
// are named by relative paths.
func Beside(root string) []string {
	return outside(root, func(name string) bool { return !filepath.IsAbs(name) && !strings.HasPrefix(name, lakeDir+"/") })
}

func outside(root string, follow func(name string) bool) []string {
	found := []string{root}
	for i := 0; i < len(found); i++ {
		for _, name := range requirements(found[i]) {
			if !follow(name) {
				continue
			} else if !filepath.IsAbs(name) {
				name = found[i] + "/" + name // uncleaned, since ".." after a link leaves its target
			}
			dir, err := filepath.EvalSymlinks(name)
			if err == nil && IsPackage(dir) && !slices.Contains(found, dir) && len(found) < maxPackages {
				found = append(found, dir)
			}
		}
	}
	slices.Sort(found)
	return slices.DeleteFunc(found, func(dir string) bool {
		rel, err := filepath.Rel(root, dir)
		return err == nil && filepath.IsLocal(rel)
	})
}

// IsPackage reports whether dir has a lakefile.
func IsPackage(dir string) bool {
	return slices.ContainsFunc([]string{"lakefile.toml", "lakefile.lean"}, func(name string) bool {
		info, err := os.Stat(filepath.Join(dir, name))
		return err == nil && info.Mode().IsRegular()
	})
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

// A Fingerprint changes when a project's dependencies may have, and costs only a few stats.
type Fingerprint [4]struct{ size, modified int64 }

// FingerprintOf returns that of the project in root.
func FingerprintOf(root string) (f Fingerprint) {
	for i, name := range []string{"lakefile.toml", "lakefile.lean", manifestFile, packagesDir} {
		if info, err := os.Stat(filepath.Join(root, name)); err == nil {
			f[i].size, f[i].modified = info.Size(), info.ModTime().UnixNano()
		}
	}
	return f
}
