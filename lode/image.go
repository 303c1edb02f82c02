package lode

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/lode-agent/lode/lode/internal/store"
	"github.com/lode-agent/lode/provider"
	"github.com/lode-agent/lode/tool"
)

// The events that take images out of what the model sees. The log keeps them.
const (
	EventImagesDropped EventKind = "images_dropped" // those that it has seen, to make room
	EventImagesRefused EventKind = "images_refused" // all, since its server refused a request with them
)

// A blob is an image's file. A session's journal has it once, in a note ahead
// of the first record that names it. The id comes first: see [Record.Blob].
type blob struct {
	ID   string `json:"id"`
	Data []byte `json:"data"`
}

// checkImages trusts nothing of them but their data.
func checkImages(given []Image) (images []Image, err error) {
	if len(given) > tool.MaxImages {
		return nil, invalidf("%d images are more than the limit of %d", len(given), tool.MaxImages)
	}
	for i := range given {
		image, err := provider.NewImage(given[i].Data)
		if err != nil {
			return nil, invalidf("image %d: %w", i+1, err)
		}
		images = append(images, image)
	}
	return images, nil
}

// attach adds the files of those images that the session lacks, and returns the images without them.
func (t *transaction) attach(images []Image) (refs []Image) {
	for _, image := range images {
		if _, stored := t.blobs[image.ID]; !stored {
			t.blobs = with(t.blobs, image.ID, t.firstEntry(), true)
			t.notes = append(t.notes, note{Blob: &blob{image.ID, image.Data}})
		}
		image.Data = nil
		refs = append(refs, image)
	}
	return refs
}

// firstEntry returns the length that the log had before the transaction.
func (t *transaction) firstEntry() int { return t.meta.Entries - len(t.entries) }

// keepImages stores those of a call's result. They are synced with the result.
func (r *loadedSession) keepImages(images []Image) error {
	if len(images) == 0 {
		return nil
	}
	return r.update(func(t *transaction) error {
		t.appendOnly, t.lazy = true, true
		t.attach(images)
		return nil
	})
}

// Image returns an image that an entry of the log names, with its data.
// If there is none, the error wraps [ErrNoImage].
func (s *Session) Image(ctx context.Context, id string) (Image, error) {
	skip, known := 0, len(id) == 64
	if r := s.engine.peek(s.id); r != nil {
		skip, known = r.blobs[id]
		r.mu.Unlock()
	}
	if !known {
		return Image{}, ErrNoImage
	}
	for record, err := range store.Selective(s.engine.store).ReadBlob(ctx, s.id, skip, id) {
		var n note
		if err == nil {
			err = json.Unmarshal(record.Data, &n)
		}
		if err != nil {
			return Image{}, fmt.Errorf("read an image of session %s: %w", s.id, err)
		} else if n.Blob != nil && n.Blob.ID == id {
			return provider.NewImage(n.Blob.Data)
		}
	}
	return Image{}, ErrNoImage
}

// copyImages attaches to t the images that these entries of s name.
func (s *Session) copyImages(ctx context.Context, t *transaction, entries []Entry) error {
	for _, e := range entries {
		for _, ref := range e.allImages() {
			if _, copied := t.blobs[ref.ID]; !copied {
				image, err := s.Image(ctx, ref.ID)
				if err != nil {
					return err
				}
				t.attach([]Image{image})
			}
		}
	}
	return nil
}

func (e *Entry) allImages() (images []Image) {
	images = append(images, e.Images...)
	for _, result := range e.Results {
		images = append(images, result.Images...)
	}
	return images
}
