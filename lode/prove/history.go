package prove

import (
	"bytes"
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/lode-agent/lode/repo"
)

// A history keeps versions of the project for the judge, in a repository of its
// own. The user's, if there is one, is never opened.
type history struct {
	*repo.Mirror
	writing sync.Mutex
}

func newHistory(dir string, p project) (*history, error) {
	mirror, err := repo.NewMirror(dir, repo.Source{URL: p.root, Path: p.path()})
	return &history{Mirror: mirror}, err
}

// commit stores the version that has these entries on top of base, which may be "".
func (h *history) commit(ctx context.Context, base string, entries ...entry) (string, error) {
	var stream, id bytes.Buffer
	stream.WriteString("commit refs/heads/latest\nmark :1\ncommitter lode <> 0 +0000\ndata 0\n")
	if base != "" {
		fmt.Fprintf(&stream, "from %s\n", base)
	}
	quote := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`)
	for _, e := range entries {
		mode := "100644"
		if e.mode&fs.ModeSymlink != 0 {
			mode = "120000"
		} else if e.mode&0o100 != 0 {
			mode = "100755"
		}
		fmt.Fprintf(&stream, "M %s inline \"%s\"\ndata %d\n%s\n", mode, quote.Replace(e.name), len(e.content), e.content)
	}
	stream.WriteString("\nget-mark :1\n")

	h.writing.Lock()
	defer h.writing.Unlock()
	if err := h.Git(ctx, &stream, &id, "fast-import", "--quiet", "--force"); err != nil {
		return "", fmt.Errorf("copy the project: %w", err)
	}
	return strings.TrimSpace(id.String()), nil
}

// ignored returns the paths below dir that .gitignore files name. Those above dir
// count as far up as its working tree goes, if it is in one.
func (h *history) ignored(ctx context.Context, dir string) (map[string]bool, error) {
	tops := []string{dir} // git would not look into it from above, if it is ignored itself
	for top := dir; top != filepath.Dir(top); top = filepath.Dir(top) {
		if _, err := os.Lstat(filepath.Join(top, ".git")); err == nil {
			tops = slices.Compact(append(tops, top))
			break
		}
	}
	ignored := map[string]bool{}
	for _, top := range tops {
		var out strings.Builder
		below, _ := filepath.Rel(top, dir) // both are absolute
		err := h.Git(ctx, nil, &out, "--work-tree="+top, "status", "--porcelain", "-z", "--ignored=matching", "--untracked-files=normal", "--", ":(literal)"+below)
		if err != nil {
			return nil, fmt.Errorf("list the project's files: %w", err)
		}
		for line := range strings.SplitSeq(out.String(), "\x00") {
			if name, ok := strings.CutPrefix(line, "!! "); ok {
				ignored[filepath.Join(top, name)] = true
			}
		}
	}
	return ignored, nil
}
