package checkpoint

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// An ID names a git object.
type ID = objectID

// BlobID returns the id that git gives to content.
func BlobID(content []byte) ID { return idOf("blob", content) }

func idOf(kind string, content []byte) ID {
	h := newHash(kind, int64(len(content)))
	h.Write(content)
	return ID(h.Sum(nil))
}

// Objects is a directory of loose git objects, for those who keep other things
// than a [Tracker] does. It is not synced, and only one process may remove from it.
type Objects struct{ store store }

// NewObjects returns the objects in dir, which must exist before one is added.
func NewObjects(dir string) *Objects {
	return &Objects{store{dir: dir, sizes: map[objectID]int64{}}}
}

// Size returns how much disk an object takes, or zero if it is not there.
func (o *Objects) Size(id ID) int64 {
	size, _ := o.store.size(id)
	return onDisk(size)
}

// PutBlob stores content, unless it is there.
func (o *Objects) PutBlob(content []byte) (ID, error) { return o.put("blob", content) }

func (o *Objects) put(kind string, content []byte) (id ID, err error) {
	if id = idOf(kind, content); o.Size(id) == 0 {
		_, _, err = o.store.put(kind, int64(len(content)), bytes.NewReader(content), func(int64) error { return nil })
	}
	return id, err
}

// Read returns an object's content. It fails unless the object is sound.
func (o *Objects) Read(id ID) ([]byte, error) {
	var object bytes.Buffer
	err := o.store.copy(&object, id)
	_, content, _ := bytes.Cut(object.Bytes(), []byte{0})
	return content, err
}

// Link gives an object to another directory on the same file system, at no cost in disk.
func (o *Objects) Link(id ID, to *Objects) error {
	if to.Size(id) > 0 {
		return nil
	}
	path := to.store.path(id)
	_ = os.Mkdir(filepath.Dir(path), 0o700) // it usually exists
	_ = os.Remove(path)                     // a power cut may have left it empty
	if err := os.Link(o.store.path(id), path); !errors.Is(err, fs.ErrExist) {
		return err
	}
	return nil
}

// Sweep removes all objects but those to keep.
func (o *Objects) Sweep(keep map[ID]bool) error {
	all, err := o.store.list()
	for id := range all {
		if !keep[id] {
			err = errors.Join(err, o.store.remove(id))
		}
	}
	return err
}

// A Blob is a file or a symbolic link in a tree.
type Blob struct {
	ID               ID
	Link, Executable bool
}

// PutTree stores the trees that hold files, which are given by their slash
// paths. It leaves out those that git would refuse.
func (o *Objects) PutTree(files map[string]Blob) (ID, error) {
	var dir entry
	below := map[string]map[string]Blob{}
	for path, b := range files {
		name, rest, inDir := strings.Cut(path, "/")
		v := version{modeFile, b.ID}
		switch {
		case inDir && below[name] == nil:
			below[name] = map[string]Blob{rest: b}
		case inDir:
			below[name][rest] = b
		case b.Link:
			v.mode = modeSymlink
		case b.Executable:
			v.mode = modeExecutable
		}
		if !inDir && !refusedName.MatchString(name) {
			dir.children = append(dir.children, entry{name: name, now: v})
		}
	}
	for name, inside := range below {
		if _, isFile := files[name]; isFile || refusedName.MatchString(name) {
			continue
		}
		id, err := o.PutTree(inside)
		if err != nil {
			return id, err
		}
		dir.children = append(dir.children, entry{name: name, now: version{modeDir, id}})
	}
	return o.put("tree", dir.encodeTree())
}
