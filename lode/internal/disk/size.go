package disk

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"syscall"
	"time"

	"github.com/lode-agent/lode/lode/internal/tree"
)

const (
	// quickEntries can be measured in a few milliseconds.
	quickEntries = 2000
	// closeWait is how long a short-lived process goes on measuring once it is done.
	closeWait = 2 * time.Second
)

// Size returns what deleting a session would free here: its log as it is now, and its
// other files as they were last measured. It reads one directory and one small file.
func (d *Dir) Size(id string) (bytes int64, pruned bool) {
	entries, _ := os.ReadDir(d.Session(id))
	for _, entry := range entries {
		switch name := entry.Name(); {
		case name == prunedName:
			pruned = true
		case name == sizeName:
			text, _ := os.ReadFile(d.join(sessionsName, id, sizeName))
			measured, _ := strconv.ParseInt(string(text), 10, 64)
			bytes += measured
		case filepath.Ext(name) == ".jsonl":
			if info, err := entry.Info(); err == nil {
				bytes += info.Size()
			}
		}
	}
	return bytes, pruned
}

// Measured reports whether [Dir.Size] knows of a session's files.
func (d *Dir) Measured(id string) bool { return exists(d.join(sessionsName, id, sizeName)) }

// Measure brings [Dir.Size] up to date: at once for a small session, and soon for a large one.
func (d *Dir) Measure(id string) {
	if d.measure(d.measuring, id, &meter{limit: quickEntries}) {
		return
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	if len(d.unmeasured) == 0 {
		d.background.Go(d.measureAll)
	} else if slices.Contains(d.unmeasured[1:], id) {
		return
	}
	d.unmeasured = append(d.unmeasured, id)
}

// measureAll takes one session at a time, so that it never takes more than a core.
func (d *Dir) measureAll() {
	d.mu.Lock()
	defer d.mu.Unlock()
	for ; len(d.unmeasured) > 0; d.unmeasured = d.unmeasured[1:] {
		id := d.unmeasured[0]
		d.mu.Unlock()
		d.measure(d.measuring, id, new(meter))
		d.mu.Lock()
	}
}

func (d *Dir) measure(ctx context.Context, id string, m *meter) (complete bool) {
	bytes, complete := m.add(ctx, d.inSession(id, checkoutName, mirrorName, scratchName, tempName)...)
	if !complete {
		return false
	}
	// Not synced, and it may fail: the size is only for information.
	path := d.join(sessionsName, id, sizeName)
	if os.WriteFile(path+".new", strconv.AppendInt(nil, bytes, 10), 0o600) == nil {
		_ = os.Rename(path+".new", path)
	}
	return true
}

// inSession returns the paths of those of names that a session has.
func (d *Dir) inSession(id string, names ...string) (paths []string) {
	for _, name := range names {
		if path := d.join(sessionsName, id, name); exists(path) {
			paths = append(paths, path)
		}
	}
	return paths
}

// Close waits for the background work, once the context of [Dir.Tidy] has ended.
func (d *Dir) Close() {
	timer := time.AfterFunc(closeWait, d.stop)
	d.background.Wait()
	timer.Stop()
	d.stop()
}

// Charged returns what counts against the cap of the session in dir: all but shared
// history, so that no other session's coming or going changes it. An error means
// that a part could not be read, and may hold any amount.
func Charged(dir string) (int64, error) {
	bytes, err := tree.Size(dir)
	for _, path := range pathsIn(dir + mirrorPack) {
		var stat syscall.Stat_t
		if syscall.Lstat(path, &stat) == nil && stat.Nlink > 1 {
			bytes -= stat.Size
		}
	}
	return bytes, err
}
