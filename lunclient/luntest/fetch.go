package luntest

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// project is a checked-out Lake package that obeys lun's rules.
type project struct {
	dir string
	// linenRev is the locked commit of linen, if it comes from git.
	linenRev string
}

func (s *Server) fetch(ctx context.Context, b *build) (project, error) {
	src := b.spec.Source
	origin, err := s.locate(src, b.warrant)
	if err != nil {
		return project{}, fmt.Errorf("cannot fetch %s: %w", src.URL, err)
	}
	if b.dir, err = os.MkdirTemp(s.dir, ""); err != nil {
		return project{}, err
	}
	git, checkout := s.linen.lean.git, filepath.Join(b.dir, "checkout")
	if _, err := git(ctx, "", "clone", "--quiet", "--no-checkout", "--branch", src.Branch, "--", origin, checkout); err != nil {
		return project{}, fmt.Errorf("cannot fetch %s: %w", src.URL, err)
	}
	if _, err := git(ctx, checkout, "merge-base", "--is-ancestor", src.Commit, "refs/remotes/origin/"+src.Branch); err != nil {
		return project{}, fmt.Errorf("commit %s is not on branch %s", src.Commit, src.Branch)
	}
	if b.warrant != nil {
		tree, err := git(ctx, checkout, "ls-tree", "-r", "-t", "-z", src.Commit)
		if err == nil {
			err = checkBrokeredTree(tree)
		}
		if err != nil {
			return project{}, err
		}
	}
	if _, err := git(ctx, checkout, "checkout", "--quiet", "--detach", src.Commit); err != nil {
		return project{}, err
	}
	return readProject(filepath.Join(checkout, src.Path), !s.opts.Hosted)
}

// locate returns the local repository behind a source, if w lets the broker read it.
func (s *Server) locate(src source, w *warrant) (string, error) {
	if dir, ok := strings.CutPrefix(src.URL, "file://"); ok {
		return dir, nil
	}
	repository, known := s.opts.Repositories[src.URL]
	_, path := splitURL(src.URL)
	switch {
	case !known || repository.Private && w == nil:
		return "", errors.New("repository not found")
	case w == nil:
	case w.expires <= uint64(time.Now().Unix()):
		return "", errors.New("the broker refused the warrant: expired")
	case w.action != "repositories.read":
		return "", errors.New("the broker refused the warrant: capability_denied")
	case strings.Count(path, "/") != 1 || len(src.Commit) != 40:
		return "", errors.New("nested groups and SHA-256 commits cannot be read through the broker")
	}
	return repository.Dir, nil
}

// checkBrokeredTree refuses a listing of git ls-tree that the broker's route cannot carry.
func checkBrokeredTree(tree string) error {
	if strings.Count(tree, "\x00") > 10000 {
		return errors.New("a private checkout may have at most 10000 entries")
	}
	for entry := range strings.SplitSeq(tree, "\x00") {
		mode, _, _ := strings.Cut(entry, " ")
		_, path, _ := strings.Cut(entry, "\t")
		if name := filepath.Base(path); mode == "120000" || mode == "160000" || name == ".git" || name == ".lake" {
			return fmt.Errorf("%s: a private checkout may have no symlink, submodule, .git or .lake", path)
		}
	}
	return nil
}

func readProject(dir string, local bool) (project, error) {
	has := func(name string) bool { return exists(filepath.Join(dir, name)) }
	if !slices.ContainsFunc([]string{"lakefile.toml", "lakefile.lean"}, has) {
		return project{}, errors.New("the project has no lakefile.toml or lakefile.lean")
	}
	if !has("lean-toolchain") {
		return project{}, errors.New("the project has no lean-toolchain")
	}
	data, err := os.ReadFile(filepath.Join(dir, "lake-manifest.json"))
	if err != nil {
		return project{}, errors.New("the project has no committed lake-manifest.json")
	}
	manifest, err := parse(data)
	if err != nil {
		return project{}, errors.New("lake-manifest.json is not valid JSON")
	}
	p := project{dir: dir}
	manifest.key("name").text(idGrammar)
	for _, locked := range manifest.key("packages").items() {
		locked.must(locked.key("name").tree == "linen", "be linen, the only package allowed")
		if local && locked.key("type").tree == "path" {
			continue
		}
		locked.must(locked.key("type").tree == "git", "come from git")
		url := strings.TrimSuffix(strings.TrimSuffix(locked.key("url").text(anyText), "/"), ".git")
		locked.key("url").must(url == linenURL, "be %s", linenURL)
		p.linenRev = locked.key("rev").text(anyText)
	}
	if err := manifest.err(); err != nil {
		return project{}, fmt.Errorf("lake-manifest.json: %w", err)
	}
	return p, nil
}
