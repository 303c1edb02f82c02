package undo

import (
	"fmt"
	"maps"
	"path"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/lode-agent/lode/repo/internal/checkpoint"
)

// A touch is what is known of a path that the session has set out to write since the last cut.
type touch struct {
	Open        bool  // a command may still be writing it
	Found, Left stamp // as the session first found it, and last left it
	// Before, if HasBefore, is what it found, which the index does not have.
	Before    version
	HasBefore bool
	Mixed     bool // someone else changed it between two of the session's writes
	Linked    bool // it had other hard links, which change with it
	InLarge   bool // it is, or is in, an ignored directory with too many entries for the index
	Inside    bool // it is a directory that is not looked into, and something there has changed with no copy kept
}

// A stamp changes when a file does. It lacks the change time, which a new hard link alters too.
type stamp struct {
	Mode, Inode    uint32
	Modified, Size int64
}

func (f file) stamp() stamp {
	switch f.Version.kind() {
	case unix.S_IFREG, unix.S_IFLNK:
		return stamp{f.Version.Mode, f.Status.Inode, f.Status.Modified, f.Status.Size}
	case unix.S_IFDIR:
		return stamp{Mode: unix.S_IFDIR}
	}
	return stamp{}
}

// Writing notes that a command may change what is at a slash path, until done. That is nil if no undo could cover it.
func (h *History) Writing(name string) (done func()) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if !h.Scanned {
		return nil
	} else if h.open[name] == 0 {
		t, covered := h.firstWrite(name)
		if !covered {
			return nil
		}
		t.Open = true
		h.recordTouch(name, t)
	}
	h.open[name]++
	return func() {
		h.mu.Lock()
		defer h.mu.Unlock()
		if h.open[name]--; h.open[name] == 0 {
			delete(h.open, name)
			t := h.Touched[name]
			left, linked := h.stampOf(name)
			t.Open, t.Left, t.Linked = false, left, t.Linked || linked
			h.recordTouch(name, t)
		}
	}
}

// firstWrite returns the touch of a path that no command is writing yet.
func (h *History) firstWrite(name string) (t touch, covered bool) {
	dir, omit := closedAbove(name, h.indexed)
	if omit != kept && omit != tooMany {
		return t, false
	}
	t, known := h.Touched[name]
	old := h.Index[name]
	now, linked := h.stampOf(name)
	switch t.Linked = t.Linked || linked; {
	case known && (now == t.Left || t.Inside || t.Linked && now.Inode == t.Left.Inode):
		return t, true
	case known && (t.Left != t.Found || t.Mixed):
		t.Mixed = true
		return t, true
	case omit == tooMany && !h.hasRoomFor(now):
		h.noteInside(dir)
		return t, false
	case len(h.Touched) > maxEntries:
		h.goBlind()
		return t, false
	}
	t = touch{Found: now, Linked: linked, InLarge: omit == tooMany || old.Version.Omit == tooMany}
	viaLink := linked && now.Inode == old.Status.Inode
	if t.InLarge || now != old.stamp() && old.Version.Omit == kept && !viaLink { // the user has just saved it
		t.Before, t.HasBefore = h.copyOf(name, now), true
	}
	return t, true
}

// closedAbove returns the directory above name that is not looked into, if there is one, and why.
func closedAbove(name string, at func(string) file) (dir string, why omission) {
	for end, c := range name {
		if c != '/' {
			continue
		}
		dir = name[:end]
		if v, base := at(dir).Version, path.Base(dir); v.isClosed() {
			return dir, v.Omit
		} else if !v.exists() && (dependencyDirs[base] || strings.EqualFold(base, gitName)) {
			return dir, buildOutput
		}
	}
	return "", kept
}

func (h *History) indexed(name string) file { return h.Index[name] }

// stampOf also reports whether the file has other hard links. Like a scan, it
// finds nothing behind a symbolic link that has taken the place of a directory.
func (h *History) stampOf(name string) (_ stamp, linked bool) {
	root, err := openRoot(h.cfg.Root)
	if err != nil {
		return stamp{}, false
	}
	defer root.Close()
	parent, base, err := root.openParent(name, false)
	if err != nil {
		return stamp{}, false
	}
	defer parent.Close()
	st, err := parent.lstat(base)
	if err != nil {
		return stamp{}, false
	}
	f := file{Version: version{Mode: modeOf(&st)}, Status: checkpoint.StatusOf(&st)}
	return f.stamp(), st.Nlink > 1 && !f.Version.isDir()
}

func (h *History) hasRoomFor(s stamp) bool { return s.Size <= maxFile && h.copied < h.cfg.Budget()/4 }

// copyOf returns the version of a file that the index does not have, and keeps a copy if it may.
func (h *History) copyOf(name string, now stamp) version {
	const block = 4 << 10
	omit := noRoom
	switch size := max(now.Size, block); {
	case now == stamp{}:
		return version{}
	case now.Mode != unix.S_IFDIR && !h.Index[name].Version.hasBlob() && h.cfg.IsSecret != nil && h.cfg.IsSecret(name):
		omit = secret
	case now.Mode == unix.S_IFDIR || h.hasRoomFor(now) && h.cfg.CheckRoom(size) == nil:
		h.copied, h.Added, omit = h.copied+size, h.Added+size, unreadable
		if root, err := openRoot(h.cfg.Root); err == nil {
			defer root.Close()
			if v, err := h.look(root, name); err == nil {
				return v
			}
		}
	}
	return version{Mode: now.Mode, ID: checkpoint.BlobID(fmt.Append(nil, now)), Omit: omit}
}

func (h *History) recordTouch(name string, t touch) {
	if h.apply(step{Touched: map[string]touch{name: t}, Author: h.Author}); !h.cfg.ReadOnly {
		_ = h.journal.appendTouch(&h.state, name, t) // or the next step stores all
	}
}

func (h *History) noteInside(dir string) {
	if t := h.Touched[dir]; !t.Inside {
		t.Inside = true
		h.recordTouch(dir, t)
	}
}

// Wrote notes that a call has created or replaced the file at a slash path, and made any directory that this took.
func (h *History) Wrote(name string) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if !h.attended || h.Author == byUser {
		return
	} else if dir, omit := closedAbove(name, h.indexed); omit != kept {
		h.noteInside(dir)
		return
	}
	for ; name != "." && name != "/" && !h.Index[name].Version.isDir(); name = path.Dir(name) {
		h.noteWritten(name)
	}
}

// Renamed notes that the host has moved what was at a slash path. What the session wrote there is still its own.
func (h *History) Renamed(from, to string) {
	h.mu.Lock()
	defer h.mu.Unlock()
	for name, t := range maps.Clone(h.Touched) {
		if rest, has := strings.CutPrefix(name, from); has && (rest == "" || rest[0] == '/') {
			t.Left = stamp{}
			h.recordTouch(name, t)
			h.noteWritten(to + rest)
		}
	}
}

func (h *History) noteWritten(name string) {
	t, known := h.Touched[name]
	if t.Left, t.Linked = h.stampOf(name); !known {
		t.Found = h.Index[name].stamp()
	}
	h.recordTouch(name, t)
}
