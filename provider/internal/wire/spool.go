package wire

import (
	"bytes"
	"errors"
	"os"
	"slices"

	"github.com/lode-agent/lode/provider"
)

// minSpooled is the least that is worth a write.
const minSpooled = 4 << 10

// A spoolIndex describes the file of a [provider.Spool], which has the encoded
// messages one after another, each behind a comma.
type spoolIndex struct {
	head  *head // that they followed
	count int
	size  int64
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

// extendSpool adds to the spool the messages of a request that has been answered.
// If that fails, they just stay in memory.
func extendSpool(req *provider.Request, b body) {
	s, size := req.Spool, 0
	for _, turn := range b.turns {
		size += len(turn)
	}
	if size < minSpooled || slices.ContainsFunc(req.Messages, hasImages) { // which may yet be dropped
		return
	}
	mode := os.O_APPEND
	if b.spooled == 0 {
		mode, s.Index = os.O_CREATE|os.O_TRUNC, nil
	}
	file, err := os.OpenFile(s.File, os.O_WRONLY|mode, 0o600)
	if err != nil {
		return
	}
	if _, err = file.Write(bytes.Join(b.turns, nil)); errors.Join(err, file.Close()) == nil {
		s.Count += len(req.Messages)
		s.Index = &spoolIndex{b.head, s.Count, b.spooled + int64(size), b.tally}
	}
}
