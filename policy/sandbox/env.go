package sandbox

import (
	"maps"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
)

// scratchTmp is TMPDIR, relative to the scratch directory.
const scratchTmp = "tmp"

type environ map[string]string

func parseEnviron(list []string) environ {
	env := environ{}
	for _, entry := range list {
		if name, value, ok := strings.Cut(entry, "="); ok {
			env[name] = value
		}
	}
	return env
}

func (e environ) list() []string {
	list := make([]string, 0, len(e))
	for _, name := range slices.Sorted(maps.Keys(e)) {
		list = append(list, name+"="+e[name])
	}
	return list
}

// defaultEnv holds the settings that Options.Pass may override.
func defaultEnv() environ {
	env := environ{
		"LANG":     "C.UTF-8",
		"TZ":       "UTC", // the Lean server dies without a time zone
		"TERM":     "dumb",
		"NO_COLOR": "1",
	}
	if runtime.GOOS == "darwin" {
		env["LANG"] = "en_US.UTF-8"
	}
	return env
}

// unattendedEnv keeps programs from waiting for a person, and git from acting as one.
func unattendedEnv() environ {
	return environ{
		"EDITOR": "true", "VISUAL": "true", "GIT_EDITOR": "true", "GIT_SEQUENCE_EDITOR": "true",
		"PAGER": "cat", "GIT_PAGER": "cat", "MANPAGER": "cat",
		"GIT_TERMINAL_PROMPT": "0", "GIT_ASKPASS": "true", "SSH_ASKPASS_REQUIRE": "never",
		"GIT_CONFIG_NOSYSTEM": "1",
		"GIT_AUTHOR_NAME":     "lode", "GIT_AUTHOR_EMAIL": "lode@typednotes.org",
		"GIT_COMMITTER_NAME": "lode", "GIT_COMMITTER_EMAIL": "lode@typednotes.org",
	}
}

// commandEnv takes the scratch directory by its own name and by its shortest.
func (r *Runner) commandEnv(scratch, short string, extra []string) environ {
	env := environ{"GOCACHE": filepath.Join(scratch, ".cache", "go-build")}
	maps.Copy(env, r.env)
	maps.Copy(env, unattendedEnv())
	env["PATH"] = strings.Join(r.searchPath(), string(filepath.ListSeparator))
	env["HOME"] = scratch
	env["TMPDIR"] = filepath.Join(short, scratchTmp)
	env["ELAN_HOME"] = filepath.Join(scratch, scratchElan)
	if r.found.pyenv {
		env["PYENV_HOOK_PATH"] = filepath.Join(scratch, pyenvHooks)
	}
	maps.Copy(env, parseEnviron(extra))
	r.tellJava(env)
	return env
}

// pass hands on those of the named variables that the host has.
func (r *Runner) pass(names ...string) {
	for _, name := range names {
		if value, ok := r.host[name]; ok {
			r.env[name] = value
		}
	}
}

func proxyVariables() []string {
	return []string{
		"http_proxy", "https_proxy", "all_proxy", "no_proxy",
		"HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "NO_PROXY",
	}
}

func certificateVariables() []string {
	return []string{
		"SSL_CERT_FILE", "SSL_CERT_DIR", "CURL_CA_BUNDLE", "GIT_SSL_CAINFO", "GIT_SSL_CAPATH",
		"REQUESTS_CA_BUNDLE", "NODE_EXTRA_CA_CERTS",
	}
}

// connect gives commands what it takes to use the network.
func (r *Runner) connect() {
	r.read = append(r.read, follow(networkPaths()...)...)
	if r.network {
		r.read = append(r.read, follow(resolverPaths()...)...)
	}
	for _, name := range proxyVariables() {
		if value := r.host[name]; value != "" && r.network {
			r.env[name] = withoutCredentials(value)
		}
	}
	for _, name := range certificateVariables() {
		r.pass(name)
		r.tools = append(r.tools, follow(filepath.SplitList(r.host[name])...)...)
	}
}

// Not net/url: proxies are often written with no scheme, or an unescaped password.
var credentials = regexp.MustCompile(`(?s)^([a-zA-Z][a-zA-Z0-9+.-]*://)?.*@`)

// withoutCredentials drops a URL's user and password, which are the host's secrets.
func withoutCredentials(url string) string { return credentials.ReplaceAllString(url, "$1") }
