package workspace

import (
	"errors"
	"path/filepath"

	"github.com/lode-agent/lode/repo"
	"github.com/lode-agent/lode/tool"
	"github.com/lode-agent/lode/tool/internal/usable"
)

const errHidden = problem("is not available: it is in .git or .lake, or git ignores it")

// ReadOnly returns the tools read, ls, grep and glob on a directory. They need
// no sandbox, start no process and never leave dir. Unlike [Read] and the
// others they refuse .git and what .gitignore names, such as .env, even when
// the model asks for it by name.
func ReadOnly(dir string) []tool.Tool {
	v := view{ws: &repo.Workspace{Root: dir}, hidesIgnored: true}
	if root, err := realPath(dir); err == nil { // or else each tool says what is wrong with dir
		v.ws.Root = root
	}
	return []tool.Tool{v.read(), v.ls(), v.grep(), v.glob()}
}

func realPath(dir string) (string, error) {
	if dir == "" {
		return "", errors.New("no directory is named")
	}
	abs, err := filepath.Abs(dir)
	if err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(abs)
}

// A view is what the tools that change nothing can see.
type view struct {
	ws           *repo.Workspace
	hidesIgnored bool
}

// finish marks t as read-only, and as broken if the view has no directory.
func (v view) finish(t tool.Tool) tool.Tool { return t.ReadOnly().Broken(usable.ForFiles(v.ws)) }

// reach ends the description of a tool that takes a path.
func (v view) reach() string {
	if v.hidesIgnored {
		return " Ignored files and .git are out of reach."
	}
	return " path may also be an ignored one, such as a dependency's, or any that bash can read."
}

// reading is [at] for a view, which also reaches what commands may read.
func reading[T any](v view, given string, use func(source) (T, error)) (T, error) {
	var none T
	result, err := at(v.ws, given, func(p place) (T, error) {
		if v.hidesIgnored && p.hidden() {
			return none, errHidden
		}
		return use(p)
	})
	if !errors.Is(err, errOutside) {
		return result, err
	}
	o, ok := findOutside(v.ws, given)
	if !ok {
		return none, err
	}
	if result, err = use(o); err != nil {
		return none, pathError(given, err)
	}
	return result, nil
}

// hidden reports whether p is left out of a search of the whole workspace.
func (p place) hidden() bool {
	if reserved(p.name) || reserved(p.real) {
		return true
	}
	_, ignored := p.ignoresAbove()
	return ignored
}
