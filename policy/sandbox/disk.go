package sandbox

import (
	"cmp"
	"slices"
	"sync"
	"time"

	"github.com/lode-agent/lode/policy/sandbox/internal/usage"
)

const (
	// maxSlack is how much the commands of a session that is over a cap may still
	// write: those that read and delete need locks and temporary files.
	maxSlack = 1 << 20
	// firstWalk is how much a file system may fill up before a session's files are first measured.
	firstWalk = 64 << 20
	// minDefaultDisk leaves room for Mathlib and its build on a small disk.
	minDefaultDisk = 16 << 30
)

// A diskAccount knows how much a session's directories can hold at most: what
// they held when they were last walked, and all that their file systems have
// lost since. Only when that is too much are they walked again.
type diskAccount struct {
	walking sync.Mutex // taken before mu

	mu      sync.Mutex
	dirs    []string
	spaces  map[uint64]usage.Space // by device, as last seen
	held    int64                  // at the last walk
	walked  time.Time              // zero if held is not known
	taken   int64                  // from the file systems since then, by anyone
	recheck time.Time              // when to walk anyway: what others delete can mask what the session writes
	excess  int64                  // how much the session has grown while over a cap
}

// open adds a command's writable directories. It returns limit or, for zero, the default for them.
func (d *diskAccount) open(dirs []string, limit int64, alone bool) int64 {
	d.mu.Lock()
	defer d.mu.Unlock()
	for _, dir := range dirs {
		if !slices.Contains(d.dirs, dir) {
			d.dirs, d.walked, d.recheck = append(d.dirs, dir), time.Time{}, time.Now().Add(time.Second)
		}
	}
	if alone {
		d.excess = 0
	}
	d.look()
	size := int64(0)
	for _, space := range d.spaces {
		size = max(size, space.Size)
	}
	return diskLimit(limit, size)
}

// diskLimit returns limit or, for zero, the default on a file system of this size.
func diskLimit(limit, size int64) int64 { return cmp.Or(limit, max(size/4, minDefaultDisk)) }

// look brings spaces and taken up to date. The caller holds mu.
func (d *diskAccount) look() {
	spaces := map[uint64]usage.Space{}
	for _, dir := range d.dirs {
		if space, err := usage.SpaceAt(dir); err == nil && space.Size > 0 {
			spaces[space.Device] = space
		}
	}
	for device, space := range spaces {
		if before, ok := d.spaces[device]; ok {
			d.taken += space.TakenSince(before)
		}
	}
	d.spaces = spaces
}

// room returns how far a session that holds so much is from the nearest cap,
// which that is, and the slack beyond it. The caller holds mu.
func (d *diskAccount) room(limit, held int64) (room int64, nearest Cap, slack int64) {
	room, nearest, slack = limit-held, Cap{Disk, limit}, min(maxSlack, limit/16)
	for _, space := range d.spaces {
		if space.Room() < room {
			room, nearest = space.Room(), Cap{FreeSpace, space.Floor()}
		}
		slack = min(slack, space.Free/16) // so that command after command cannot use up the floor
	}
	return room, nearest, max(slack, 1)
}

// largestFile returns a size that no file can reach unless a cap is exceeded, and that cap.
func (d *diskAccount) largestFile(limit int64) (int64, Cap) {
	d.mu.Lock()
	defer d.mu.Unlock()
	// Short of the cap, what is held does not count: the command may first delete it.
	held := int64(0)
	if d.held > limit {
		held = d.held
	}
	room, nearest, slack := d.room(limit, held)
	return min(max(room, 0), NoLimit-2*slack) + 2*slack, nearest
}

// check returns the room that is certain to be left, and the cap that the
// session's commands have exceeded by what they wrote since start, if any.
// Trees lists their processes, and is nil once they have ended.
func (d *diskAccount) check(limit int64, start time.Time, trees func() []usage.Tree) (room int64, exceeded Cap) {
	if room, due := d.estimate(limit, trees != nil); !due {
		return room, Cap{}
	}
	d.walking.Lock()
	defer d.walking.Unlock()
	if room, due := d.estimate(limit, trees != nil); !due { // another command has just walked
		return room, Cap{}
	}

	d.mu.Lock()
	dirs, spaces, taken, began := d.dirs, d.spaces, d.taken, usage.FileTime()
	d.mu.Unlock()
	files := usage.Files{Since: start}
	for _, dir := range dirs {
		files.AddDir(dir)
	}
	if trees != nil {
		for _, tree := range trees() {
			for device := range spaces {
				files.AddDeleted(tree, device)
			}
		}
	}

	d.mu.Lock()
	defer d.mu.Unlock()
	if files.Partial { // whatever the disk has lost may be in there
		files.Bytes, files.Recent = max(files.Bytes, d.held+taken), max(files.Recent, taken)
	}
	grown := files.Recent
	if !d.walked.IsZero() {
		grown = min(grown, files.Bytes-d.held)
	}
	d.held, d.walked, d.taken = files.Bytes, began, d.taken-taken
	d.recheck = time.Now().Add(max(time.Second, 200*usage.FileTime().Sub(began)))

	room, nearest, slack := d.room(limit, d.held)
	if d.excess = max(d.excess+grown, 0); room >= 0 {
		d.excess = 0
	} else if d.excess > slack {
		d.excess, exceeded = 0, nearest
	}
	return room, exceeded
}

// estimate returns the least room that can be left, and whether it is time for a walk.
func (d *diskAccount) estimate(limit int64, running bool) (room int64, due bool) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.look()
	room, _, slack := d.room(limit, d.held+d.taken)
	return room, room < 0 && d.excess+d.taken > slack ||
		d.held > limit && !running || // it may have made room, which the next command must get
		d.walked.IsZero() && d.taken > min(firstWalk, limit/16) ||
		running && time.Now().After(d.recheck)
}

// CheckRoom returns an error that wraps [ErrCapped] if the host, by writing so
// many bytes to the box's directory, would take the free space that commands must
// leave, or add much to a session that its commands have left over its cap.
func (b *Box) CheckRoom(bytes int64) error {
	if b == nil {
		return nil
	}
	space, err := usage.SpaceAt(b.mounts.Dir)
	if err != nil || space.Size == 0 {
		return nil // if the directory is at fault, the write will say so
	} else if bytes > max(space.Room(), 0) {
		return Cap{FreeSpace, space.Floor()}.Err()
	}
	if limit := b.DiskCap(); bytes > maxSlack/16 && b.runner != nil && b.runner.limits.accounts.held(b.mounts.Scratch) > limit {
		return Cap{Disk, limit}.Err()
	}
	return nil
}

// DiskCap returns how much the box's directories may hold, or [NoLimit].
func (b *Box) DiskCap() int64 {
	if b == nil || b.runner == nil || b.runner.limits.accounts == nil {
		return NoLimit
	}
	space, _ := usage.SpaceAt(b.mounts.Dir) // without it, the least default holds
	return diskLimit(b.runner.limits.caps.DiskBytes, space.Size)
}
