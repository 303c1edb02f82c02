package loop

import (
	"context"
	"fmt"
	"slices"

	"github.com/lode-agent/lode/provider"
)

// The most that one request carries, which is within every vendor's limits.
const (
	maxImages     = 20
	maxImageBytes = 12 << 20
)

// A Drop takes images out of what the model sees, and leaves a line in their place.
type Drop int

// The kinds of drop.
const (
	// DropSeen takes those that the model has replied to.
	DropSeen Drop = iota + 1
	// DropAll is for a server that has refused them.
	DropAll
)

// imagesOf returns the lists of images in m, each with the text that it goes with.
func imagesOf(m *provider.Message, use func(images *[]provider.Image, text *string)) {
	if len(m.Images) > 0 {
		use(&m.Images, &m.Text)
	}
	for i := range m.Results {
		if r := &m.Results[i]; len(r.Images) > 0 {
			use(&r.Images, &r.Content)
		}
	}
}

// leaveOut replaces the images of m for which why has a reason. No request has m yet.
func leaveOut(m *provider.Message, why func(provider.Image) string) {
	imagesOf(m, func(images *[]provider.Image, text *string) {
		*images = slices.DeleteFunc(slices.Clone(*images), func(image provider.Image) bool {
			reason := why(image)
			if reason != "" {
				*text += fmt.Sprintf("\n[An image (%s) is left out: %s.]", image, reason)
			}
			return reason != ""
		})
	})
}

// imageLoad is how much of a request is images.
type imageLoad struct{ count, bytes, tokens int }

func (l *imageLoad) add(image provider.Image) {
	l.count, l.bytes, l.tokens = l.count+1, l.bytes+image.Size, l.tokens+imageTokens(image)
}

func (l imageLoad) tooMuch() bool { return l.count > maxImages || l.bytes > maxImageBytes }

// admitImages takes out of a new message what the model cannot be shown.
func (h *History) admitImages(m *provider.Message) {
	if !h.showsImages {
		leaveOut(m, func(provider.Image) string { return "this model, or the route to it, takes no images" })
		return
	}
	var unseen imageLoad // which nothing can be dropped or summarized to make room for
	if h.hasImages {
		unseen = measureImages(h.messages[h.lastReply():])
	}
	leaveOut(m, func(image provider.Image) string {
		with := unseen
		switch with.add(image); {
		case with.tooMuch(), with.count > 1 && with.tokens > share(h.room, 3)/bytesPerToken:
			return "there were too many at once, so take fewer at a time"
		case with.tokens > share(h.room, 2)/bytesPerToken:
			return "it is too large for the context window"
		}
		unseen = with
		return ""
	})
}

// images measures those in the messages before a position.
func (h *History) images(before int) imageLoad {
	if !h.hasImages {
		return imageLoad{}
	}
	return measureImages(h.messages[:before])
}

func measureImages(messages []*provider.Message) (load imageLoad) {
	for _, m := range messages {
		imagesOf(m, func(images *[]provider.Image, _ *string) {
			for _, image := range *images {
				load.add(image)
			}
		})
	}
	return load
}

// lastReply returns its position, or zero.
func (h *History) lastReply() int {
	for i, m := range slices.Backward(h.messages) {
		if m.Role == provider.RoleAssistant {
			return i
		}
	}
	return 0
}

// dueDrop returns what to drop, if anything, from a conversation that must shrink.
func (h *History) dueDrop(crowded bool) Drop {
	if (crowded || h.images(len(h.messages)).tooMuch()) && h.images(h.lastReply()).count > 0 {
		return DropSeen
	}
	return 0
}

func (h *History) drop(kind Drop) {
	end, reason := h.lastReply(), "it made room for later messages"
	if kind == DropAll {
		end, reason = len(h.messages), "the model's server refused a request with images"
	}
	h.messages, h.spans = slices.Clone(h.messages), slices.Clone(h.spans) // a request, or a copy of h, may have the old ones
	for i, m := range h.messages[:end] {
		if len(m.Images) > 0 || slices.ContainsFunc(m.Results, func(r provider.Result) bool { return len(r.Images) > 0 }) {
			m = &provider.Message{Role: m.Role, Text: m.Text, Images: m.Images, Results: slices.Clone(m.Results)}
			leaveOut(m, func(provider.Image) string { return reason })
			h.messages[i], h.spans[i].bytes = m, sizeOf(m)
		}
	}
	h.hasImages = h.images(len(h.messages)).count > 0
	h.tokens, h.bytes = 0, h.bytesFrom(0) // the last usage counted what is now gone
}

// loadImages reads the data of the images that no request has had yet.
func (h *History) loadImages(ctx context.Context, log Log) (err error) {
	if !h.hasImages {
		return nil
	}
	for _, m := range h.messages {
		imagesOf(m, func(images *[]provider.Image, _ *string) {
			for i := range *images {
				if image := &(*images)[i]; image.Data == nil && err == nil {
					image.Data, err = log.Image(ctx, image.ID)
				}
			}
		})
	}
	return err
}

// imageTokens is about what vendors charge, who scale large images down.
func imageTokens(image provider.Image) int { return min(max(image.Width*image.Height/750, 100), 2500) }
