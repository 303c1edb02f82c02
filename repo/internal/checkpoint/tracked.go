package checkpoint

import "golang.org/x/sys/unix"

// A Status is what the kernel says of a file. Any change to the file changes it.
type Status struct {
	Changed, Modified int64 // in nanoseconds
	Size              int64
	Inode             uint32
}

// StatusOf returns the status in st.
func StatusOf(st *unix.Stat_t) Status { return statusOf(st).exported() }

func (s status) exported() Status { return Status{s.changed, s.modified, s.size, s.inode} }

// FileClock returns the time that the file system gives to a change now, by making one to name.
func FileClock(name string) (int64, error) { return fileClock(name) }

// Tracked is what the base commit has at a path.
type Tracked struct {
	// Blob is zero unless that is a file or a link.
	Blob ID
	// Status, unless zero, is one with which the file has exactly the blob's bytes.
	Status Status
}

// Tracked returns all that the base of the latest checkpoint has, by slash path.
func (t *Tracker) Tracked() map[string]Tracked {
	t.mu.Lock()
	defer t.mu.Unlock()
	all := make(map[string]Tracked, t.files)
	t.root.addTracked(all, "")
	return all
}

func (e *entry) addTracked(all map[string]Tracked, dir string) {
	for i := range e.children {
		c, tracked := &e.children[i], Tracked{}
		if !c.base.exists() {
			continue
		}
		if c.base.isBlob() {
			tracked.Blob = c.base.id
		} else {
			c.addTracked(all, dir+c.name+"/")
		}
		if c.now == c.base && !c.convertible && !c.provisional {
			tracked.Status = c.status.exported()
		}
		all[dir+c.name] = tracked
	}
}
