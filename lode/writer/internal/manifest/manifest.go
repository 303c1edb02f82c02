// Package manifest finds the hosts that a project's lock files and manifests
// fetch from. Links that are only for people, such as a home page, do not count.
package manifest

import (
	"io"
	"net/url"
	"path"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/lode-agent/lode/policy/egress"
)

// maxBytes bounds what is read of one file.
const maxBytes = 32 << 20

// address matches a URL, or git's user@host: form.
const address = `([a-z][a-z+:]*://[^\s"'<>#]+|git@[\w.-]+:)`

// after matches an address that is the value of one of the keys, in JSON, TOML, YAML or the like.
func after(keys string) string { return `\b(?:` + keys + `)["']?\s*[:=(]?\s*(?:uri\()?["']?` + address }

// A format says where in some files the addresses are: in the first group of
// each match of the pattern, within the parts that section matches if it is set.
type format struct{ files, section, pattern string }

var formats = []format{
	{files: "lake-manifest.json .gitmodules Pipfile Pipfile.lock poetry.lock uv.lock pdm.lock pylock.toml", pattern: after("url|registry|git|index")},
	{files: "lakefile.toml lakefile.lean", pattern: after("git|url")},
	{files: "package-lock.json npm-shrinkwrap.json pnpm-lock.yaml yarn.lock", pattern: after("resolved|tarball|repo")},
	{files: "package.json", section: `"\w*[dD]ependencies"\s*:\s*\{[^}]*`, pattern: address},
	{files: ".npmrc .yarnrc .yarnrc.yml", pattern: after("registry|npmRegistryServer")},
	{files: "Cargo.toml Cargo.lock .cargo/config.toml .cargo/config", pattern: after("git|source|registry|index")},
	{files: "requirements*.txt requirements/*.txt constraints*.txt", pattern: address},
	{files: "pyproject.toml uv.toml", pattern: `(?:\b(?:url|git|index-url|extra-index-url)\s*=\s*\[?\s*["']|\s@\s*)` + address},
	{files: "pom.xml", section: `(?s)<(?:repositories|pluginRepositories)>.*?</(?:repositories|pluginRepositories)>`, pattern: address},
	{files: "*.gradle *.gradle.kts", section: `\bmaven\s*[({][^}]*`, pattern: address},
	{files: "Gemfile Gemfile.lock", pattern: after("source|remote|git")},
	{files: "go.mod", pattern: `(?m)(?:^|\s)([a-z0-9.-]+\.[a-z]+)/\S+\s+v\d`},
}

func formatOf(name string) (format, bool) {
	base := path.Base(name)
	withDir := path.Join(path.Base(path.Dir(name)), base)
	for _, f := range formats {
		for pattern := range strings.FieldsSeq(f.files) {
			for _, candidate := range []string{base, withDir} {
				if match, _ := path.Match(pattern, candidate); match { // the patterns are valid
					return f, true
				}
			}
		}
	}
	return format{}, false
}

// Is reports whether the file at this path is a manifest of the project's own,
// and not of a dependency that was copied in or of a test's data.
func Is(name string) bool {
	if slices.ContainsFunc(strings.Split(path.Dir(name), "/"), Skips) {
		return false
	}
	_, ok := formatOf(name)
	return ok
}

// Skips reports whether a directory of this name holds none of the project's manifests.
func Skips(dir string) bool {
	return slices.Contains([]string{".git", ".lake", ".venv", "node_modules", "vendor", "target", "testdata", "fixtures"}, dir)
}

// Hosts returns those that the manifest at this path names.
func Hosts(name string, content io.Reader) (hosts []egress.Target, err error) {
	f, ok := formatOf(name)
	if !ok {
		return nil, nil
	}
	data, err := io.ReadAll(transform.NewReader(io.LimitReader(content, maxBytes), unicode.BOMOverride(transform.Nop)))
	text := regexp.MustCompile(`(?m)^\s*(?:#|//|;|--\s).*|\s(?:#|//|--)\s.*|(?s:<!--.*?-->)`).ReplaceAllString(string(data), "")
	if f.section != "" {
		text = strings.Join(regexp.MustCompile(f.section).FindAllString(text, -1), "\n")
	}
	for _, match := range regexp.MustCompile(f.pattern).FindAllStringSubmatch(text, -1) {
		if host, ok := HostOf(match[1]); ok && !slices.Contains(hosts, host) && len(hosts) < egress.MaxHosts {
			hosts = append(hosts, host)
		}
	}
	return hosts, err
}

// HostOf returns the host, for any port, of a URL or of git's user@host:path.
func HostOf(address string) (egress.Target, bool) {
	if _, rest, isURL := strings.Cut(address, "://"); isURL {
		address = rest
	} else {
		address, _, _ = strings.Cut(address, ":")
	}
	u, err := url.Parse("//" + address)
	if err != nil {
		return egress.Target{}, false
	}
	host, err := egress.ParseTarget(u.Hostname())
	return host, err == nil
}
