package commitcheck

import (
	"crypto/sha256"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/lode-agent/lode/tool/ledger"
)

var (
	// installedNames are folders that only tools make.
	installedNames = []string{
		"node_modules", "bower_components", "jspm_packages", ".pnpm-store", ".next", ".nuxt", ".parcel-cache",
		"__pycache__", "__pypackages__", "site-packages", ".venv", ".tox", ".nox", ".eggs", ".mypy_cache", ".pytest_cache", ".ruff_cache",
		".gradle", ".terraform", ".dart_tool", ".stack-work", "dist-newstyle", "elm-stuff", "_opam", "lake-packages", ".zig-cache",
	}
	// installedMarkers are files that a tool leaves in its folder, whatever that is called.
	installedMarkers = []string{
		"pyvenv.cfg", "conda-meta/history", "CACHEDIR.TAG", ".rustc_info.json", "CMakeCache.txt", "composer/installed.json", "project.assets.json",
	}
	// installedBeside has the folders with ordinary names, and the files next to them that show a tool made them.
	installedBeside = map[string][]string{
		"target": {"Cargo.toml", "pom.xml", "build.sbt"},
		"_build": {"mix.exs", "rebar.config", "dune-project"},
		"deps":   {"mix.exs"},
		"Pods":   {"Podfile"},
		".build": {"Package.swift"},
	}
)

// dependencyFolders refuses each new dependency folder that has some of the
// changed files, which are sorted by path. It returns the other files too.
func dependencyFolders(base, work tree, changed []file) (violations []ledger.Violation, rest []file) {
	for len(changed) > 0 {
		dir := work.installedFolder(changed[0].path)
		if dir == "" {
			rest, changed = append(rest, changed[0]), changed[1:]
			continue
		}
		n := 1
		for n < len(changed) && strings.HasPrefix(changed[n].path, dir+"/") {
			n++
		}
		if base.hasFolder(dir) {
			rest = append(rest, changed[:n]...)
		} else {
			violations = append(violations, refuse(ledger.RuleDependencies, file{path: dir, id: digest(changed[:n])}, 0,
				fmt.Sprintf("This folder holds installed dependencies or a tool's output, in %d file(s). Remove it, or list it in .gitignore.", n)))
		}
		changed = changed[n:]
	}
	return violations, rest
}

// installedFolder returns the outermost dependency folder that name is in, or "".
func (t tree) installedFolder(name string) string {
	for i := range len(name) {
		if name[i] == '/' && isInstalled(name[:i], t.has) {
			return name[:i]
		}
	}
	return ""
}

// Installed lists the outermost dependency folders in a working tree.
func Installed(files fs.FS) (dirs []string) {
	has := func(name string) bool {
		_, err := fs.Stat(files, name)
		return err == nil
	}
	_ = fs.WalkDir(files, ".", func(name string, entry fs.DirEntry, _ error) error { // what cannot be read is not listed
		switch {
		case entry == nil || !entry.IsDir() || name == ".":
			return nil
		case isInstalled(name, has):
			dirs = append(dirs, name)
		case entry.Name() != ".git":
			return nil
		}
		return fs.SkipDir
	})
	return dirs
}

func isInstalled(dir string, has func(file string) bool) bool {
	parent, name := path.Split(dir)
	return slices.Contains(installedNames, name) || strings.HasSuffix("/"+dir, "/vendor/bundle") ||
		slices.ContainsFunc(installedMarkers, func(marker string) bool { return has(dir + "/" + marker) }) ||
		slices.ContainsFunc(installedBeside[name], func(manifest string) bool { return has(parent + manifest) })
}

func (t tree) hasFolder(dir string) bool {
	dir += "/"
	for name := range t {
		if strings.HasPrefix(name, dir) {
			return true
		}
	}
	return false
}

func digest(files []file) string {
	hash := sha256.New()
	for _, f := range files {
		fmt.Fprintf(hash, "%s %s\x00", f.id, f.path)
	}
	return fmt.Sprintf("%x", hash.Sum(nil))
}
