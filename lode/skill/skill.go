// Package skill installs, for other coding agents, the instructions for proving with lode's Lean tools.
package skill

import (
	"crypto/rand"
	_ "embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

//go:embed SKILL.md
var text string

// Text returns the skill, as a SKILL.md file.
func Text() string { return text }

// name is the one in the text's front matter, which the skill's folder must have too.
const name = "lode-proofs"

// An Agent is a program that reads skills.
type Agent string

// The agents.
const (
	Claude Agent = "claude" // Claude Code
	Codex  Agent = "codex"
)

func (a Agent) folder() (string, error) {
	switch a {
	case Claude:
		return ".claude", nil
	case Codex:
		return ".agents", nil
	}
	return "", fmt.Errorf("there is no agent %.64q: choose %s or %s", a, Claude, Codex)
}

// A Place is where one agent looks for the skill.
type Place struct {
	root string // which no link below it may leave
	dir  string // from root
}

// ForUser returns the place for all of a user's projects. Getenv is such as [os.Getenv].
func ForUser(a Agent, getenv func(string) string) (Place, error) {
	folder, err := a.folder()
	if err != nil {
		return Place{}, err
	}
	base := getenv("CLAUDE_CONFIG_DIR")
	if a != Claude || base == "" {
		if !filepath.IsAbs(getenv("HOME")) {
			return Place{}, errors.New("HOME is not set to an absolute path")
		}
		base = filepath.Join(getenv("HOME"), folder)
	} else if !filepath.IsAbs(base) {
		return Place{}, fmt.Errorf("CLAUDE_CONFIG_DIR is %q, and must be an absolute path", base)
	}
	return Place{root: filepath.Join(base, "skills", name), dir: "."}, nil // the user's own links are followed
}

// ForProject returns the place for the project in dir. Its links are not followed out of it.
func ForProject(a Agent, dir string) (Place, error) {
	folder, err := a.folder()
	return Place{root: dir, dir: filepath.Join(folder, "skills", name)}, err
}

// Path returns the skill's file.
func (p Place) Path() string { return filepath.Join(p.root, p.file()) }

func (p Place) file() string { return filepath.Join(p.dir, "SKILL.md") }

// ErrDiffers means that something other than this skill is in its place.
var ErrDiffers = errors.New("something else is there")

// Install writes the skill, unless it is there already, and reports whether it did.
// Whatever else has the file's name is replaced only with force: a link itself, and not its target.
func (p Place) Install(force bool) (written bool, err error) {
	defer func() {
		if err != nil {
			written, err = false, fmt.Errorf("%s: %w", p.Path(), p.cause(err))
		}
	}()
	if err := os.MkdirAll(p.root, 0o777); err != nil {
		return false, err
	}
	root, err := os.OpenRoot(p.root)
	if err != nil {
		return false, err
	}
	defer root.Close()
	if err := root.MkdirAll(p.dir, 0o777); err != nil {
		return false, err
	}
	switch err := create(root, p.file()); {
	case !errors.Is(err, fs.ErrExist):
		return true, err
	case isSkill(p.Path()):
		return false, nil
	case !force:
		return false, ErrDiffers
	}
	draft := p.file() + "." + rand.Text()
	if err := create(root, draft); err != nil {
		return false, err
	} else if err := root.Rename(draft, p.file()); err != nil {
		return false, errors.Join(err, root.Remove(draft))
	}
	return true, nil
}

// cause words a failure by what is in the way, where the system's error names only a call or a temporary file.
func (p Place) cause(failure error) error {
	if info, err := os.Lstat(p.Path()); err == nil && info.IsDir() {
		return errors.New("a directory has that name: move it away")
	} else if errors.Is(failure, ErrDiffers) {
		return failure
	}
	root, _ := filepath.EvalSymlinks(p.root) // it may not exist
	for dir := filepath.Dir(p.Path()); dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		target, notLink := os.Readlink(dir)
		resolved, broken := filepath.EvalSymlinks(dir)
		switch {
		case notLink == nil && errors.Is(broken, fs.ErrNotExist):
			return fmt.Errorf("%s is a link to %s, which does not exist", dir, target)
		case notLink == nil && len(dir) > len(p.root) && (filepath.IsAbs(target) || !strings.HasPrefix(resolved+"/", root+"/")):
			return fmt.Errorf("%s is a link to %s, and only relative links within the project are followed", dir, target)
		}
	}
	if errors.Is(failure, fs.ErrPermission) {
		return fmt.Errorf("its directory cannot be made or written to: %w", fs.ErrPermission)
	}
	return failure
}

func create(root *os.Root, file string) error {
	f, err := root.OpenFile(file, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	_, err = f.WriteString(text)
	if err = errors.Join(err, f.Close()); err != nil {
		return errors.Join(err, root.Remove(file))
	}
	return nil
}

// isSkill overlooks what an editor or git may have done to line ends.
func isSkill(path string) bool {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() || info.Size() > 2*int64(len(text)) {
		return false
	}
	data, err := os.ReadFile(path)
	return err == nil && strings.ReplaceAll(strings.TrimPrefix(string(data), "\ufeff"), "\r\n", "\n") == text
}
