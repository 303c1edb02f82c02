package sensitive

import (
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
)

// readOnly returns those of the absolute paths that lie in the root, with what they point to there.
func (f *Finder) readOnly(paths []string) (names []string) {
	add := func(abs string) {
		if name, ok := f.Resolve(abs); ok && name != "." {
			names = append(names, name)
		}
	}
	for _, abs := range paths {
		if add(abs); filepath.Base(abs) == GitName {
			for _, dir := range GitDirs(filepath.Dir(abs)) {
				add(dir)
			}
			continue
		}
		// Those who keep their settings in a repository link each file to it.
		_ = filepath.WalkDir(abs+"/", func(name string, entry fs.DirEntry, err error) error {
			if err == nil && entry.Type() == fs.ModeSymlink {
				add(name)
			}
			return nil
		})
	}
	return slices.Compact(slices.Sorted(slices.Values(names)))
}

// GitDirs returns the real path of a working tree's git directory, and after it
// that of the common directory if the tree is a linked one.
func GitDirs(tree string) (dirs []string) {
	dir := filepath.Join(tree, GitName)
	if target, ok := strings.CutPrefix(readSmall(dir), "gitdir: "); ok {
		dir = from(tree, target)
	}
	dir, err := filepath.EvalSymlinks(dir)
	if err != nil || readSmall(filepath.Join(dir, "HEAD")) == "" {
		return nil
	}
	if common := readSmall(filepath.Join(dir, "commondir")); common != "" {
		if common, err := filepath.EvalSymlinks(from(dir, common)); err == nil {
			return []string{dir, common}
		}
	}
	return []string{dir}
}

// Alternates returns the object directories that a git directory borrows from.
func Alternates(gitDir string) []string {
	const deepest = 5 // as in git
	dirs := []string{filepath.Join(gitDir, "objects")}
	for depth, done := 0, 0; depth < deepest; depth++ {
		for _, objects := range dirs[done:] {
			done++
			for line := range strings.Lines(readSmall(filepath.Join(objects, "info", "alternates"))) {
				if line = strings.TrimSpace(line); line != "" && line[0] != '#' {
					dirs = append(dirs, from(objects, line))
				}
			}
		}
	}
	return dirs[1:]
}

func from(dir, target string) string {
	if target = strings.TrimRight(target, "\r\n"); filepath.IsAbs(target) {
		return target
	}
	return filepath.Join(dir, target)
}

var (
	urlLogin    = regexp.MustCompile(`(?i)(https?://)[^/\s"]+@`)
	secretValue = regexp.MustCompile(`(?im)^(\s*(?:extraheader|helper|\w*(?:token|password|pass|secret))\s*=)(?:.*\\\n)*.*`)
)

// Configs returns the paths of the settings in a git directory, those of its submodules included.
func Configs(gitDir string) (paths []string) {
	if readSmall(filepath.Join(gitDir, "HEAD")) != "" {
		paths, gitDir = []string{filepath.Join(gitDir, "config"), filepath.Join(gitDir, "config.worktree")}, filepath.Join(gitDir, "modules")
	}
	entries, _ := os.ReadDir(gitDir) // most have no submodules
	for _, entry := range entries {
		if entry.IsDir() {
			paths = append(paths, Configs(filepath.Join(gitDir, entry.Name()))...)
		}
	}
	return paths
}

// WithoutLogins returns a file of git's settings less its passwords and tokens, and whether it had any.
func WithoutLogins(config string) (text string, had bool) {
	original := readSmall(config)
	text = secretValue.ReplaceAllString(urlLogin.ReplaceAllString(original, "$1"), "$1")
	return text, text != original
}

// readSmall returns the start of a regular file, or else nothing.
func readSmall(name string) string {
	f, err := os.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return ""
	}
	defer f.Close()
	if info, err := f.Stat(); err != nil || !info.Mode().IsRegular() {
		return ""
	}
	data, _ := io.ReadAll(io.LimitReader(f, 1<<20))
	return string(data)
}
