package repo

import (
	"errors"
	"fmt"
	"net/url"
	"path/filepath"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"
)

const (
	maxURL    = 1024
	maxBranch = 255
	maxPath   = 1024
)

// Hosted is the URL of the repository that the program itself hosts, if it
// hosts one. Only the program's own [Remote] can reach it.
const Hosted = "lode://hub"

// A Source names a project: a directory of a branch of a repository.
type Source struct {
	// URL is an https://, ssh:// or file:// URL, host:path for ssh, a local path, or [Hosted].
	URL string `json:"url"`
	// Branch is the branch to work on. Empty means the remote's default.
	Branch string `json:"branch"`
	// Path is the project directory, from the repository's root. Empty means the root.
	Path string `json:"path"`
}

// Clean checks s and returns its canonical form, in which a local path is a
// file:// URL. It does not look at the repository.
func (s Source) Clean() (Source, error) {
	var err error
	if s.URL, err = cleanURL(s.URL); err != nil {
		return Source{}, err
	}
	if s.Branch != "" {
		if err := checkBranch(s.Branch); err != nil {
			return Source{}, err
		}
	}
	if s.Path, err = cleanProject(s.Path); err != nil {
		return Source{}, err
	}
	return s, nil
}

// LocalDir returns the directory that a file:// URL names.
func (s Source) LocalDir() (dir string, ok bool) {
	escaped, ok := strings.CutPrefix(s.URL, "file://")
	if !ok {
		return "", false
	}
	dir, err := url.PathUnescape(escaped)
	return dir, err == nil && filepath.IsAbs(dir)
}

var (
	httpsURL = regexp.MustCompile(`^https://([A-Za-z0-9.-]+(?::\d+)?)((?:/[\w.-]+)+)$`)
	sshURL   = regexp.MustCompile(`^ssh://(\w[\w.-]*@)?\w[\w.-]*(:\d+)?/.+$`)
	scpURL   = regexp.MustCompile(`^(\w[\w.-]*@)?\w[\w.-]*:[^:-].*$`)
)

// cleanURL never quotes raw in an error, since it may hold a password.
func cleanURL(raw string) (string, error) {
	switch {
	case raw == "":
		return "", errors.New("the repository URL is empty: give a URL or a local path")
	case len(raw) > maxURL:
		return "", fmt.Errorf("the repository URL is longer than %d bytes", maxURL)
	case !isText(raw):
		return "", errors.New("the repository URL has a control character or is not UTF-8")
	case raw == Hosted:
		return raw, nil
	case strings.HasPrefix(raw, "https://"):
		return cleanHTTPS(raw)
	case strings.HasPrefix(raw, "file://"):
		dir, ok := Source{URL: raw}.LocalDir()
		if !ok || !isText(dir) {
			return "", errors.New("a file:// URL needs an absolute path, with % written as %25")
		}
		return fileURL(filepath.Clean(dir)), nil
	case isLocalPath(raw):
		dir, err := filepath.Abs(raw)
		return fileURL(dir), err
	case sshURL.MatchString(raw), scpURL.MatchString(raw) && !strings.Contains(raw, "://"):
		return raw, nil
	}
	return "", errors.New("unsupported repository URL: use https://host/path, ssh://user@host/path, user@host:path or a local path")
}

func cleanHTTPS(raw string) (string, error) {
	if strings.Contains(raw, "@") {
		return "", errors.New("the repository URL has a user name or password: remove it, and give the token separately")
	}
	match := httpsURL.FindStringSubmatch(strings.TrimSuffix(strings.TrimSuffix(raw, "/"), ".git"))
	if match == nil || hasComponent(match[2], ".", "..") {
		return "", errors.New("the repository URL must be https://host/path, with only letters, digits and . _ - in the path's parts")
	}
	host, path := strings.ToLower(match[1]), match[2]
	if host == "github.com" && strings.Count(path, "/") != 2 {
		return "", errors.New("a GitHub repository URL must be https://github.com/owner/name")
	}
	return "https://" + host + path + ".git", nil
}

// isLocalPath applies git's rule: a colon before any slash makes a URL.
func isLocalPath(location string) bool {
	first, _, _ := strings.Cut(location, "/")
	return !strings.Contains(first, ":")
}

func fileURL(dir string) string { return "file://" + strings.ReplaceAll(dir, "%", "%25") }

var badBranch = regexp.MustCompile(`^@$|^[-/.]|[ ~^:?*[\\]|\.\.|@\{|//|/\.|\.lock(/|$)|[/.]$`)

func checkBranch(name string) error {
	if utf8.RuneCountInString(name) > maxBranch {
		return fmt.Errorf("the branch name is longer than %d characters", maxBranch)
	}
	if !isText(name) || badBranch.MatchString(name) {
		return fmt.Errorf("%q is not a valid branch name: see git help check-ref-format", name)
	}
	return nil
}

func cleanProject(dir string) (string, error) {
	if len(dir) > maxPath {
		return "", fmt.Errorf("the project path is longer than %d bytes", maxPath)
	}
	if !isText(dir) || filepath.IsAbs(dir) || hasComponent(dir, "..", ".git", ".lake") {
		return "", fmt.Errorf("invalid project path %q: name a directory from the repository's root, without .., .git or .lake", dir)
	}
	if dir = filepath.Clean(dir); dir == "." {
		return "", nil
	}
	return dir, nil
}

// hasComponent reports whether a part of path is one of names, in any letter case.
func hasComponent(path string, names ...string) bool {
	for part := range strings.SplitSeq(path, "/") {
		for _, name := range names {
			if strings.EqualFold(part, name) {
				return true
			}
		}
	}
	return false
}

func isText(s string) bool { return utf8.ValidString(s) && !strings.ContainsFunc(s, unicode.IsControl) }
