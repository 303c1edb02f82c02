package wire

import (
	"bytes"
	"image"
	"image/draw"
	"image/gif"
	"image/jpeg"
	"image/png"

	"golang.org/x/image/webp"

	"github.com/lode-agent/lode/provider"
)

// maxConvertedPixels bounds the memory that converting an image takes.
const maxConvertedPixels = 4096 * 4096

// convert turns a still WebP file, or the first frame of a GIF, into a type that every server reads.
func convert(from provider.Image) (_ provider.Image, ok bool) {
	if from.Width*from.Height > maxConvertedPixels {
		return from, false
	}
	decode := webp.Decode
	if from.MediaType == "image/gif" {
		decode = gif.Decode
	}
	frame, err := decode(bytes.NewReader(from.Data))
	if err != nil {
		return from, false
	}
	pixels := image.NewRGBA(image.Rect(0, 0, from.Width, from.Height)) // a frame may be smaller than its image
	draw.Draw(pixels, pixels.Rect, frame, image.Point{}, draw.Src)

	var file bytes.Buffer
	if err = png.Encode(&file, pixels); file.Len() > provider.MaxImageBytes { // as a photograph may be
		file.Reset()
		err = jpeg.Encode(&file, pixels, nil)
	}
	if err != nil {
		return from, false
	}
	converted, err := provider.NewImage(file.Bytes())
	return converted, err == nil
}
