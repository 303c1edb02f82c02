package checkpoint

import (
	"bytes"
	"context"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"os"
)

// rebase makes root compare with the commit base, and keeps what is known of the files.
func (t *Tracker) rebase(ctx context.Context, base string) error {
	if t.base == "" {
		t.loadCache()
	}
	if t.base == base {
		return nil
	}
	tree, listing, err := t.cfg.Git.List(ctx, base)
	if err != nil {
		return err
	}
	id, ok := parseID(tree)
	if !ok {
		return fmt.Errorf("git named the tree %q", tree)
	}
	root := entry{base: version{modeDir, id}}
	if root.children, _, err = parseListing(listing, ""); err != nil {
		return err
	}
	if t.base == "" {
		t.applySeed(&root)
	}
	root.inherit(&t.root)
	t.base, t.root, t.current = base, root, false
	t.files = root.count()
	t.unsaved = t.files
	return nil
}

// inherit takes over what is known of the files below old, which compared with another commit.
func (e *entry) inherit(old *entry) {
	// What git stores of a file with CRLF depends on what the base has.
	if old.now.isBlob() && (e.base == old.base || e.base == old.now) {
		e.now, e.reading = old.now, old.reading
	} else if old.now.mode == modeDir {
		e.now = old.now
	}
	if len(old.children) == 0 {
		return
	}
	names := make([]string, len(old.children))
	for i := range old.children {
		names[i] = old.children[i].name
	}
	e.keepListed(names)
	for j, name := range names {
		if i, ok := e.find(name); ok {
			e.children[i].inherit(&old.children[j])
		}
	}
}

func (e *entry) count() int {
	n := 1
	for i := range e.children {
		n += e.children[i].count()
	}
	return n
}

// The cache is the header, the base, the root entry and a checksum. It is not
// synced, so it counts only until the machine restarts.
func cacheHeader() []byte {
	boot := thisBoot()
	return append([]byte("lode stat cache 1\n"), boot[:]...)
}

// saveCache writes the cache when that costs less than the reading that it spares the next process.
func (t *Tracker) saveCache() {
	const entriesPerRead, leastReads, entrySize = 32, 64, 128
	if t.unsaved < max(t.files/entriesPerRead, leastReads) || t.cfg.CheckRoom(int64(t.files)*entrySize) != nil {
		return
	}
	data := append(make([]byte, 0, t.files*entrySize), cacheHeader()...)
	data = t.root.encode(appendText(data, t.base))
	if t.replace(cacheName, binary.BigEndian.AppendUint32(data, crc32.ChecksumIEEE(data))) == nil {
		os.Remove(t.path(seedName))
	}
	t.unsaved = 0
}

// loadCache does nothing if there is no sound cache.
func (t *Tracker) loadCache() {
	data, _ := os.ReadFile(t.path(cacheName))
	end := len(data) - crc32.Size
	if end < 0 || crc32.ChecksumIEEE(data[:end]) != binary.BigEndian.Uint32(data[end:]) {
		return
	}
	if body, ok := bytes.CutPrefix(data[:end], cacheHeader()); ok {
		d := decoder(body)
		t.base = d.text()
		t.root.decode(&d)
		t.files = t.root.count()
	}
}

func (e *entry) encode(data []byte) []byte {
	data = appendText(data, e.name)
	for _, v := range []version{e.base, e.now} {
		data = append(binary.BigEndian.AppendUint32(data, uint32(v.mode)), v.id[:]...)
	}
	known := e.status
	if e.provisional {
		known = status{}
	}
	for _, n := range []int64{known.changed, known.modified, known.size} {
		data = binary.BigEndian.AppendUint64(data, uint64(n))
	}
	data = binary.BigEndian.AppendUint32(data, known.inode)
	if e.convertible {
		data = append(append(data, 1), e.attributes[:]...)
	} else {
		data = append(data, 0)
	}
	data = binary.BigEndian.AppendUint32(data, uint32(len(e.children)))
	for i := range e.children {
		data = e.children[i].encode(data)
	}
	return data
}

func (e *entry) decode(d *decoder) {
	e.name = d.text()
	e.base = version{mode(d.uint32()), d.id()}
	e.now = version{mode(d.uint32()), d.id()}
	e.status = status{d.int64(), d.int64(), d.int64(), d.uint32()}
	if e.convertible = d.next(1)[0] == 1; e.convertible {
		e.attributes = fingerprint(d.next(len(e.attributes)))
	}
	e.children = make([]entry, d.uint32())
	for i := range e.children {
		e.children[i].decode(d)
	}
}

func appendText(data []byte, text string) []byte {
	return append(binary.BigEndian.AppendUint32(data, uint32(len(text))), text...)
}

// A decoder reads bytes that are known to be there.
type decoder []byte

func (d *decoder) next(n int) (data []byte) {
	data, *d = (*d)[:n], (*d)[n:]
	return data
}

func (d *decoder) uint32() uint32 { return binary.BigEndian.Uint32(d.next(4)) }
func (d *decoder) int64() int64   { return int64(binary.BigEndian.Uint64(d.next(8))) }
func (d *decoder) id() objectID   { return objectID(d.next(len(objectID{}))) }
func (d *decoder) text() string   { return string(d.next(int(d.uint32()))) }
