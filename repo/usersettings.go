package repo

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/google/renameio/v2"

	"github.com/lode-agent/lode/repo/internal/git"
)

// A userFile is a copy of rules that the user's git follows but the repository
// does not hold. The copies are among the mirror's objects, where snapshot.sh
// can read them and no command can change them. They are patterns and
// attributes only: no setting that names a program is copied.
type userFile string

const (
	userExcludes         userFile = "user-excludes"          // core.excludesFile, then the clone's info/exclude
	userGlobalAttributes userFile = "user-global-attributes" // core.attributesFile, which .gitattributes overrides
	userCloneAttributes  userFile = "user-clone-attributes"  // the clone's info/attributes, which overrides .gitattributes
	userFilters          userFile = "user-filters"           // the names of the filters that are set up, one a line
)

var userFiles = []userFile{userExcludes, userGlobalAttributes, userCloneAttributes, userFilters}

func (m *Mirror) userPath(f userFile) string { return filepath.Join(m.objects(), "info", string(f)) }

func (m *Mirror) readUserFile(f userFile) ([]byte, error) {
	content, err := os.ReadFile(m.userPath(f))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return content, err
}

func (m *Mirror) writeUserFile(f userFile, content []byte) error {
	if old, err := m.readUserFile(f); err != nil || bytes.Equal(old, content) {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(m.userPath(f)), 0o755); err != nil {
		return err
	}
	return renameio.WriteFile(m.userPath(f), content, 0o644)
}

// copyUserSettings brings the mirror's user files up to date.
func (g gitRemote) copyUserSettings(ctx context.Context, m *Mirror) error {
	s, err := g.userSettings(ctx, m)
	if err != nil {
		return fmt.Errorf("read your git settings: %w", err)
	}
	var failures []error
	read := func(path string) []byte {
		content, err := s.read(path)
		failures = append(failures, err)
		return content
	}
	excludes, attributes := read(s.excludesFile), read(s.attributesFile)
	if s.autoCRLF {
		// The same as an attribute, in the older spelling, which yields to both "text" and a later "crlf".
		attributes = append([]byte("* crlf=auto\n"), attributes...)
	}
	var cloneAttributes []byte
	if s.commonDir != "" {
		excludes = append(excludes, read(filepath.Join(s.commonDir, "info", "exclude"))...)
		cloneAttributes = read(filepath.Join(s.commonDir, "info", "attributes"))
	}
	if err := errors.Join(failures...); err != nil {
		return fmt.Errorf("read your git settings: %w", err)
	}
	return errors.Join(m.writeUserFile(userExcludes, excludes), m.writeUserFile(userFilters, []byte(strings.Join(s.filters, "\n"))),
		m.writeUserFile(userGlobalAttributes, attributes), m.writeUserFile(userCloneAttributes, cloneAttributes))
}

// userSettings says where the user's rules are. The directories are empty unless the source is a working clone.
type userSettings struct {
	workTree, commonDir          string
	excludesFile, attributesFile string
	autoCRLF                     bool
	filters                      []string
}

func (g gitRemote) userSettings(ctx context.Context, m *Mirror) (s userSettings, err error) {
	tree := userTree{m.dir, g.opts.Environ, m.timeout}
	if clone, ok := g.workingClone(m); ok {
		tree, s.workTree = clone.userTree, clone.dir
		if s.commonDir, err = tree.gitDir(ctx, "--git-common-dir"); err != nil {
			return s, err
		}
	} else if g.opts.Environ == nil {
		return s, nil
	}
	home := lookup(g.opts.Environ, "HOME")
	if xdg := lookup(g.opts.Environ, "XDG_CONFIG_HOME"); xdg != "" || home != "" {
		dir := filepath.Join(cmp.Or(xdg, filepath.Join(home, ".config")), "git")
		s.excludesFile, s.attributesFile = filepath.Join(dir, "ignore"), filepath.Join(dir, "attributes")
	}
	// Of the types, only this one takes both a path and a key without a value.
	out, err := tree.git(ctx, "config", "-z", "--type=bool-or-str", "--get-regexp", `^(core\.(excludesfile|attributesfile|autocrlf)|filter\..+\..+)$`)
	if err != nil && !git.SaidNo(err) {
		return s, err
	}
	for _, record := range splitNUL(out) {
		key, value, _ := strings.Cut(record, "\n")
		path := value
		if rest, ok := strings.CutPrefix(value, "~/"); ok {
			path = filepath.Join(home, rest)
		}
		switch key {
		case "core.excludesfile":
			s.excludesFile = path
		case "core.attributesfile":
			s.attributesFile = path
		case "core.autocrlf":
			s.autoCRLF = value != "false"
		default:
			s.filters = append(s.filters, key[len("filter."):strings.LastIndex(key, ".")])
		}
	}
	return s, nil
}

// gitDir returns the directory that an option of git rev-parse names. They differ only for a linked worktree.
func (u userTree) gitDir(ctx context.Context, option string) (string, error) {
	dir := filepath.Join(u.dir, ".git")
	if info, err := os.Stat(dir); err == nil && info.IsDir() {
		return dir, nil
	}
	return u.git(ctx, "rev-parse", "--path-format=absolute", option)
}

// read returns the lines of a file of rules, or none if git could not open it either.
func (s userSettings) read(path string) ([]byte, error) {
	if !filepath.IsAbs(path) {
		if s.workTree == "" || path == "" {
			return nil, nil
		}
		path = filepath.Join(s.workTree, path)
	}
	open := os.Open
	// A publish could turn a file of the working tree into a link to any file of the host.
	if name, ok := strings.CutPrefix(path, s.workTree+"/"); ok && s.workTree != "" && !hasComponent(name, ".git") {
		open = func(string) (*os.File, error) { return os.OpenInRoot(s.workTree, name) }
	}
	f, err := open(path)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) || errors.Is(err, fs.ErrPermission) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	defer f.Close()
	content, err := io.ReadAll(f)
	if len(content) == 0 {
		return nil, err
	}
	return append(bytes.TrimPrefix(content, []byte("\ufeff")), '\n'), err
}

func lookup(environ []string, name string) string {
	for _, variable := range slices.Backward(environ) {
		if value, ok := strings.CutPrefix(variable, name+"="); ok {
			return value
		}
	}
	return ""
}
