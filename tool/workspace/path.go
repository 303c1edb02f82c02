package workspace

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"unicode"
	"unicode/utf8"

	"github.com/lode-agent/lode/repo"
)

const (
	maxPath  = 4096 // characters
	maxLinks = 40   // followed for one path, as on Linux
)

// A problem completes a sentence that begins with a path.
type problem string

func (p problem) Error() string { return string(p) }

const (
	errOutside   = problem("is outside the workspace")
	errLeaves    = problem("leaves the workspace")
	errMissing   = problem("does not exist")
	errDirectory = problem("is a directory; use ls to list it")
	errSpecial   = problem("is not a regular file")
	errLinkLoop  = problem("goes through too many symbolic links")
)

// pathError reports err of the path as the model gave it, not as the host
// knows it.
func pathError(given string, err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		err = errMissing
	}
	if _, ok := errors.AsType[problem](err); ok || errors.Is(err, repo.ErrSecret) || errors.Is(err, repo.ErrProtected) || errors.Is(err, repo.ErrChanged) {
		return fmt.Errorf("'%s' %w", given, err)
	}
	if errno, ok := errors.AsType[syscall.Errno](err); ok {
		err = errno
	}
	return fmt.Errorf("'%s': %w", given, err)
}

func checkPath(given string) error {
	switch {
	case utf8.RuneCountInString(given) > maxPath:
		return fmt.Errorf("path must be at most %d characters", maxPath)
	case strings.ContainsFunc(given, func(r rune) bool { return r < ' ' }):
		return fmt.Errorf("path %q must not contain control characters", given)
	}
	return nil
}

// A place is a path inside the workspace, open for the length of one call.
type place struct {
	ws   *repo.Workspace
	root *os.Root
	name string // from the root, as the model spelled it
	real string // from the root, with links followed
}

func (p place) path() string { return p.real }

func (p place) show(name string) string { return show(p.ws, name) }

func (p place) open(name string) (*os.File, int64, error) {
	if info, err := p.root.Lstat(name); err == nil && info.Mode().Type() == fs.ModeSymlink {
		return nil, 0, errSpecial
	} else if err := p.ws.Guard.CheckRead(name); err != nil {
		return nil, 0, err
	}
	return openRegular(p.root, name)
}

// at runs use on the place that the model calls given, and puts that path in
// front of any error.
func at[T any](ws *repo.Workspace, given string, use func(place) (T, error)) (T, error) {
	var none T
	if err := checkPath(given); err != nil {
		return none, err
	}
	p, err := openPlace(ws, given)
	if err != nil {
		return none, pathError(given, err)
	}
	defer p.root.Close()
	result, err := use(p)
	if err != nil {
		return none, pathError(given, err)
	}
	return result, nil
}

func openPlace(ws *repo.Workspace, given string) (p place, err error) {
	p.ws = ws
	if filepath.IsAbs(given) {
		p.name, err = below(ws.Root, given)
	} else if p.name = filepath.Join(ws.Project, given); !filepath.IsLocal(p.name) {
		err = errLeaves
	}
	if err != nil {
		return p, err
	}
	if p.real, err = followLinks(ws.Root, p.name); err != nil {
		return p, err
	}
	p.root, err = os.OpenRoot(ws.Root)
	return p, err
}

// below returns the absolute path abs relative to root, or errOutside.
func below(root, abs string) (string, error) {
	name, err := filepath.Rel(root, abs)
	if err != nil || !filepath.IsLocal(name) {
		return "", errOutside
	}
	return name, nil
}

// followLinks returns where name lands below root, even if nothing is there
// yet. It is not what confines the tools: os.Root does that, but it refuses
// every absolute link and does not say where the others lead.
func followLinks(root, name string) (string, error) {
	current, rest := root, name
	for links := 0; rest != ""; {
		var part string
		part, rest, _ = strings.Cut(rest, "/")
		next := filepath.Join(current, part)
		target, err := os.Readlink(next)
		if errors.Is(err, syscall.ENAMETOOLONG) { // it may be a link all the same
			return "", err
		}
		if err != nil { // not a link; opening it will report anything worse
			current = next
			continue
		}
		if links++; links > maxLinks {
			return "", errLinkLoop
		}
		if filepath.IsAbs(target) {
			current = "/"
		}
		rest = target + "/" + rest
	}
	return below(root, current)
}

// reserved reports whether name has a component that belongs to git or Lake.
// Case is ignored because some file systems ignore it.
func reserved(name string) bool {
	for part := range strings.SplitSeq(name, "/") {
		if strings.EqualFold(part, ".git") || strings.EqualFold(part, ".lake") {
			return true
		}
	}
	return false
}

// show turns a path from the root into one from the project directory.
func show(ws *repo.Workspace, name string) string {
	if ws.Project != "" {
		var inside bool
		if name, inside = strings.CutPrefix(name, ws.Project+"/"); !inside {
			name = strings.Repeat("../", strings.Count(ws.Project, "/")+1) + name
		}
	}
	return quoteIfOdd(name)
}

func quoteIfOdd(name string) string {
	if !utf8.ValidString(name) || strings.ContainsFunc(name, unicode.IsControl) {
		return strconv.Quote(name) // or one name could pass for two lines
	}
	return name
}
