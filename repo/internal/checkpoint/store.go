package checkpoint

import (
	"bufio"
	"bytes"
	"compress/zlib"
	"crypto/sha1"
	"errors"
	"fmt"
	"hash"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"sync"
)

// ObjectsName is the directory, in a tracker's, that git can use as an alternate.
const ObjectsName = "objects"

// blockSize is the least that a file takes on most disks.
const blockSize = 4 << 10

func onDisk(size int64) int64 { return (size + blockSize - 1) / blockSize * blockSize }

// A store is a directory of loose git objects. Its user holds the tracker's lock.
type store struct {
	dir string

	mu        sync.Mutex
	sizes     map[objectID]int64 // of objects known to be there
	oversized map[objectID]int64 // how much of an object was written before it was given up
	batch     batch
	added     int64 // bytes of disk that the ledger does not know of
}

func (s *store) path(id objectID) string {
	name := id.String()
	return s.dir + "/" + name[:2] + "/" + name[2:]
}

// size returns the compressed size of an object, if it is there.
func (s *store) size(id objectID) (int64, bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if size, ok := s.sizes[id]; ok {
		return size, true
	}
	info, err := os.Lstat(s.path(id))
	if err != nil {
		return 0, false
	}
	s.sizes[id] = info.Size()
	return info.Size(), true
}

func (s *store) atLeast(id objectID) int64 {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.oversized[id]
}

func (s *store) noteAtLeast(id objectID, size int64) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.oversized == nil {
		s.oversized = map[objectID]int64{}
	}
	s.oversized[id] = size
}

func header(kind string, size int64) []byte {
	return append(strconv.AppendInt([]byte(kind+" "), size, 10), 0)
}

func newHash(kind string, size int64) hash.Hash {
	h := sha1.New()
	h.Write(header(kind, size))
	return h
}

// A compressor takes a MiB, and longer to make than a small file to compress.
type compressor struct {
	zlib   *zlib.Writer
	buffer *bufio.Writer
}

var compressors = sync.Pool{New: func() any {
	w, _ := zlib.NewWriterLevel(nil, zlib.BestSpeed) // the level is valid
	return &compressor{w, bufio.NewWriterSize(nil, 64<<10)}
}}

// put is add for an object that gets its file at once.
func (s *store) put(kind string, size int64, content io.Reader, admit func(bytes int64) error) (id objectID, written int64, err error) {
	f, err := os.CreateTemp(s.dir, "tmp_")
	if err != nil {
		return id, 0, err
	}
	c := compressors.Get().(*compressor)
	defer compressors.Put(c)
	out, h := &admitted{file: f, admit: admit}, sha1.New()
	c.buffer.Reset(out)
	c.zlib.Reset(c.buffer)
	head := header(kind, size)
	_, err = io.CopyN(io.MultiWriter(h, c.zlib), io.MultiReader(bytes.NewReader(head), content), int64(len(head))+size)
	if err == nil {
		err = c.zlib.Close()
	}
	if err == nil {
		err = c.buffer.Flush()
	}
	if err = errors.Join(err, f.Close()); err == nil {
		id = objectID(h.Sum(nil))
		err = s.name(f.Name(), id, out.bytes)
	}
	if err != nil {
		os.Remove(f.Name())
	}
	return id, out.bytes, err
}

// name makes a finished file the object id.
func (s *store) name(file string, id objectID, size int64) error {
	added := onDisk(size)
	err := os.Rename(file, s.path(id))
	if errors.Is(err, fs.ErrNotExist) {
		if os.Mkdir(filepath.Dir(s.path(id)), 0o700) == nil {
			added += blockSize
		}
		err = os.Rename(file, s.path(id))
	}
	if err != nil {
		return err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.sizes[id] = size
	s.added += added
	return nil
}

type admitted struct {
	file  *os.File
	admit func(bytes int64) error
	bytes int64
}

func (w *admitted) Write(p []byte) (int, error) {
	w.bytes += int64(len(p))
	if err := w.admit(int64(len(p))); err != nil {
		return 0, err
	}
	return w.file.Write(p)
}

// copy writes an object, with its header, to w. It fails unless the object is sound.
func (s *store) copy(w io.Writer, id objectID) error {
	f, err := os.Open(s.path(id))
	if err != nil {
		return err
	}
	defer f.Close()
	r, err := zlib.NewReader(f)
	if err != nil {
		return err
	}
	h := sha1.New()
	if _, err := io.Copy(io.MultiWriter(w, h), r); err != nil {
		return err
	} else if objectID(h.Sum(nil)) != id {
		return fmt.Errorf("object %s is damaged", id)
	}
	return nil
}

func (s *store) readTree(id objectID) ([]version, error) {
	var object bytes.Buffer
	if err := s.copy(&object, id); err != nil {
		return nil, err
	}
	_, tree, _ := bytes.Cut(object.Bytes(), []byte{0})
	return decodeTree(tree)
}

// list returns how much disk each object takes, and removes what a killed process was writing.
func (s *store) list() (map[objectID]int64, error) {
	objects := map[objectID]int64{}
	return objects, filepath.WalkDir(s.dir, func(path string, d fs.DirEntry, err error) error {
		if err != nil || d.IsDir() {
			return err
		}
		id, ok := parseID(filepath.Base(filepath.Dir(path)) + d.Name())
		if !ok {
			return os.Remove(path)
		}
		info, err := d.Info()
		if err == nil {
			objects[id] = onDisk(info.Size())
		}
		return err
	})
}

func (s *store) remove(id objectID) error {
	delete(s.sizes, id)
	err := os.Remove(s.path(id))
	_ = os.Remove(filepath.Dir(s.path(id))) // if that was its last
	return err
}
