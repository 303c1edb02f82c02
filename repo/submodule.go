package repo

import (
	"context"
	"encoding/json"
	"io"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/google/renameio/v2"

	"github.com/lode-agent/lode/repo/internal/git"
)

// Submodules past these limits are not checked out.
const (
	maxSubmodules     = 256
	maxSubmoduleDepth = 8
)

// A Submodule is another repository's commit, pinned at a path. Its files can
// be read and built, but a change to them is never published.
type Submodule struct {
	// Path is from the root of the working tree.
	Path string `json:"path"`
	// Commit is the commit whose files were checked out, or empty if none was.
	Commit string `json:"commit,omitempty"`
	// Missing says why the pinned commit is not checked out. It is empty if it is.
	Missing string `json:"missing,omitempty"`
}

// Submodules lists the submodules of a [Checkout]'s working tree, nested ones
// included. For any other workspace it returns nil.
func (w *Workspace) Submodules() []Submodule {
	if w.mirror == nil {
		return nil
	}
	return w.mirror.checkedOut()
}

// checkedOutName is the mirror's record of the submodules in the working tree.
const checkedOutName = "submodules.json"

func (m *Mirror) checkedOut() (submodules []Submodule) {
	if data, err := os.ReadFile(filepath.Join(m.dir, checkedOutName)); err == nil {
		_ = json.Unmarshal(data, &submodules) // without a record they are checked out again, around the files that are there
	}
	return submodules
}

func (m *Mirror) setCheckedOut(submodules []Submodule) error {
	if slices.Equal(submodules, m.checkedOut()) {
		return nil
	}
	data, err := json.Marshal(submodules)
	if err != nil {
		return err
	}
	return renameio.WriteFile(filepath.Join(m.dir, checkedOutName), data, 0o644)
}

// A pin is a submodule as a tree has it.
type pin struct {
	parent  string // the path of the submodule that has it, or ""
	path    string // from the root of the outermost repository
	commit  string
	fetched bool   // the mirror has the commit and its files, though not its history
	files   []File // if fetched
}

// walkSubmodules visits the submodules among files, each before those inside
// it. If fetch is not nil, it is first called for each, to get those that the mirror lacks.
func (m *Mirror) walkSubmodules(ctx context.Context, files []File, fetch func(pin), visit func(pin) error) error {
	room := maxSubmodules
	var walk func(parent string, files []File, depth int) error
	walk = func(parent string, files []File, depth int) (err error) {
		for _, f := range files {
			if f.mode != modeGitlink {
				continue
			}
			s := pin{parent: parent, path: path.Join(parent, f.Name), commit: f.ID}
			if room--; room >= 0 && depth < maxSubmoduleDepth {
				if s.fetched, err = m.has(ctx, s.commit); err == nil && fetch != nil {
					if fetch(s); !s.fetched {
						s.fetched, err = m.has(ctx, s.commit)
					}
				}
			}
			if err == nil && s.fetched {
				s.files, err = m.Files(ctx, s.commit)
			}
			if err == nil {
				err = visit(s)
			}
			if err == nil {
				err = walk(s.path, s.files, depth+1)
			}
			if err != nil {
				return err
			}
		}
		return nil
	}
	return walk("", files, 0)
}

// submodulesOf visits the submodules of a tree or commit.
func (m *Mirror) submodulesOf(ctx context.Context, tree string, visit func(pin) error) error {
	files, err := m.Files(ctx, tree)
	if err != nil {
		return err
	}
	return m.walkSubmodules(ctx, files, nil, visit)
}

func (m *Mirror) has(ctx context.Context, object string) (bool, error) {
	_, err := m.output(ctx, "cat-file", "-e", object)
	if git.SaidNo(err) {
		return false, nil
	}
	return err == nil, err
}

// takeCommit copies a commit and its files from another mirror, without its history.
func (m *Mirror) takeCommit(ctx context.Context, from *Mirror, commit string) error {
	return m.takePack(ctx, func(pack io.Writer) error { return from.pack(ctx, pack, []string{"--shallow " + commit, commit}) })
}

// within reports whether path is dir or below it.
func within(path, dir string) bool { return strings.HasPrefix(path+"/", dir+"/") }
