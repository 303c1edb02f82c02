package bundles

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"github.com/lode-agent/lode/lode/internal/store"
	"github.com/lode-agent/lode/repo"
)

// pieceSize is 1 MiB in base64.
const pieceSize = 768 << 10

// ErrDamaged means that the store does not give back the files that it was given.
var ErrDamaged = errors.New("the session's stored files are damaged")

// A piece is one record of a pack. Its ID comes first: see [store.Record.Blob].
type piece struct {
	ID     string `json:"id"`
	Part   int    `json:"part"`
	SHA256 string `json:"sha256"`
	Data   []byte `json:"data"`
}

type pieceRecord struct {
	Blob piece `json:"blob"`
}

func checksum(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:])
}

// Write stores the pack that pack writes, which may have up to limit bytes. The
// bundle takes effect with the commit that has its record and [Bundle.Complete].
func (j Journal) Write(ctx context.Context, limit int64, pack func(io.Writer) (*repo.Bundle, error)) (*Bundle, error) {
	w := &pieceWriter{limit: limit, next: piece{ID: newBlobID()}, commit: func(r store.Record) error {
		return j.commit(ctx, store.Commit{Records: []store.Record{r}})
	}}
	packed, err := pack(w)
	if err != nil {
		if w.next.Part > 0 {
			_ = j.drop(ctx, w.next.ID) // or else the next Open does
		}
		return nil, err
	}
	return &Bundle{Bundle: *packed, Blob: w.next.ID, Size: w.size, lastPiece: w.cut()}, nil
}

// A pieceWriter commits each full piece once more data follows it.
type pieceWriter struct {
	commit      func(store.Record) error
	size, limit int64
	next        piece
}

func (w *pieceWriter) Write(p []byte) (written int, _ error) {
	if w.size += int64(len(p)); w.size > w.limit {
		return 0, fmt.Errorf("the files take over %d MiB, compressed", w.limit>>20)
	}
	for written < len(p) {
		if len(w.next.Data) == pieceSize {
			if err := w.commit(w.cut()); err != nil {
				return written, err
			}
		}
		n := min(len(p)-written, pieceSize-len(w.next.Data))
		w.next.Data = append(w.next.Data, p[written:written+n]...)
		written += n
	}
	return written, nil
}

// cut returns the piece so far as a record, and starts the next.
func (w *pieceWriter) cut() store.Record {
	w.next.SHA256 = checksum(w.next.Data)
	data, _ := json.Marshal(pieceRecord{w.next}) // strings and bytes always encode
	w.next.Part, w.next.Data = w.next.Part+1, w.next.Data[:0]
	return store.Record{Data: data}
}

// Read writes the pack of a bundle that [Journal.Open] returned to w. No piece is
// written before it has been checked.
func (j Journal) Read(ctx context.Context, b *Bundle, w io.Writer) error {
	if b.Blob == "" {
		_, err := w.Write(b.Pack)
		return err
	}
	part, left := 0, b.Size
	damaged := func(how string) error {
		return fmt.Errorf("%w: piece %d of the blob %s %s", ErrDamaged, part, b.Blob, how)
	}
	for r, err := range store.Selective(j.Store).ReadBlob(ctx, j.ID, b.skip, b.Blob) {
		var stored pieceRecord
		switch p := &stored.Blob; {
		case err != nil:
			return fmt.Errorf("read the session's stored files: %w", err)
		case json.Unmarshal(r.Data, &stored) != nil || checksum(p.Data) != p.SHA256:
			return damaged("does not match its checksum")
		case p.Part != part:
			return damaged("is missing")
		}
		if _, err := w.Write(stored.Blob.Data); err != nil {
			return err
		}
		if part, left = part+1, left-int64(len(stored.Blob.Data)); left <= 0 {
			return nil
		}
	}
	return damaged("is missing")
}
