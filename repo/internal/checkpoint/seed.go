package checkpoint

import (
	"bytes"
	"os"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

// Seed keeps a copy of the index that git wrote when it checked the files out,
// so that the first checkpoint need read none. No command may have run since.
func (t *Tracker) Seed(index string) error {
	var st unix.Stat_t
	if err := unix.Stat(index, &st); err != nil {
		return err
	}
	data, err := os.ReadFile(index)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(t.cfg.Dir, 0o700); err != nil {
		return err
	}
	if err := os.WriteFile(t.path(seedName), data, 0o600); err != nil {
		return err
	}
	// Only files older than the copy count, and the last one written may be large.
	const longestTick = 10
	for range longestTick {
		if now, err := fileClock(t.path(seedName)); err != nil || now > st.Ctim.Nano() {
			return err
		}
		time.Sleep(time.Millisecond)
	}
	return nil
}

// applySeed notes the status of the files that were checked out as root has them.
// The format is version 2 of gitformat-index(5).
func (t *Tracker) applySeed(root *entry) {
	const signature, headerSize, fixedSize = "DIRC\x00\x00\x00\x02", 12, 62
	var st unix.Stat_t
	data, _ := os.ReadFile(t.path(seedName))
	if len(data) < headerSize || !bytes.HasPrefix(data, []byte(signature)) || unix.Stat(t.path(seedName), &st) != nil {
		return
	}
	d := decoder(data[len(signature):])
	nanoseconds := func() int64 { return int64(d.uint32())*1e9 + int64(d.uint32()) }
	for left := d.uint32(); left > 0 && len(d) > fixedSize; left-- {
		length := bytes.IndexByte(d[fixedSize:], 0)
		padding := 8 - (fixedSize+length)%8
		if length < 0 || len(d) < fixedSize+length+padding {
			return
		}
		known := status{changed: nanoseconds(), modified: nanoseconds()}
		d.next(4) // the device
		known.inode = d.uint32()
		v := version{mode: mode(d.uint32())}
		d.next(8) // the owner and group
		known.size, v.id = int64(d.uint32()), d.id()
		d.next(2) // flags
		if e := root.at(string(d.next(length))); e != nil && e.base == v && known.changed < st.Ctim.Nano() {
			e.status = known
		}
		d.next(padding)
	}
}

func (e *entry) at(path string) *entry {
	for name := range strings.SplitSeq(path, "/") {
		i, ok := e.find(name)
		if !ok {
			return nil
		}
		e = &e.children[i]
	}
	return e
}
