package sandbox

import (
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
)

// systemPaths is what ordinary programs need. The rest of /etc stays out: it
// holds keys and passwords, which a command started by root could read.
func systemPaths() []string {
	return []string{
		"/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/nix/store",
		"/etc/alternatives", "/etc/ld.so.cache", "/etc/passwd", "/etc/group", "/etc/nsswitch.conf",
		"/etc/hosts", "/etc/localtime", "/etc/os-release", "/etc/ssl/openssl.cnf",
		"/etc/ocamlfind.conf", "/etc/ocamlfind.conf.d", // Rocq finds its plugins through these
	}
}

// resolverPaths is what name resolution needs. Behind the proxy, commands resolve no names.
func resolverPaths() []string { return []string{"/etc/resolv.conf", "/etc/host.conf", "/etc/gai.conf"} }

// networkPaths is what sockets and TLS need, wherever distributions keep it.
func networkPaths() []string {
	return []string{
		"/etc/services", "/etc/protocols",
		"/etc/ssl/certs", "/etc/ssl/cert.pem", "/etc/ssl/ca-bundle.pem", "/etc/ca-certificates",
		"/etc/pki/ca-trust", "/etc/pki/tls/certs", "/etc/pki/tls/cert.pem", "/etc/crypto-policies",
		"/var/lib/ca-certificates",
	}
}

// A view is the file system as one command sees it. The deepest entry at or
// above a path decides its access.
type view struct {
	access  map[string]Access
	links   map[string]string
	sockets []string
	// replaced maps files to those that are shown in their place.
	replaced map[string]string
	pinned   []string // files that cannot be removed or renamed
}

func (r *Runner) view(m Mounts, p Protection) (*view, error) {
	v := &view{access: map[string]Access{}, links: map[string]string{}}
	for _, path := range r.hidden {
		v.access[path] = Hidden
		v.access[realPath(path)] = Hidden // it may have been made since, as a link
	}
	for _, dir := range []route{trace(m.Dir), trace(m.Scratch)} {
		if dir.resolved == "/" || slices.Contains(r.hidden, dir.resolved) {
			return nil, fmt.Errorf("%s cannot be given to commands: work in a directory of its own", dir.name)
		}
		v.add(dir, Writable)
	}
	for _, tree := range follow(m.Write...) {
		if tree.resolved != "/" && !r.hides(tree.resolved) && len(tree.links) == 0 {
			v.add(tree, Writable)
		}
	}
	for _, tree := range r.read {
		if !r.hides(tree.resolved) {
			v.show(tree)
		}
	}
	for _, tree := range slices.Concat(r.path, r.tools, r.elanTrees()) {
		if r.mayShow(tree) {
			v.show(tree)
		}
	}
	r.hideCredentials(v)
	for _, tree := range follow(slices.Concat(m.Read, p.Shown, r.cachePaths())...) {
		if tree.resolved != "/" && !slices.Contains(r.hidden, tree.resolved) {
			v.show(tree)
		}
	}
	for _, socket := range follow(m.Sockets...) {
		if err := v.showSocket(socket); err != nil {
			return nil, err
		}
	}
	v.protect(p)
	return v, nil
}

func (v *view) showSocket(socket route) error {
	if v.planted(socket) {
		return nil
	}
	if info, err := os.Stat(socket.resolved); err == nil && info.Mode().Type() != fs.ModeSocket {
		return fmt.Errorf("%s is not a Unix socket", socket.name)
	}
	v.show(socket)
	v.sockets = append(v.sockets, socket.resolved)
	return nil
}

func (r *Runner) hides(path string) bool {
	return slices.ContainsFunc(r.hidden, func(hidden string) bool { return within(path, hidden) })
}

// mayShow reports whether a tree that nobody asked for is narrow enough to show.
func (r *Runner) mayShow(tree route) bool {
	holds := func(path string) bool { return within(path, tree.resolved) }
	return !slices.ContainsFunc(r.private, holds) && !slices.ContainsFunc(r.hidden, holds) && !r.hides(tree.resolved)
}

func (v *view) at(path string) Access {
	for {
		if access, ok := v.access[path]; ok || path == "/" {
			return access
		}
		path = filepath.Dir(path)
	}
}

func (v *view) add(tree route, access Access) {
	v.access[tree.resolved] = access
	for _, link := range tree.links {
		v.links[link.Path] = link.Target
	}
}

// show adds a read-only tree, unless an earlier command could have chosen
// where it leads, or it is writable already.
func (v *view) show(tree route) {
	if !v.planted(tree) && v.at(tree.resolved) != Writable {
		v.add(tree, ReadOnly)
	}
}

// hideTree hides path and all that was shown below it, but for what commands write.
func (v *view) hideTree(path string) {
	maps.DeleteFunc(v.access, func(below string, access Access) bool { return access == ReadOnly && within(below, path) })
	v.access[path] = Hidden
}

// addLink adds a link of the host's, unless it is zero.
func (v *view) addLink(link Link) {
	if link != (Link{}) {
		v.links[link.Path] = link.Target
	}
}

func (v *view) planted(tree route) bool {
	return slices.ContainsFunc(tree.links, func(link Link) bool { return v.at(link.Path) == Writable })
}

// rules lists the entries that differ from what is above them, parents first.
func (v *view) rules() []Rule {
	needed := map[string]Access{}
	need := func(path string, access Access) {
		if resolved, _ := filepath.EvalSymlinks(path); resolved != path {
			return // gone, or replaced by a link since the runner was made
		}
		needed[path] = access
		// Renaming a directory above a hidden path would carry it out from under the
		// next command's rule. A directory with a rule of its own cannot be renamed.
		for dir := filepath.Dir(path); dir != "/" && v.at(dir) == Writable; dir = filepath.Dir(dir) {
			needed[dir] = Writable
		}
	}
	for path, access := range v.access {
		if access != v.at(filepath.Dir(path)) {
			need(path, access)
		}
	}
	for _, path := range v.pinned {
		if v.at(path) == Writable {
			need(path, Writable)
		}
	}
	for path := range v.replaced {
		if v.at(path) == ReadOnly && realPath(path) == path {
			needed[path] = ReadOnly
		}
	}
	var rules []Rule
	for _, path := range slices.Sorted(maps.Keys(needed)) {
		rules = append(rules, Rule{Path: path, Access: needed[path], From: v.replaced[path]})
	}
	return rules
}

// outerLinks lists the links that no rule shows.
func (v *view) outerLinks() (links []Link) {
	for _, path := range slices.Sorted(maps.Keys(v.links)) {
		if v.at(path) == Hidden {
			links = append(links, Link{Path: path, Target: v.links[path]})
		}
	}
	return links
}
