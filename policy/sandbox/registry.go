package sandbox

import (
	"net/url"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/lode-agent/lode/policy/egress"
)

// registries lists where the host's toolchains fetch packages: as the user has
// configured each, or else by its default.
func (r *Runner) registries() []egress.Target { return egress.Of(r.found.registries...).Targets() }

// registryAddress splits "name=sparse+https://user:password@host/path?query"
// into what comes before the URL, its scheme, and its host and path.
var registryAddress = regexp.MustCompile(`(?s)^([\w.-]+=)?(\w+\+)?(\w+://)(?:.*@([^@]*)|([^@]*))$`)

// useRegistries allows commands to reach the registries in a list that spaces
// separate, and returns the list without its credentials.
func (r *Runner) useRegistries(list string) string {
	addresses := strings.Fields(list)
	for i, address := range addresses {
		addresses[i] = r.useRegistry(address)
	}
	return strings.Join(addresses, " ")
}

// useRegistry is useRegistries for one URL, or one directory, which is shown.
func (r *Runner) useRegistry(address string) string {
	parts := registryAddress.FindStringSubmatch(address)
	if parts == nil {
		r.showPath(address)
		return withoutCredentials(address)
	}
	rest := parts[4] + parts[5]
	// An @ may also begin the name of a scope, in the path.
	if u, err := url.Parse(strings.TrimPrefix(address, parts[1]+parts[2])); err == nil && strings.Contains(u.Path, "/@") {
		rest = u.Host + u.EscapedPath()
	}
	rest, _, _ = strings.Cut(rest, "?") // a query may hold a token
	if u, err := url.Parse(parts[3] + rest); err == nil && u.Scheme == "file" {
		r.showPath(u.Path)
	} else if err == nil {
		if target, err := egress.TargetOf(u); err == nil && target.Port != 0 {
			r.found.registries = append(r.found.registries, target)
			r.found.registries = append(r.found.registries, downloadHosts(target)...)
		}
	}
	return parts[1] + parts[2] + parts[3] + rest
}

// downloadHosts lists where a public registry sends its clients for the packages themselves.
func downloadHosts(registry egress.Target) (hosts []egress.Target) {
	for _, host := range map[string][]string{
		"proxy.golang.org":   {"storage.googleapis.com"}, // for large modules
		"pypi.org":           {"files.pythonhosted.org"},
		"registry.npmjs.org": {"registry.yarnpkg.com"},
		"index.crates.io":    {"static.crates.io"},
	}[registry.Host] {
		hosts = append(hosts, egress.Target{Host: host, Port: 443})
	}
	return hosts
}

// passRegistries hands on those of the variables that the host has, each a list
// for useRegistries, and returns the first.
func (r *Runner) passRegistries(names ...string) (first string) {
	for _, name := range slices.Backward(names) {
		if value := r.useRegistries(r.host[name]); value != "" {
			r.env[name], first = value, value
		}
	}
	return first
}

// showPath shows a file or a directory that a setting names, such as a certificate, and returns its name.
func (r *Runner) showPath(path string) string {
	if filepath.IsAbs(path) {
		r.tools = append(r.tools, follow(path)...)
	}
	return path
}
