package disk

import (
	"context"
	"io/fs"
	"path/filepath"
	"strings"
	"syscall"
)

// A meter tells what removing one tree after another frees. A file with several
// names counts when the last of them has been seen.
type meter struct {
	unseen map[fileID]uint64 // names
	// limit, unless zero, is the number of entries at which the meter gives up.
	limit, entries int
}

type fileID struct{ device, inode uint64 }

const (
	sector     = 512 // the unit of a file's count of blocks
	mirrorPack = "/" + mirrorName + "/objects/pack"
)

// add follows no link, and passes over what it cannot read. It is not complete if it gave up.
func (m *meter) add(ctx context.Context, paths ...string) (bytes int64, complete bool) {
	for _, root := range paths {
		_ = filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
			if m.entries++; m.spent(ctx) {
				return fs.SkipAll
			}
			if err == nil {
				bytes += m.frees(path, entry)
			}
			return nil
		})
	}
	return bytes, !m.spent(ctx)
}

func (m *meter) spent(ctx context.Context) bool {
	return ctx.Err() != nil || m.limit > 0 && m.entries >= m.limit
}

//nolint:unconvert // the types differ between systems
func (m *meter) frees(path string, entry fs.DirEntry) int64 {
	info, err := entry.Info()
	if err != nil {
		return 0
	}
	stat, _ := info.Sys().(*syscall.Stat_t)
	if entry.IsDir() || stat.Nlink <= 1 {
		return stat.Blocks * sector
	}
	id := fileID{uint64(stat.Dev), stat.Ino}
	names, known := m.unseen[id]
	if !known {
		if names = uint64(stat.Nlink); strings.HasSuffix(filepath.Dir(path), mirrorPack) {
			names-- // the one in the shared store, which goes with the last session's
		}
	}
	if m.unseen == nil {
		m.unseen = map[fileID]uint64{}
	}
	if names--; names > 0 {
		m.unseen[id] = names
		return 0
	}
	delete(m.unseen, id)
	return stat.Blocks * sector
}
