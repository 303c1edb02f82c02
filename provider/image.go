package provider

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"image"
	"image/gif"
	"image/jpeg"
	"image/png"
	"io"
	"net/http"

	"golang.org/x/image/webp"
)

// The bounds of an [Image], which every wire format accepts.
const (
	MaxImageBytes = 3_750_000 // five million in base64
	MaxImageSide  = 8000      // pixels
)

// An Image is a picture in a message or a result. Make one with [NewImage].
type Image struct {
	ID        string `json:"id"` // the SHA-256 of Data, in hex
	MediaType string `json:"mediaType"`
	Width     int    `json:"width"`
	Height    int    `json:"height"`
	Size      int    `json:"size"` // of Data
	// Data is the image's file. It is in every request, and in no log.
	Data []byte `json:"-"`
}

// NewImage checks that data is a PNG, JPEG, GIF or WebP file within the bounds.
// The image keeps data, which must not be changed afterwards.
func NewImage(data []byte) (Image, error) {
	mediaType := http.DetectContentType(data)
	decode := map[string]func(io.Reader) (image.Config, error){
		"image/png": png.DecodeConfig, "image/jpeg": jpeg.DecodeConfig, "image/gif": gif.DecodeConfig, "image/webp": webp.DecodeConfig,
	}[mediaType]
	if decode == nil {
		return Image{}, errors.New("the image is not a PNG, JPEG, GIF or WebP file")
	} else if len(data) > MaxImageBytes {
		return Image{}, fmt.Errorf("the image has %d bytes, and the limit is %d", len(data), MaxImageBytes)
	}
	size, err := decode(bytes.NewReader(data))
	if err != nil {
		return Image{}, fmt.Errorf("the image is damaged: %w", err)
	} else if min(size.Width, size.Height) < 1 || max(size.Width, size.Height) > MaxImageSide {
		return Image{}, fmt.Errorf("the image is %d by %d pixels, and a side must be from 1 to %d", size.Width, size.Height, MaxImageSide)
	}
	digest := sha256.Sum256(data)
	return Image{hex.EncodeToString(digest[:]), mediaType, size.Width, size.Height, len(data), data}, nil
}

// String describes the image for people.
func (i Image) String() string { return fmt.Sprintf("%s, %d×%d", i.MediaType, i.Width, i.Height) }
