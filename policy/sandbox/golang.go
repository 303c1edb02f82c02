package sandbox

import (
	"cmp"
	"net/url"
	"path/filepath"
	"regexp"
	"strings"
)

// goProxy matches each entry of GOPROXY.
var goProxy = regexp.MustCompile(`[^,|]+`)

// findGo shares the host's module cache. It is read-only, so with a network it
// serves as the first proxy of a cache in HOME, where new modules can go too.
func (r *Runner) findGo() {
	written := readINI(cmp.Or(r.host["GOENV"], r.configHome("go", "env"))) // by go env -w
	setting := func(name string) string { return cmp.Or(r.host[name], written[name]) }

	gopath, _, _ := strings.Cut(cmp.Or(setting("GOPATH"), r.home("go")), string(filepath.ListSeparator))
	cache := cmp.Or(setting("GOMODCACHE"), filepath.Join(gopath, "pkg", "mod"))
	shared := filepath.IsAbs(cache) && isDir(cache)
	if shared {
		r.tools = append(r.tools, trace(cache))
	}
	r.env["GOFLAGS"] = "-modcacherw" // or a scratch directory could not be deleted
	if !r.online() {
		r.env["GOPROXY"] = "off"
		if shared {
			r.env["GOMODCACHE"] = cache
		}
		return
	}
	for _, name := range []string{"GOPRIVATE", "GONOPROXY", "GONOSUMDB", "GOINSECURE", "GOTOOLCHAIN"} {
		if value := setting(name); value != "" {
			r.env[name] = value
		}
	}
	use := withoutCredentials
	if r.has("go") {
		use = r.useGoServer
	}
	r.env["GOPROXY"] = goProxy.ReplaceAllStringFunc(cmp.Or(setting("GOPROXY"), "https://proxy.golang.org,direct"), use)
	if shared {
		r.env["GOPROXY"] = (&url.URL{Scheme: "file", Path: filepath.Join(cache, "cache", "download")}).String() + "," + r.env["GOPROXY"]
	}
	// GOSUMDB is "off", or "name[+key] [url]".
	key, address, ok := strings.Cut(cmp.Or(setting("GOSUMDB"), "sum.golang.org"), " ")
	if ok {
		r.env["GOSUMDB"] = key + " " + use(address)
		return
	}
	r.env["GOSUMDB"] = key
	name, _, _ := strings.Cut(key, "+")
	use(name)
}

// useGoServer is useRegistry for an address whose scheme may be left out, or a word such as "direct".
func (r *Runner) useGoServer(address string) string {
	address = strings.TrimSpace(address)
	if strings.ContainsAny(address, ".:") && !strings.Contains(address, ":/") {
		return strings.TrimPrefix(r.useRegistry("https://"+address), "https://")
	}
	return r.useRegistry(address)
}
