package wire

import (
	"cmp"
	"errors"
	"io"
	"os"
	"slices"

	"github.com/lode-agent/lode/provider"
)

// minSpooled is the least of a conversation that is worth a file.
const minSpooled = 4 << 10

// A spoolIndex describes the file of a [provider.Spool]. That holds the latest
// request, and the next one is written over its end.
type spoolIndex struct {
	size int64 // of the file

	// The next request starts with so many bytes of the file, and then cut.
	// They are the head, and count messages.
	kept  int64
	cut   []byte
	head  *head
	count int
	tally
}

// A tally is what the encoding of a message needs to know of those before it.
type tally struct {
	items        int    // the elements that they take
	prefix       prefix // of the head and them
	hasReasoning bool
}

// indexOf returns nil unless the spool's file is as it was left.
func indexOf(s *provider.Spool) *spoolIndex {
	if s == nil {
		return nil
	}
	index, _ := s.Index.(*spoolIndex)
	if index == nil || index.count != s.Count {
		return nil
	} else if info, err := os.Stat(s.File); err != nil || info.Size() != index.size {
		return nil
	}
	return index
}

// serves reports whether the file's messages are encoded as they would be now, under h and ahead of later.
func (index *spoolIndex) serves(h *head, later []*provider.Message) bool {
	return index != nil && index.head.key == h.key && index.head.prefix == h.prefix && !slices.ContainsFunc(later, resets)
}

// setHead makes the file start with h, which may have other parameters than the last.
func (index *spoolIndex) setHead(file string, h *head) error {
	before, now := index.head.data.Value(), h.data.Value()
	if before == now {
		return nil
	}
	old, err := os.Open(file)
	if err != nil {
		return err
	}
	defer old.Close()
	if err := os.Remove(file); err != nil {
		return err
	}
	f, err := os.OpenFile(file, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = f.WriteString(now)
	n, copyErr := io.Copy(f, io.NewSectionReader(old, int64(len(before)), index.kept-int64(len(before))))
	if err := errors.Join(err, copyErr, f.Close()); err != nil {
		index.size = -1
		return err
	}
	index.head, index.kept, index.size = h, int64(len(now))+n, int64(len(now))+n
	return nil
}

// canSpool reports whether a request's messages may be kept in a file. Images may yet be dropped.
func canSpool(req *provider.Request) bool {
	return req.Spool != nil && !slices.ContainsFunc(req.Messages, hasImages)
}

// toFile returns b with its pieces moved to the spool's file, where index describes
// what b has there already. If that fails, or is not worth it, they stay in memory.
func toFile(s *provider.Spool, index *spoolIndex, b body) body {
	size, mode := b.size(), os.O_WRONLY
	if index == nil {
		if size-int64(len(b.start())) < minSpooled {
			return b
		}
		mode, s.Index, index = os.O_WRONLY|os.O_CREATE|os.O_TRUNC, nil, new(spoolIndex)
	}
	file, err := os.OpenFile(s.File, mode, 0o600)
	if err != nil {
		return b
	}
	data := append(make([]byte, 0, size-b.spooled), b.start()...)
	for _, piece := range b.pieces {
		data = append(data, piece...)
	}
	_, err = file.WriteAt(data, b.spooled)
	if size < index.size {
		err = cmp.Or(err, file.Truncate(size))
	}
	if errors.Join(err, file.Close()) == nil {
		b.file, b.spooled, b.pieces, index.size = s.File, size, nil, size
	}
	return b
}

// extendSpool keeps the messages of a request that has been answered, if b is all in the file.
func extendSpool(req *provider.Request, b body) {
	if s := req.Spool; len(b.pieces) == 0 {
		s.Count += len(req.Messages)
		s.Index = &spoolIndex{size: b.spooled, kept: b.spooled - int64(len(b.tail)), cut: b.cut, head: b.head, count: s.Count, tally: b.tally}
	}
}
