// Package bundles keeps a roaming session's files in its journal, and never has
// more than a piece of them in memory.
//
// A bundle's git pack is a blob of several records, each with a checksum. All but
// the last are committed ahead, and mean nothing by themselves. The last goes in
// one commit with the [Bundle] that names the blob, and with whatever else must
// become visible together with the files.
package bundles

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/lode-agent/lode/lode/internal/store"
	"github.com/lode-agent/lode/repo"
)

// A Bundle is what a journal says of a [repo.Bundle], in the record {"work":…}.
type Bundle struct {
	repo.Bundle
	Blob string `json:"blob,omitzero"`
	Size int64  `json:"size,omitzero"`
	// Replaces means that of the earlier bundles only the first is still needed.
	Replaces bool `json:"replaces,omitzero"`
	// Pack stands in for Blob in a session of format 1.
	Pack []byte `json:"pack,omitzero"`

	lastPiece store.Record
	replaced  []string
	skip      int // the entries that precede the blob
}

// Replace makes b, which is yet to be committed, take the place of the bundles with these blobs.
func (b *Bundle) Replace(blobs []string) { b.Replaces, b.replaced = true, blobs }

// Complete adds what must be in the same commit as b's own record.
func (b *Bundle) Complete(c *store.Commit) {
	c.Records, c.Drop = append(c.Records, b.lastPiece), append(c.Drop, b.replaced...)
}

// packPrefix tells a pack's blob from an image's, whose id is all hex digits.
const packPrefix = "pack"

// IsPack reports whether the blob with this id is a bundle's.
func IsPack(blob string) bool { return strings.HasPrefix(blob, packPrefix) }

func newBlobID() string {
	var id [(store.BlobIDLength - len(packPrefix)) / 2]byte
	rand.Read(id[:])
	return packPrefix + hex.EncodeToString(id[:])
}

func isBundle(r store.Record) bool { return !r.Entry && bytes.HasPrefix(r.Data, []byte(`{"work":`)) }

// A Journal is that of the session ID. Its Lease must be safe for concurrent use,
// if anything else uses it meanwhile: see [store.Serial].
type Journal struct {
	Store store.Store
	ID    string
	Lease store.Lease
}

// Open returns the bundles that are in force, oldest first, and drops every other
// pack, such as one that a crash left unfinished. No [Journal.Write] may be under way.
func (j Journal) Open(ctx context.Context) (chain []*Bundle, _ error) {
	entries, packs := 0, map[string]int{} // to the entries before each
	for r, err := range store.Selective(j.Store).ReadOutline(ctx, j.ID, 0) {
		switch blob := r.Blob(); {
		case err != nil:
			return nil, err
		case r.Entry:
			entries++
		case IsPack(blob):
			if _, seen := packs[blob]; !seen {
				packs[blob] = entries
			}
		case isBundle(r):
			var note struct{ Work Bundle }
			if err := json.Unmarshal(r.Data, &note); err != nil {
				return nil, fmt.Errorf("%w: the record after entry %d: %w", ErrDamaged, entries-1, err)
			}
			chain = extend(chain, &note.Work)
		}
	}
	for _, b := range chain {
		b.skip = packs[b.Blob]
		b.Size += int64(len(b.Pack))
		delete(packs, b.Blob)
	}
	return chain, j.drop(ctx, slices.Collect(maps.Keys(packs))...)
}

func extend(chain []*Bundle, b *Bundle) []*Bundle {
	switch {
	case len(chain) == 0 || b.Root != chain[0].Root: // a bundle with a new root needs no other
		return []*Bundle{b}
	case b.Replaces:
		return []*Bundle{chain[0], b}
	}
	return append(chain, b)
}

// CopyRecords appends the session's records in another store, less its bundles.
func (j Journal) CopyRecords(ctx context.Context, from store.Store) error {
	var batch []store.Record
	size := 0
	for r, err := range from.Read(ctx, j.ID, 0) {
		if err != nil {
			return err
		} else if isBundle(r) || IsPack(r.Blob()) {
			continue
		}
		batch = append(batch, store.Record{Entry: r.Entry, Data: bytes.Clone(r.Data)})
		if size += len(r.Data); size >= pieceSize {
			if err := j.commit(ctx, store.Commit{Records: batch}); err != nil {
				return err
			}
			batch, size = nil, 0
		}
	}
	return j.commit(ctx, store.Commit{Records: batch})
}

func (j Journal) drop(ctx context.Context, blobs ...string) error {
	if len(blobs) == 0 {
		return nil
	}
	return j.commit(ctx, store.Commit{Drop: blobs})
}

// commit is never cut short, since its outcome would then be unknown. It is made
// durable by the commit that names the blob.
func (j Journal) commit(ctx context.Context, c store.Commit) error {
	c.Lazy = true
	return j.Lease.Commit(context.WithoutCancel(ctx), c)
}
