package undo

import (
	"cmp"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"
)

// newReplacedName returns a name for what one move replaces. Later ones sort later.
func newReplacedName() string { return time.Now().UTC().Format("2006-01-02T15.04.05.000000Z") }

// saveReplaced copies what m is about to overwrite or remove to ordinary files, which outlast
// its redo. A link becomes a file that names its target. It returns their directory, if there is one.
func (h *History) saveReplaced(m *move) (dir string, err error) {
	for _, c := range m.Changes {
		if !c.Before.hasBlob() {
			continue
		}
		dir = filepath.Join(h.path(replacedName), m.Replaced)
		content, err := h.objects.Read(c.Before.ID)
		if err == nil {
			err = cmp.Or(h.cfg.CheckRoom(int64(len(content))), os.MkdirAll(filepath.Join(dir, filepath.Dir(c.Path)), 0o700))
		}
		if err == nil {
			err = os.WriteFile(filepath.Join(dir, c.Path), content, 0o600)
		}
		if err != nil {
			return "", err
		}
	}
	return dir, nil
}

// dropOldReplaced keeps what the latest moves replaced within bounds. The very latest always stays.
func (h *History) dropOldReplaced() {
	moves, _ := os.ReadDir(h.path(replacedName))
	slices.Reverse(moves)
	room := h.cfg.Budget() / 4
	for i, m := range moves {
		dir := filepath.Join(h.path(replacedName), m.Name())
		_ = filepath.Walk(dir, func(_ string, info fs.FileInfo, err error) error {
			if err == nil {
				room -= info.Size()
			}
			return err
		})
		if i >= mostRuns || i > 0 && room < 0 {
			_ = os.RemoveAll(dir) // or the next time
		}
	}
}
