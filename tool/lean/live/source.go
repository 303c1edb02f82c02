package live

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"unicode/utf16"
	"unicode/utf8"
)

const (
	maxFileBytes = 1 << 20
	bom          = "\ufeff"
)

// A source is a Lean file as it was on disk.
type source struct {
	path string // from the project directory, with links resolved; empty for a snippet
	file string // absolute
	text text
	bom  bool // it starts with a byte order mark, which text leaves out
}

func (src source) onDisk() bool { return src.path != "" }

func (s *Server) absolute(path string) string {
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(s.ws.ProjectDir(), path)
}

// inRoot returns the path of an absolute name from the workspace's root.
func (s *Server) inRoot(name string) (path string, ok bool) {
	path, err := filepath.Rel(s.ws.Root, name)
	return path, err == nil && filepath.IsLocal(path)
}

// inProject returns the path from the project directory of a name in the workspace.
func (s *Server) inProject(name string) string {
	path, _ := filepath.Rel(s.ws.ProjectDir(), name) // both are absolute
	return path
}

// resolve returns the real name of a Lean file in the workspace.
func (s *Server) resolve(path string) (string, error) {
	for _, name := range []string{".", path} {
		target, err := filepath.EvalSymlinks(s.absolute(name))
		if _, spelledInside := s.inRoot(s.absolute(name)); err != nil && spelledInside {
			return "", fileError(path, err)
		}
		if _, ok := s.inRoot(target); !ok { // whether it exists is not the caller's to learn
			return "", fmt.Errorf("%s is outside the workspace, or does not exist", path)
		}
		if name == path && filepath.Ext(target) == ".lean" {
			return target, nil
		}
	}
	return "", fmt.Errorf("%s is not a .lean file", path)
}

func (s *Server) readSource(path string) (source, error) {
	file, err := s.resolve(path)
	if err != nil {
		return source{}, err
	}
	src, err := s.readFile(file)
	if err != nil {
		return source{}, fileError(path, err)
	}
	return src, nil
}

// fileError names the file as the caller did, and not by the host's path.
func fileError(path string, err error) error {
	if perr, ok := errors.AsType[*fs.PathError](err); ok {
		err = perr.Err
	}
	return &fs.PathError{Op: "read", Path: path, Err: err}
}

func (s *Server) readFile(name string) (source, error) {
	path, _ := s.inRoot(name) // OpenRoot refuses the rest
	if err := s.ws.Guard.CheckRead(path); err != nil {
		return source{}, err
	}
	root, err := os.OpenRoot(s.ws.Root)
	if err != nil {
		return source{}, err
	}
	defer root.Close()
	f, err := root.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return source{}, err
	}
	defer f.Close()
	if info, err := f.Stat(); err != nil || !info.Mode().IsRegular() {
		return source{}, errors.New("not a regular file")
	}
	data, err := io.ReadAll(io.LimitReader(f, maxFileBytes+1))
	switch {
	case err != nil:
		return source{}, err
	case len(data) > maxFileBytes:
		return source{}, fmt.Errorf("larger than %d bytes", maxFileBytes)
	case !utf8.Valid(data):
		return source{}, errors.New("not valid UTF-8")
	}
	content, marked := strings.CutPrefix(string(data), bom)
	return source{path: s.inProject(name), file: name, text: text(strings.ReplaceAll(content, "\r\n", "\n")), bom: marked}, nil
}

// A text is a file's content without a byte order mark, and with \n for \r\n.
// It alone converts between positions and bytes.
type text string

// offset returns the byte at which pos is. Lean would answer null for a bad one.
func (t text) offset(pos Position) (int, error) {
	if pos.Line < 0 || pos.Character < 0 {
		return 0, errors.New("line and character count from 0")
	}
	start := 0
	for line := range pos.Line {
		i := strings.IndexByte(string(t[start:]), '\n')
		if i < 0 {
			return 0, fmt.Errorf("line %d is past the end: the last is %d, counting from 0", pos.Line, line)
		}
		start += i + 1
	}
	line, _, _ := strings.Cut(string(t[start:]), "\n")
	units := 0
	for i, r := range line + "\n" {
		if units == pos.Character {
			return start + i, nil
		}
		if units > pos.Character {
			return 0, fmt.Errorf("character %d of line %d splits a surrogate pair: columns are in UTF-16 units", pos.Character, pos.Line)
		}
		units += utf16.RuneLen(r)
	}
	return 0, fmt.Errorf("character %d is past the end of line %d, which has %d UTF-16 units", pos.Character, pos.Line, units-1)
}

// position is the inverse of offset.
func (t text) position(offset int) Position {
	before := string(t[:offset])
	pos := Position{Line: strings.Count(before, "\n")}
	for _, r := range before[strings.LastIndexByte(before, '\n')+1:] {
		pos.Character += utf16.RuneLen(r)
	}
	return pos
}

// lineAround returns the line of a valid position, cut in two there.
func (t text) lineAround(pos Position) (before, after string) {
	i, _ := t.offset(pos)
	after, _, _ = strings.Cut(string(t[i:]), "\n")
	return string(t[strings.LastIndexByte(string(t[:i]), '\n')+1 : i]), after
}

func fileURI(name string) string { return (&url.URL{Scheme: "file", Path: name}).String() }

// uriFile returns the file that a canonical file:/// URI names, or "".
func uriFile(uri string) string {
	u, err := url.Parse(uri)
	if err != nil || !strings.HasPrefix(uri, "file:///") || u.RawQuery != "" || u.Fragment != "" || filepath.Clean(u.Path) != u.Path {
		return ""
	}
	return u.Path
}
