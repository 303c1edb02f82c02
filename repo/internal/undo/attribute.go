package undo

import (
	"maps"
	"slices"
)

// sessionsChanges returns those of the changes since the last cut that the session made. The rest are the user's.
func (h *History) sessionsChanges(s *scanner, blind bool) []change {
	changes := map[string]change{}
	linked := map[uint32]bool{} // the inodes that the session may have written by another name
	for _, t := range h.Touched {
		if t.Linked {
			linked[t.Found.Inode], linked[t.Left.Inode] = true, true
		}
	}
	delete(linked, 0)
	for _, c := range s.changes {
		inode := s.now(c.Path).Status.Inode
		if _, touched := h.Touched[c.Path]; blind || touched || linked[inode] && inode == h.Index[c.Path].Status.Inode {
			changes[c.Path] = c
		}
	}
	for name, t := range h.Touched {
		old := h.Index[name]
		c, changed := changes[name]
		if !changed {
			c = change{name, old.Version, s.now(name).Version, old.Ignored || s.now(name).Ignored}
		}
		switch {
		case t.Inside && !changed && old.Version.isClosed():
			changes[name] = change{Path: name, Before: old.Version, After: version{Mode: old.Version.Mode}}
		case t.Inside, blind:
		default:
			if changes[name] = h.sessionsPart(s, c, changed, t); changes[name].Before == changes[name].After {
				delete(changes, name)
			}
		}
	}
	return slices.Collect(maps.Values(changes))
}

// sessionsPart returns what the session did to a path that it touched. Seen means that the scan found c.
func (h *History) sessionsPart(s *scanner, c change, seen bool, t touch) change {
	now := s.now(c.Path).stamp()
	switch _, omit := closedAbove(c.Path, s.now); {
	case omit == tooMany, c.After.Omit == tooMany:
		now, _ = h.stampOf(c.Path)
		c.After, c.Ignored = h.copyOf(c.Path, now), true
	case omit != kept, !seen && !t.HasBefore:
		return change{}
	}
	if c.Ignored = c.Ignored || t.InLarge; t.HasBefore {
		c.Before = t.Before
	}
	viaLink := t.Linked && now.Inode == t.Left.Inode
	switch savedSince := !t.Open && now != t.Left && !viaLink; {
	case savedSince && t.Left == t.Found && !t.Mixed: // the session changed nothing
		return change{}
	case (savedSince || t.Mixed) && c.isOfFile() && c.Before != c.After:
		c.After = version{Mode: c.After.Mode, Omit: mixed}
	}
	return c
}

// stillOpen returns the touches that outlast the cut of s.
func (h *History) stillOpen(s *scanner) map[string]touch {
	touches := map[string]touch{}
	for name := range h.open {
		t := touch{Open: true, Found: s.now(name).stamp(), Linked: h.Touched[name].Linked}
		if _, omit := closedAbove(name, s.now); omit == tooMany || s.now(name).Version.Omit == tooMany {
			t.Found, _ = h.stampOf(name)
			t.Before, t.HasBefore, t.InLarge = h.copyOf(name, t.Found), true, true
		}
		touches[name] = t
	}
	return touches
}

// now returns a path's entry as the scan has found it.
func (s *scanner) now(name string) file {
	if f, updated := s.updates[name]; updated {
		return f
	}
	return s.index[name]
}
