package sandbox

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
)

// settingsDepth is how many levels of a directory of settings are searched.
const settingsDepth = 3

// credentialFiles lists where, in an installation, package managers keep
// passwords and tokens. Commands get the rest of these settings in another way.
func credentialFiles() []string {
	return []string{
		".env", ".netrc", ".git-credentials", ".git/config", "credentials", "credentials.toml",
		".npmrc", "etc/npmrc", "pip.conf", "etc/pip.conf", ".pypirc", "etc/gemrc",
		".condarc", "condarc", ".mambarc", "condarc.d", "conda-meta/state",
		"etc/conda/activate.d/env_vars.sh", // where conda's manual has users put their keys
		"settings.xml", "conf/settings.xml", "gradle.properties",
	}
}

// credentialsIn lists those of credentialFiles that prefix has.
func credentialsIn(prefix string) (paths []string) {
	// One listing costs less than a look for each. Without one, all are looked for.
	var top []string
	if dir, err := os.OpenFile(prefix, os.O_RDONLY|syscall.O_DIRECTORY, 0); err == nil {
		top, _ = dir.Readdirnames(-1)
		dir.Close()
	}
	for _, name := range credentialFiles() {
		if first, _, _ := strings.Cut(name, "/"); (top == nil || slices.Contains(top, first)) && exists(prefix, name) && !harmless(prefix, name) {
			paths = append(paths, filepath.Join(prefix, name))
		}
	}
	return paths
}

var (
	plainNpmrc = regexp.MustCompile(`^(\s*(registry|prefix|cafile) *=[^@?\n]*\n?)+\s*$`)
	gitSecret  = regexp.MustCompile(`(?i)@|header|credential`)
)

// harmless recognizes two files that many machines have, and few with a secret.
// Each hidden path slows every command's start.
func harmless(prefix, name string) bool {
	switch name {
	case "etc/npmrc":
		return plainNpmrc.MatchString(readSettings(filepath.Join(prefix, name)))
	case ".git/config":
		return !gitSecret.MatchString(readSettings(filepath.Join(prefix, name)))
	}
	return false
}

// guard notes a directory that commands may see, so that its credentials are hidden.
func (r *Runner) guard(prefix string) {
	if slices.Contains(r.found.prefixes, prefix) {
		return
	}
	r.found.prefixes = append(r.found.prefixes, prefix)
	r.found.closed = slices.Concat(r.found.closed, closedIn(prefix, 1),
		closedIn(filepath.Join(prefix, "etc"), settingsDepth), closedIn(filepath.Join(prefix, "conf"), settingsDepth))
}

// closedIn lists what is closed to other users in dir, to the given depth, but
// for programs. Where nothing is open that is the owner's umask, and marks no secret.
func closedIn(dir string, depth int) (closed []string) {
	entries, _ := os.ReadDir(dir) // what cannot be listed is closed already
	var files, dirs []string
	var anyOpen, openDir bool
	for _, entry := range entries {
		if entry.Type() == fs.ModeSymlink {
			continue
		}
		info, err := entry.Info()
		if err != nil {
			continue
		}
		path := filepath.Join(dir, entry.Name())
		open := info.Mode()&0o004 != 0
		anyOpen, openDir = anyOpen || open, openDir || open && info.IsDir()
		switch {
		case !open && info.IsDir():
			dirs = append(dirs, path)
		case !open && info.Mode()&0o100 == 0 && entry.Name() != "pyvenv.cfg":
			files = append(files, path)
		case info.IsDir() && depth > 1:
			closed = append(closed, closedIn(path, depth-1)...)
		}
	}
	if anyOpen {
		closed = append(closed, files...)
	}
	if openDir {
		closed = append(closed, dirs...)
	}
	return closed
}

// hideCredentials takes them out of the read-only trees of v, unless one was
// asked for by name. It looks for each command, since a login may come at any time.
func (r *Runner) hideCredentials(v *view) {
	paths := slices.Clone(r.found.closed)
	for _, prefix := range r.found.prefixes {
		paths = append(paths, credentialsIn(prefix)...)
	}
	for _, path := range paths {
		file := trace(path)
		asked := slices.ContainsFunc(r.read, func(tree route) bool { return tree.resolved == file.resolved })
		if !asked && !v.planted(file) && v.at(file.resolved) == ReadOnly {
			v.hideTree(file.resolved)
		}
	}
}
