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

// maxSettingsFiles bounds the search of a directory of settings, which may be a link to anywhere.
const maxSettingsFiles = 1000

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
		left := maxSettingsFiles
		_ = filepath.WalkDir(abs+"/", func(name string, entry fs.DirEntry, err error) error {
			if left--; left < 0 {
				return fs.SkipAll
			} else if err == nil && entry.Type() == fs.ModeSymlink {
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
	secretValue = regexp.MustCompile(`(?im)^(\s*(?:extraheader|\w*(?:token|password|pass|secret))\s*=)(?:.*\\\n)*.*|^(\s*helper\s*=)\s*"?!(?:.*\\\n)*.*`)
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
// It follows no link: a command that makes a repository could point one at any file of the host's.
func WithoutLogins(config string) (text string, had bool) {
	original, opened := read(config)
	resolved, err := filepath.EvalSymlinks(config)
	if there, _ := os.Lstat(config); err != nil || resolved != config || !os.SameFile(opened, there) {
		return "", false
	}
	text = secretValue.ReplaceAllString(urlLogin.ReplaceAllString(original, "$1"), "$1$2")
	return text, text != original
}

// readSmall returns the start of a regular file, or else nothing.
func readSmall(name string) string {
	text, _ := read(name)
	return text
}

func read(name string) (text string, opened fs.FileInfo) {
	f, err := os.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK|syscall.O_NOCTTY, 0)
	if err != nil {
		return "", nil
	}
	defer f.Close()
	if opened, err = f.Stat(); err != nil || !opened.Mode().IsRegular() {
		return "", nil
	}
	data, _ := io.ReadAll(io.LimitReader(f, 1<<20))
	return string(data), opened
}
