package sandbox

import (
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// maxLinks is where Linux gives up on a chain of symbolic links.
const maxLinks = 40

// A route is a path, with where it really leads and the links on the way.
type route struct {
	name, resolved string
	links          []Link
}

// follow returns the routes of those paths that exist.
func follow(paths ...string) (routes []route) {
	for _, path := range paths {
		if exists(path) {
			routes = append(routes, trace(path))
		}
	}
	return routes
}

// trace is [filepath.EvalSymlinks] that keeps the links, and takes a part that
// does not exist yet as it stands.
func trace(path string) route {
	if abs, err := filepath.Abs(path); err == nil {
		path = abs
	}
	r := route{name: path, resolved: "/"}
	for rest := path; rest != ""; {
		var part string
		part, rest, _ = strings.Cut(rest, "/")
		next := filepath.Join(r.resolved, part)
		target, err := os.Readlink(next)
		if err != nil || len(r.links) == maxLinks {
			r.resolved = next
			continue
		}
		r.links = append(r.links, Link{Path: next, Target: target})
		if filepath.IsAbs(target) {
			r.resolved = "/"
		}
		rest = target + "/" + rest
	}
	return r
}

// to returns a route to a real path that r revealed, and so depends on r's links.
func (r route) to(path string) route { return route{name: path, resolved: path, links: r.links} }

func realPath(path string) string { return trace(path).resolved }

// within reports whether path is dir or lies below it. Both are clean.
func within(path, dir string) bool {
	rest, ok := strings.CutPrefix(path, dir)
	return ok && (rest == "" || rest[0] == '/' || dir == "/")
}

func exists(elem ...string) bool {
	_, err := os.Stat(filepath.Join(elem...))
	return err == nil
}

// glob lists the paths below dir that match pattern. Nothing in dir's own name is special.
func glob(dir, pattern string) []string {
	if !filepath.IsAbs(dir) {
		return nil
	}
	names, _ := fs.Glob(os.DirFS(dir), pattern) // the patterns are valid
	for i, name := range names {
		names[i] = filepath.Join(dir, name)
	}
	return names
}

func isDir(elem ...string) bool {
	info, err := os.Stat(filepath.Join(elem...))
	return err == nil && info.IsDir()
}

// lookPath is [exec.LookPath] on the given PATH and working directory.
func lookPath(name string, path []string, workDir string) (string, error) {
	switch {
	case filepath.IsAbs(name):
		path = []string{"/"}
	case strings.Contains(name, "/"):
		path = []string{workDir}
	}
	for _, dir := range path {
		if !filepath.IsAbs(dir) {
			continue
		}
		if found, err := exec.LookPath(filepath.Join(dir, name)); err == nil {
			return found, nil
		}
	}
	return "", &exec.Error{Name: name, Err: exec.ErrNotFound}
}
