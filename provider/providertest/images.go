package providertest

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"image"
	"image/gif"
	_ "image/jpeg" // for image.DecodeConfig
	_ "image/png"
	"strings"

	_ "golang.org/x/image/webp" // so that package image reads it
)

// An Image is a picture in a [Message] or a [Result].
type Image struct {
	MediaType string
	Data      []byte
}

// imageTokens is what any image costs.
const imageTokens = 1000

// Claude's limits. Those of the other vendors are wider.
const (
	maxImageBase64 = 5 << 20
	maxImageSide   = 8000
	maxImages      = 100
	manyImages     = 20 // with more, a side is at most manyImagesSide
	manyImagesSide = 2000
)

// An imageReader returns the type and the base64 of an image in one format's
// JSON. They are empty if it has another shape, or is not inline.
type imageReader func(raw []byte) (mediaType, data string)

func messagesImage(raw []byte) (mediaType, data string) {
	var p struct {
		Type   string
		Source struct {
			Type, Data string
			MediaType  string `json:"media_type"`
		}
	}
	if json.Unmarshal(raw, &p) != nil || p.Type != "image" || p.Source.Type != "base64" {
		return "", ""
	}
	return p.Source.MediaType, p.Source.Data
}

func chatImage(raw []byte) (mediaType, data string) {
	var p struct {
		Type  string
		Image struct{ URL string } `json:"image_url"`
	}
	if json.Unmarshal(raw, &p) != nil || p.Type != "image_url" {
		return "", ""
	}
	return splitDataURL(p.Image.URL)
}

func responsesImage(raw []byte) (mediaType, data string) {
	var p struct {
		Type string
		URL  string `json:"image_url"`
	}
	if json.Unmarshal(raw, &p) != nil || p.Type != "input_image" {
		return "", ""
	}
	return splitDataURL(p.URL)
}

func geminiImage(raw []byte) (mediaType, data string) {
	var p struct {
		InlineData struct{ MIMEType, Data string }
	}
	if json.Unmarshal(raw, &p) != nil {
		return "", ""
	}
	return p.InlineData.MIMEType, p.InlineData.Data
}

func piImage(raw []byte) (mediaType, data string) {
	var p struct{ Type, MIMEType, Data string }
	if json.Unmarshal(raw, &p) != nil || p.Type != "image" {
		return "", ""
	}
	return p.MIMEType, p.Data
}

func splitDataURL(url string) (mediaType, data string) {
	rest, inline := strings.CutPrefix(url, "data:")
	if mediaType, data, ok := strings.Cut(rest, ";base64,"); inline && ok {
		return mediaType, data
	}
	return "", ""
}

// readImages decodes the images of every block, and applies the vendor's rules to them.
func (r *request) readImages(read imageReader) {
	count, longest := 0, 0
	for i := range r.blocks {
		b := &r.blocks[i]
		for _, raw := range b.rawImages {
			mediaType, encoded := read(raw)
			data, err := base64.StdEncoding.DecodeString(encoded)
			size, actual, _ := image.DecodeConfig(bytes.NewReader(data))
			switch {
			case b.role != user && b.role != tool:
				r.refuse("messages.%d: images are not allowed in a message with the role %q", b.message, b.role)
			case mediaType == "" || err != nil:
				r.refuse("messages.%d: the image is not inline base64 in the form of this API", b.message)
			case mediaType != "image/"+actual:
				r.refuse("messages.%d: Image does not match the provided media type %s", b.message, mediaType)
			case r.family == claudeFamily && len(encoded) > maxImageBase64:
				r.refuse("messages.%d: image exceeds 5 MB maximum: %d bytes > %d bytes", b.message, len(encoded), maxImageBase64)
			case r.family == claudeFamily && b.isError:
				r.refuse("messages.%d.content.%d.tool_result: all content must be type `text` if `is_error` is true", b.message, b.index)
			case r.family == geminiFamily && actual == "gif":
				r.refuse("Unsupported MIME type: %s", mediaType)
			case r.family != claudeFamily && isAnimated(data):
				r.refuse("messages.%d: an animated GIF is not supported", b.message)
			}
			b.images = append(b.images, Image{mediaType, data})
			count, longest = count+1, max(longest, size.Width, size.Height)
		}
	}
	switch {
	case r.family != claudeFamily:
	case count > maxImages:
		r.refuse("too much media: %d images > %d", count, maxImages)
	case longest > maxImageSide:
		r.refuse("At least one of the image dimensions exceed max allowed size: %d pixels", maxImageSide)
	case count > manyImages && longest > manyImagesSide:
		r.refuse("At least one of the image dimensions exceed max allowed size for many-image requests: %d pixels", manyImagesSide)
	}
}

func isAnimated(data []byte) bool {
	all, err := gif.DecodeAll(bytes.NewReader(data))
	return err == nil && len(all.Image) > 1
}
