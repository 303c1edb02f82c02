package sensitive

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/lode-agent/lode/repo/internal/git"
)

// Disabled is added to the name of what git must not find.
const Disabled = ".disabled"

// plainSetting matches the names of the settings that git init and git clone write, and of the author's.
var plainSetting = regexp.MustCompile(`^(` +
	`core\.(repositoryformatversion|filemode|bare|logallrefupdates|ignorecase|precomposeunicode|symlinks|autocrlf|worktree)|` +
	`extensions\.(objectformat|refstorage)|user\.(name|email)|branch\..*\.(remote|merge)|` +
	`remote\..*\.(url|fetch|tagopt|promisor|partialclonefilter)|submodule\.(active|.*\.(url|active)))$`)

// Repositories are the git directories that a directory had at one moment.
type Repositories struct {
	root string
	dirs map[string]fs.FileInfo // by real path
}

// RepositoriesIn notes the git directories of trees, which are paths from root.
func RepositoriesIn(root string, trees []string) Repositories {
	r := Repositories{root, map[string]fs.FileInfo{}}
	for _, tree := range trees {
		for _, dir := range r.dirsOf(tree) {
			r.dirs[dir], _ = os.Lstat(dir) // nil is the same as no file
		}
	}
	return r
}

// dirsOf also counts a .git that is not yet a repository, since git init would keep what is in it.
func (r Repositories) dirsOf(tree string) []string {
	dirs, own := GitDirs(filepath.Join(r.root, tree)), filepath.Join(r.root, tree, GitName)
	if info, err := os.Lstat(own); dirs == nil && err == nil && info.IsDir() {
		return []string{own}
	}
	return dirs
}

// has reports whether dir is one of them, even if it was moved, or belongs to a submodule or a linked tree of one.
func (r Repositories) has(dir string) bool {
	now, _ := os.Lstat(dir)
	for path, info := range r.dirs {
		if os.SameFile(info, now) || strings.HasPrefix(dir, path+"/modules/") || strings.HasPrefix(dir, path+"/worktrees/") {
			return true
		}
	}
	return false
}

// DisarmOthers renames whatever could make git run a program in those of trees that are other repositories:
// an editor runs git in each that it finds, and git status does in each submodule. It returns the old names.
func (r Repositories) DisarmOthers(ctx context.Context, trees []string) (renamed []string, err error) {
	var armed []string
	for _, tree := range trees {
		for _, dir := range slices.DeleteFunc(r.dirsOf(tree), r.has) {
			if strings.HasPrefix(dir, r.root+"/") {
				armed = append(armed, armedIn(ctx, dir)...)
			} else { // where it is not protected
				armed = append(armed, filepath.Join(r.root, tree, GitName))
			}
		}
	}
	if len(armed) == 0 {
		return nil, nil
	}
	root, err := os.OpenRoot(r.root)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	for _, path := range slices.Compact(slices.Sorted(slices.Values(armed))) {
		name := strings.TrimPrefix(path, r.root+"/")
		if failure := root.Rename(name, name+Disabled); failure == nil {
			renamed = append(renamed, name)
		} else if !errors.Is(failure, fs.ErrNotExist) { // another command's end may have come first
			err = errors.Join(err, failure)
		}
	}
	return renamed, err
}

// armedIn returns the settings and directories of hooks that can run programs, in a git directory and those of its submodules.
func armedIn(ctx context.Context, gitDir string) (paths []string) {
	for _, config := range append(Configs(gitDir), filepath.Join(gitDir, "config")) {
		dir := filepath.Dir(config)
		if resolved, _ := filepath.EvalSymlinks(dir); resolved != dir {
			continue
		}
		if !isPlain(config, 0, func() bool { return hasPlainSettings(ctx, config) }) {
			paths = append(paths, config)
		}
		if hooks := filepath.Join(dir, "hooks"); !isPlain(hooks, fs.ModeDir, func() bool { return hasOnlySamples(hooks) }) {
			paths = append(paths, hooks)
		}
	}
	return paths
}

// isPlain reports whether path is missing, or is of this type and passes the test.
func isPlain(path string, kind fs.FileMode, test func() bool) bool {
	info, err := os.Lstat(path)
	return errors.Is(err, fs.ErrNotExist) || err == nil && info.Mode().Type() == kind && test()
}

func hasPlainSettings(ctx context.Context, config string) bool {
	names, err := git.Command{
		Dir: "/", Args: []string{"config", "--no-includes", "--file", config, "--name-only", "--list"}, Env: git.Env(os.Environ()), Timeout: time.Minute,
	}.Output(ctx)
	return err == nil && (names == "" || !slices.ContainsFunc(strings.Split(names, "\n"), func(name string) bool { return !plainSetting.MatchString(name) }))
}

func hasOnlySamples(hooks string) bool {
	entries, err := os.ReadDir(hooks)
	return err == nil && !slices.ContainsFunc(entries, func(entry fs.DirEntry) bool { return filepath.Ext(entry.Name()) != ".sample" })
}
