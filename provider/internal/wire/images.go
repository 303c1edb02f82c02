package wire

import (
	"encoding/base64"
	"fmt"
	"slices"

	"github.com/lode-agent/lode/provider"
)

// DataURL returns an image as OpenAI's formats have it.
func DataURL(image provider.Image) string {
	return "data:" + image.MediaType + ";base64," + base64.StdEncoding.EncodeToString(image.Data)
}

// WithTextResults returns t with its results' images among its own, for a server whose results hold only text.
func (t Turn) WithTextResults() Turn {
	t.Results = slices.Clone(t.Results)
	for i := range t.Results {
		t.takeImages(&t.Results[i])
	}
	return t
}

// takeImages moves the images of r to the turn, and leaves in r where they are.
func (t *Turn) takeImages(r *provider.Result) {
	for _, image := range r.Images {
		t.Images = append(slices.Clip(t.Images), image)
		r.Content += fmt.Sprintf("\n[See image %d of those that come with these results.]", len(t.Images))
		t.toolImages = true
	}
	r.Images = nil
}

func hasImages(m *provider.Message) bool {
	return len(m.Images) > 0 || slices.ContainsFunc(m.Results, func(r provider.Result) bool { return len(r.Images) > 0 })
}

// fitMessage returns m with only such images as the target takes.
func (t Target) fitMessage(m *provider.Message) (_ *provider.Message, err error) {
	if !hasImages(m) {
		return m, nil
	} else if m.Role == provider.RoleAssistant {
		return nil, Unusable("a message of the assistant has an image: put it in one of the user, or in a result")
	}
	fit := &provider.Message{Role: m.Role, Results: slices.Clone(m.Results)}
	if fit.Text, fit.Images, err = t.fitImages(m.Text, m.Images); err != nil {
		return nil, err
	}
	for i := range fit.Results {
		r := &fit.Results[i]
		if r.Content, r.Images, err = t.fitImages(r.Content, r.Images); err != nil {
			return nil, err
		}
	}
	return fit, nil
}

// fitImages returns the images to send, and text with a line for each of the others.
func (t Target) fitImages(text string, images []provider.Image) (_ string, fit []provider.Image, _ error) {
	leaveOut := func(image provider.Image, why string) {
		text += fmt.Sprintf("\n[An image (%s) is left out: %s.]", image, why)
	}
	for _, given := range images {
		image, err := provider.NewImage(given.Data)
		if err != nil {
			return "", nil, Unusable("%v", err)
		}
		if t.noImages {
			leaveOut(image, "this model, or the route to it, takes no images")
		} else if t.reads(image.MediaType) {
			fit = append(fit, image)
		} else if converted, ok := convert(image); ok {
			fit = append(fit, converted)
		} else {
			leaveOut(image, "this model needs it as a PNG or JPEG file, and it is animated, damaged or too large to convert")
		}
	}
	return text, fit, nil
}

// reads reports whether the model is known to take any file of this type. Gemini
// refuses a GIF and OpenAI an animated one, and llama.cpp cannot read WebP.
func (t Target) reads(mediaType string) bool {
	switch mediaType {
	case "image/gif":
		return t.IsClaude()
	case "image/webp":
		return t.IsClaude() || t.Family().Maker != ""
	default:
		return true
	}
}
