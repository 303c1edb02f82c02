package sandbox

import (
	"cmp"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

const defaultPath = "/usr/local/bin:/usr/bin:/bin"

// findToolchains works out what the programs on the host's PATH need.
func (r *Runner) findToolchains() {
	r.private = []string{realPath("/tmp"), realPath("/etc")}
	if r.home() != "" {
		r.private = append(r.private, realPath(r.home()), realPath(r.home(".local")))
	}
	dirs := filepath.SplitList(cmp.Or(r.host["PATH"], defaultPath))
	if home := r.elanHome(); home != "" {
		dirs = append(dirs, filepath.Join(home, "bin"))
	}
	for _, dir := range follow(slices.DeleteFunc(dirs, func(dir string) bool { return !filepath.IsAbs(dir) })...) {
		if slices.ContainsFunc(r.path, func(seen route) bool { return seen.name == dir.name }) {
			continue
		}
		r.path = append(r.path, dir)
		r.addInstallation(dir, dir.resolved)
		r.addLinkedPrograms(dir)
	}
	r.pass("PYENV_VERSION")
	r.findGo()
}

// home returns a path in the host's home directory, or "" if it has none.
func (r *Runner) home(elem ...string) string {
	if !filepath.IsAbs(r.host["HOME"]) {
		return ""
	}
	return filepath.Join(r.host["HOME"], filepath.Join(elem...))
}

// searchPath is the PATH that commands get: the host's, less what they cannot see.
func (r *Runner) searchPath() (dirs []string) {
	for _, dir := range r.path {
		asked := slices.ContainsFunc(r.read, func(tree route) bool { return within(dir.resolved, tree.resolved) })
		if r.mayShow(dir) || asked && !r.hides(dir.resolved) {
			dirs = append(dirs, dir.name)
		}
	}
	return dirs
}

// addInstallation shows the whole of the conda, pyenv, Lean or Go installation that
// bin, which was reached by via, belongs to.
func (r *Runner) addInstallation(via route, bin string) {
	root := filepath.Dir(bin)
	conda := isDir(root, "conda-meta")
	pyenv := isDir(root, "shims") && isDir(root, "versions")
	goroot := isDir(root, "pkg", "tool")
	lean := isDir(root, "lib", "lean") && isDir(root, "include", "lean")
	if conda || pyenv || lean || goroot {
		r.tools = append(r.tools, route{name: root, resolved: root, links: via.links})
	}
	if goroot { // Debian keeps these elsewhere
		r.tools = append(r.tools, follow(filepath.Join(root, "src"), filepath.Join(root, "pkg", "include"))...)
	}
}

// addLinkedPrograms shows the programs that the links in dir lead to: the file
// alone, and only one that every user may read and run.
func (r *Runner) addLinkedPrograms(dir route) {
	if within(dir.resolved, "/usr/bin") || within(dir.resolved, "/usr/sbin") {
		return // thousands of links, into trees that are shown anyway
	}
	entries, _ := os.ReadDir(dir.resolved) // a directory that cannot be listed offers none
	for _, entry := range entries {
		if entry.Type() != fs.ModeSymlink {
			continue
		}
		program := trace(filepath.Join(dir.name, entry.Name()))
		if info, err := os.Stat(program.resolved); err == nil && info.Mode().IsRegular() && info.Mode()&0o005 == 0o005 {
			r.tools = append(r.tools, program)
			r.addInstallation(program, filepath.Dir(program.resolved))
		}
	}
}

// findGo shares the host's module cache. It is read-only, so with a network it
// serves as the first proxy of a cache in HOME, where new modules can go too.
func (r *Runner) findGo() {
	gopath, _, _ := strings.Cut(cmp.Or(r.host["GOPATH"], r.home("go")), string(filepath.ListSeparator))
	cache := cmp.Or(r.host["GOMODCACHE"], filepath.Join(gopath, "pkg", "mod"))
	shared := filepath.IsAbs(cache) && isDir(cache)
	if shared {
		r.tools = append(r.tools, trace(cache))
	}
	r.env["GOFLAGS"] = "-modcacherw" // or a scratch directory could not be deleted
	if !r.network {
		r.env["GOPROXY"] = "off"
		if shared {
			r.env["GOMODCACHE"] = cache
		}
		return
	}
	var proxies []string
	if shared {
		proxies = append(proxies, (&url.URL{Scheme: "file", Path: filepath.Join(cache, "cache", "download")}).String())
	}
	upstream := cmp.Or(r.host["GOPROXY"], "https://proxy.golang.org,direct")
	for proxy := range strings.FieldsFuncSeq(upstream, func(c rune) bool { return c == ',' || c == '|' }) {
		proxies = append(proxies, withoutCredentials(proxy))
	}
	r.env["GOPROXY"] = strings.Join(proxies, ",")
	r.pass("GOPRIVATE", "GONOSUMDB")
}
