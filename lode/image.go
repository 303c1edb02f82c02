package lode

import (
	"context"
	"fmt"

	"github.com/lode-agent/lode/lode/internal/state"
	"github.com/lode-agent/lode/provider"
)

// keepImages stores those of a call's result. They are synced with the result.
func (r *loadedSession) keepImages(images []Image) error {
	if len(images) == 0 {
		return nil
	}
	return r.update(func(t *transaction) error {
		t.AppendOnly, t.Lazy = true, true
		t.Attach(images)
		return nil
	})
}

// Image returns an image that an entry of the log names, with its data.
// If there is none, the error wraps [ErrNoImage].
func (s *Session) Image(ctx context.Context, id string) (Image, error) {
	skip, known := 0, len(id) == 64
	if r := s.engine.peek(s.id); r != nil {
		skip, known = r.Blobs[id]
		r.mu.Unlock()
	}
	if !known {
		return Image{}, ErrNoImage
	}
	data, err := state.ReadBlob(ctx, s.engine.store, s.id, skip, id)
	if err != nil {
		return Image{}, fmt.Errorf("read an image of session %s: %w", s.id, err)
	} else if data == nil {
		return Image{}, ErrNoImage
	}
	return provider.NewImage(data)
}

// copyImages attaches to t the images that these entries of s name.
func (s *Session) copyImages(ctx context.Context, t *transaction, entries []state.Entry) error {
	for _, e := range entries {
		for _, ref := range e.AllImages() {
			if _, copied := t.Blobs[ref.ID]; !copied {
				image, err := s.Image(ctx, ref.ID)
				if err != nil {
					return err
				}
				t.Attach([]Image{image})
			}
		}
	}
	return nil
}
