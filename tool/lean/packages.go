package lean

import (
	"path"
	"path/filepath"
	"strings"

	"github.com/lode-agent/lode/repo"
)

// PackageOf returns ws with, as its project, the Lake package that a file belongs
// to: the nearest directory above it that has a lakefile, or else ws.Project.
// A file below .lake belongs to the package that fetched it. The file is a
// slash path from the workspace's root.
func PackageOf(ws *repo.Workspace, file string) *repo.Workspace {
	p, err := openProject(ws)
	if err != nil {
		return ws
	}
	defer p.close()
	if owner := p.owner(file); owner != nil {
		return owner.ws
	}
	return ws
}

// owner returns the package of a file from the root, or nil. It shares p's root.
func (p *project) owner(file string) *project {
	if !filepath.IsLocal(file) {
		return nil
	}
	dir, _, _ := strings.Cut("/"+path.Dir(file)+"/", "/.lake/")
	for dir = path.Join(".", dir); ; dir = path.Dir(dir) {
		if pkg := p.at(dir); pkg.hasLakefile() {
			return pkg
		}
		if dir == "." {
			return nil
		}
	}
}

// at returns the project in a directory from the root. It shares p's root.
func (p *project) at(dir string) *project {
	if dir == p.path() {
		return p
	}
	ws := *p.ws
	if ws.Project = dir; dir == "." {
		ws.Project = ""
	}
	return &project{ws: &ws, root: p.root}
}

func (p *project) hasLakefile() bool { return p.has("lakefile.toml") || p.has("lakefile.lean") }

// relative is the inverse of path.
func (p *project) relative(name string) string {
	rel, _ := filepath.Rel(p.path(), name) // both are from the root
	return rel
}
