package settings

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"syscall"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const (
	projectFile  = ".lode/settings.toml"
	maxFileBytes = 256 << 10
)

// A File is one settings file, as it was when it was read.
type File struct {
	Path string
	// Project is the directory that the file is for. It is empty for the user's own.
	Project string
	// Trusted says that all of the file counts. The user's own always does.
	Trusted bool
	// Changed says that the user has trusted other content at this path.
	Changed bool

	text     []byte
	document document
}

// UserDir returns the directory of the user's own settings and skills, or "" if there is no home.
func UserDir(environ []string) string {
	values := Values(environ)
	if dir := values["XDG_CONFIG_HOME"]; filepath.IsAbs(dir) { // its specification says to ignore a relative one
		return filepath.Join(dir, "lode")
	} else if home := values["HOME"]; filepath.IsAbs(home) {
		return filepath.Join(home, ".config", "lode")
	}
	return ""
}

// readUser returns nil if the user has no file.
func readUser(environ []string) (*File, error) {
	dir := UserDir(environ)
	if dir == "" {
		return nil, nil
	}
	f := &File{Path: filepath.Join(dir, "settings.toml"), Trusted: true}
	return f.read(os.OpenFile, f.Path)
}

// ProjectFiles returns the files of dir, and of the directories above it in its
// git working tree, the outermost first. StateDir records which are trusted.
func ProjectFiles(dir, stateDir string) (files []*File, err error) {
	dirs, err := ProjectDirs(dir)
	if err != nil {
		return nil, err
	}
	root, err := os.OpenRoot(dirs[0])
	if err != nil {
		return nil, err
	}
	defer root.Close()
	for _, project := range dirs {
		f := &File{Path: filepath.Join(project, projectFile), Project: project}
		name, _ := filepath.Rel(dirs[0], f.Path) // both are absolute
		if f, err = f.read(root.OpenFile, name); err != nil {
			return nil, err
		} else if f == nil {
			continue
		}
		if err := f.readTrust(stateDir); err != nil {
			return nil, err
		}
		files = append(files, f)
	}
	return files, nil
}

// ProjectDirs returns the real paths from the top of dir's working tree down to dir.
// Outside a working tree there is only dir.
func ProjectDirs(dir string) (dirs []string, err error) {
	if dir, err = filepath.Abs(dir); err != nil {
		return nil, err
	}
	if dir, err = filepath.EvalSymlinks(dir); err != nil {
		return nil, err
	}
	for at := dir; ; at = filepath.Dir(at) {
		dirs = slices.Insert(dirs, 0, at)
		if _, err := os.Lstat(filepath.Join(at, ".git")); err == nil {
			return dirs, nil
		} else if at == filepath.Dir(at) {
			return []string{dir}, nil
		}
	}
}

// read returns f with its content, or nil if there is no such file.
func (f *File) read(open func(string, int, fs.FileMode) (*os.File, error), name string) (*File, error) {
	file, err := open(name, os.O_RDONLY|syscall.O_NONBLOCK, 0) // a FIFO would block
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) {
		return nil, nil
	} else if err != nil {
		return nil, fmt.Errorf("%s cannot be read, or is a link that leaves its project: %w", f.Path, errors.Unwrap(err))
	}
	defer file.Close()
	if info, err := file.Stat(); err != nil || !info.Mode().IsRegular() {
		return nil, errors.Join(fmt.Errorf("%s is not a regular file", f.Path), err)
	}
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(file, unicode.BOMOverride(transform.Nop)), maxFileBytes+1))
	if err != nil {
		return nil, err
	} else if len(text) > maxFileBytes {
		return nil, fmt.Errorf("%s is over %d KiB", f.Path, maxFileBytes>>10)
	}
	f.text = bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n"))
	f.document, err = parse(f.Path, f.text)
	return f, err
}

// At names the file and the line that sets key, for an error.
func (f *File) At(key string) string { return fmt.Sprintf("%s:%d", f.Path, lineOf(f.text, key)) }
