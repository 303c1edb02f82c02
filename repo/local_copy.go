package repo

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"
)

// copyCommit copies a commit and its files from r. For "" it makes a commit with no files.
func (m *Mirror) copyCommit(ctx context.Context, r localRepo, commit string) (string, error) {
	if commit == "" {
		tree, err := m.output(ctx, "mktree")
		if err != nil {
			return "", err
		}
		return m.commit(ctx, tree, "Nothing")
	}
	shallow, err := os.OpenFile(filepath.Join(m.dir, "shallow"), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return "", err
	}
	_, err = shallow.WriteString(commit + "\n")
	if err := errors.Join(err, shallow.Close()); err != nil {
		return "", err
	}
	return commit, m.copyObjects(ctx, r, []string{commit})
}

// copySubmodules copies what a tree pins from the submodules that r has checked out.
func (m *Mirror) copySubmodules(ctx context.Context, r localRepo, tree string) (missing []string, err error) {
	files, err := m.Files(ctx, tree)
	if err != nil {
		return nil, err
	}
	err = m.walkSubmodules(ctx, files, func(s pin) {
		if dir := filepath.Join(r.root, s.path); !s.fetched && exists(filepath.Join(dir, ".git")) {
			if sub, err := findLocalRepo(ctx, dir); err == nil {
				_, _ = m.copyCommit(ctx, sub, s.commit) // the visit finds it missing
			}
		}
	}, func(s pin) error {
		if !s.fetched {
			missing = append(missing, s.path)
		}
		return nil
	})
	return missing, err
}

// copyObjects borrows r's objects only while it reads them: git touches a
// borrowed object's file whenever it is asked to store the same one.
func (m *Mirror) copyObjects(ctx context.Context, r localRepo, ids []string) error {
	if len(ids) == 0 {
		return nil
	}
	cmd := m.command("pack-objects", "--quiet", "--revs", "--window=0", "objects/pack/pack")
	cmd.Env = append(cmd.Env, "GIT_ALTERNATE_OBJECT_DIRECTORIES="+strconv.Quote(r.objects))
	cmd.Stdin = strings.NewReader(strings.Join(ids, "\n") + "\n")
	if err := os.MkdirAll(filepath.Join(m.objects(), "pack"), 0o700); err != nil {
		return err
	}
	err := cmd.Run(ctx, nil)
	if promised, _ := fs.Glob(os.DirFS(r.objects), "pack/*.promisor"); err != nil && len(promised) > 0 {
		return fmt.Errorf("%s is a partial clone, which lacks some of the files: clone it without --filter (%w)", r.root, err)
	}
	return err
}

// copyWorkingTree stores r's files as git add --all would, and returns their tree.
// That command itself would run git in each submodule, with the submodule's settings.
//
// No filter runs, so a file that has one (as with LFS) keeps its staged form
// while the index says that it is untouched. Every other file is read.
func (m *Mirror) copyWorkingTree(ctx context.Context, r localRepo) (tree string, err error) {
	staged, err1 := r.git(ctx, "ls-files", "-z", "-t", "--stage")
	unfiltered, err2 := r.git(ctx, "ls-files", "-z", "--", ":(attr:!filter)")
	untracked, err3 := r.git(ctx, "ls-files", "-z", "--others", "--exclude-standard", "--exclude=.lake")
	settings, _ := r.git(ctx, "config", "--type=bool-or-str", "--get-regexp", `^core\.(autocrlf|filemode|symlinks)$`) // fails if none is set
	if err := errors.Join(err1, err2, err3, m.copyIndex(r)); err != nil {
		return "", err
	}
	reread := map[string]bool{}
	for _, name := range splitNUL(unfiltered) {
		reread[name] = true
	}

	var entries, paths strings.Builder
	var kept []string
	for _, record := range splitNUL(staged) {
		about, name, _ := strings.Cut(record, "\t")
		var tag, mode, id string
		if _, err := fmt.Sscan(about, &tag, &mode, &id); err != nil {
			return "", fmt.Errorf("git ls-files printed %q: %w", about, err)
		}
		const sparse, unmerged = "S", "M"
		switch present := r.hasFile(name); {
		case mode == modeGitlink && !present:
			fmt.Fprintf(&entries, "%s %s\t%s\x00", mode, id, name)
			if exists(filepath.Join(r.root, name, ".git")) {
				paths.WriteString(name + "\x00") // pins the commit that is checked out there
			}
		case !present && tag == sparse:
			kept = append(kept, id)
		case !present:
			fmt.Fprintf(&entries, "%s %s\t%s\x00", modeAbsent, id, name)
		case reread[name] || tag == unmerged || tag == sparse:
			fmt.Fprintf(&entries, "%s %s\t%s\x00", mode, id, name) // forgets the file's times and flags
			paths.WriteString(name + "\x00")
		default:
			kept = append(kept, id)
			paths.WriteString(name + "\x00")
		}
	}
	if err := m.copyObjects(ctx, r, kept); err != nil {
		return "", err
	}
	for _, step := range []struct {
		stdin string
		args  []string
	}{
		{entries.String(), []string{"update-index", "-z", "--index-info"}},
		{paths.String() + untracked, []string{"update-index", "--add", "--remove", "--replace", "-z", "--stdin"}},
		{"", []string{"write-tree"}},
	} {
		// Git reads a file again if it is as new as the index, as after a clone. There may be no index yet.
		_ = os.Chtimes(filepath.Join(m.dir, "index"), time.Time{}, time.Now().Add(time.Minute))
		cmd := m.command(step.args...)
		cmd.Dir, cmd.Stdin = r.root, strings.NewReader(step.stdin)
		cmd.Env = append(cmd.Env, "GIT_DIR="+m.dir, "GIT_WORK_TREE="+r.root)
		cmd.Config = []string{"core.safecrlf=false", "core.fsync=none"}
		for setting := range strings.Lines(settings) {
			cmd.Config = append(cmd.Config, strings.Replace(strings.TrimSpace(setting), " ", "=", 1))
		}
		if tree, err = cmd.Output(ctx); err != nil {
			return "", err
		}
	}
	return tree, nil
}

// copyIndex gives the mirror r's index, which may be split or missing.
func (m *Mirror) copyIndex(r localRepo) error {
	gitDir := os.DirFS(r.gitDir)
	shared, _ := fs.Glob(gitDir, "sharedindex.*") // the pattern is valid
	for _, name := range append(shared, "index") {
		content, err := fs.ReadFile(gitDir, name)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		} else if err != nil {
			return err
		}
		if err := os.WriteFile(filepath.Join(m.dir, name), content, 0o600); err != nil {
			return err
		}
	}
	return nil
}

// hasFile reports whether name is a file or a link, and is not itself reached through a link.
func (r localRepo) hasFile(name string) bool {
	path := filepath.Join(r.root, name)
	info, err := os.Lstat(path)
	if err != nil {
		return errors.Is(err, fs.ErrPermission) // git will say that it cannot be read
	}
	parent, _ := filepath.EvalSymlinks(filepath.Dir(path))
	return (info.Mode().IsRegular() || info.Mode()&fs.ModeSymlink != 0) && parent == filepath.Dir(path)
}
