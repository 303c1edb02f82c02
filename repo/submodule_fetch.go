package repo

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/lode-agent/lode/repo/internal/git"
)

// A declaration is what .gitmodules says of a submodule. None of it is trusted.
type declaration struct {
	name, path, url string
	optional        bool // "update = none"
}

// declarations reads the .gitmodules of a commit. One that is absent or malformed declares nothing.
func (m *Mirror) declarations(ctx context.Context, commit string) (byPath map[string]declaration) {
	out, _ := m.output(ctx, "config", "-z", "--no-includes", "--blob", commit+":.gitmodules", "--get-regexp", `^submodule\..+\.(path|url|update)$`)
	byName := map[string]declaration{}
	for _, record := range splitNUL(out) {
		key, value, _ := strings.Cut(record, "\n")
		name := strings.TrimPrefix(strings.TrimSuffix(key, path.Ext(key)), "submodule.")
		d := byName[name]
		switch d.name = name; path.Ext(key) {
		case ".path":
			d.path = path.Clean(value)
		case ".url":
			d.url = value
		case ".update":
			d.optional = value == "none"
		}
		byName[name] = d
	}
	byPath = map[string]declaration{}
	for _, d := range byName {
		byPath[d.path] = d
	}
	return byPath
}

// A superproject is the source or a submodule, as a place to find submodules from.
type superproject struct {
	commit   string
	declared map[string]declaration // read on first use
	url      string                 // what relative URLs start from; empty if that may not be reached
	gitDir   string                 // its repository in the working clone, if any
}

// fetchSubmodules brings in the commits that the submodules of commit are pinned
// to. A session is of use without them, so one that cannot be had is only noted
// in m.unfetched, and not tried again until the checkout is reopened.
func (g gitRemote) fetchSubmodules(ctx context.Context, m *Mirror, commit string) error {
	files, err := m.specialFiles(ctx, commit)
	if err != nil || !slices.ContainsFunc(files, func(f File) bool { return f.Name == ".gitmodules" }) {
		return err
	}
	top := &superproject{commit: commit, url: m.source.URL}
	var workTree string
	if clone, ok := g.workingClone(m); ok {
		workTree = clone.dir
		if top.gitDir, err = clone.gitDir(ctx, "--git-dir"); err != nil {
			return err
		}
		if origin, err := clone.git(ctx, "config", "remote.origin.url"); err == nil {
			top.url, _ = resolveURL(top.url, origin)
		}
	}
	g = g.trusting(m.source.URL, top.url)
	limited, cancel := context.WithTimeoutCause(ctx, m.timeout, fmt.Errorf("the submodules took over %v", m.timeout))
	defer cancel()
	projects := map[string]*superproject{"": top}
	fetch := func(s pin) {
		parent := projects[s.parent]
		if parent.declared == nil {
			parent.declared = m.declarations(ctx, parent.commit)
		}
		d := parent.declared[strings.TrimPrefix(s.path, s.parent+"/")]
		url, err := g.submoduleURL(m.source, parent.url, d)
		own := &superproject{commit: s.commit, url: url, gitDir: localModule(workTree, s.path, parent.gitDir, d.name)}
		projects[s.path] = own
		if s.fetched || m.unfetched[s.commit+s.path] != "" {
			return
		}
		if own.gitDir != "" && g.fetchCommit(limited, m, fileURL(own.gitDir), s.commit) == nil {
			return
		}
		if err == nil {
			err = g.fetchCommit(limited, m, url, s.commit)
		}
		if err != nil && ctx.Err() == nil {
			m.unfetched[s.commit+s.path] = err.Error()
		}
	}
	return m.walkSubmodules(ctx, files, fetch, func(pin) error { return nil })
}

// localModule returns where a working clone keeps a submodule's repository, or "".
func localModule(workTree, path, parentGitDir, name string) string {
	if parentGitDir == "" {
		return ""
	}
	// Through a root, so that neither a name nor a link leads out of the clone.
	for _, place := range [][2]string{{workTree, path + "/.git"}, {filepath.Join(parentGitDir, "modules"), name}} {
		if head, err := os.OpenInRoot(place[0], filepath.Join(place[1], "HEAD")); err == nil {
			head.Close()
			return filepath.Join(place[0], place[1])
		}
	}
	return ""
}

// submoduleURL returns the canonical URL of d, if it may be reached. Whoever
// wrote .gitmodules chose it, so it must lead no further than the source could.
func (g gitRemote) submoduleURL(source Source, parentURL string, d declaration) (string, error) {
	switch {
	case d.url == "":
		return "", errors.New(".gitmodules gives no URL for it")
	case d.optional:
		return "", errors.New(".gitmodules has update = none for it")
	}
	url, err := resolveURL(parentURL, d.url)
	if err != nil {
		return "", err
	}
	_, localSource := source.LocalDir()
	switch {
	case strings.HasPrefix(url, "file://"):
		if !localSource || !strings.HasPrefix(parentURL, "file://") {
			return "", errors.New("its URL is a local path, which a repository from elsewhere may not name")
		}
	case g.opts.Environ != nil, server(url) == server(source.URL), localSource && strings.HasPrefix(url, "https://"):
	default:
		return "", fmt.Errorf("%s is not on the source's server, and this program reaches no other", url)
	}
	return url, nil
}

// resolveURL returns the canonical form of url, which may be relative to the canonical URL base.
func resolveURL(base, url string) (string, error) {
	if !strings.HasPrefix(url, "./") && !strings.HasPrefix(url, "../") {
		if url == Hosted || isLocalPath(url) && !filepath.IsAbs(url) {
			return "", errors.New("its URL must be absolute, or start with ./ or ../")
		}
		return cleanURL(url)
	}
	if dir, ok := (Source{URL: base}).LocalDir(); ok {
		return cleanURL(filepath.Join(dir, url))
	}
	prefix := server(base)
	if strings.HasPrefix(base, prefix+"/") {
		prefix += "/"
	}
	joined := path.Join(strings.TrimPrefix(base, prefix), url)
	if prefix == "" || within(joined, "..") {
		return "", errors.New("its relative URL leads to no server that may be reached")
	}
	return cleanURL(prefix + joined)
}

// server returns a canonical URL without its path.
func server(url string) string {
	if scheme, rest, ok := strings.Cut(url, "://"); ok {
		host, _, _ := strings.Cut(rest, "/")
		return scheme + "://" + host
	}
	return url[:strings.Index(url, ":")+1]
}

// fetchCommit copies one commit of another repository into m. It goes through a
// repository of its own, since a shallow fetch could cut the branch's history.
func (g gitRemote) fetchCommit(ctx context.Context, m *Mirror, url, commit string) error {
	scratch, remove, err := m.scratch()
	if err != nil {
		return err
	}
	defer remove()
	scratch.source = Source{URL: url}
	if server(url) != server(m.source.URL) {
		g.opts.Token = nil
	}
	fetch := func(args ...string) error {
		_, err := g.connect(ctx, scratch, append([]string{"fetch", "--quiet", "--no-tags", "--no-recurse-submodules", "--no-auto-maintenance"}, args...)...)
		return err
	}
	err = fetch("--depth=1", "--", address(scratch.source), commit)
	// An older server gives out only what its refs name, or no shallow history.
	if failure, ok := errors.AsType[*git.Error](err); ok && (strings.Contains(failure.Stderr, "unadvertised object") || strings.Contains(failure.Stderr, "shallow")) {
		err = fetch("--", address(scratch.source), "+refs/heads/*:refs/heads/*", "+refs/tags/*:refs/tags/*")
	}
	if err != nil {
		return err
	}
	if kind, _ := scratch.output(ctx, "cat-file", "-t", commit); kind != "commit" {
		return fmt.Errorf("%s has no commit %s", address(scratch.source), commit)
	}
	return m.takeCommit(ctx, scratch, commit)
}
