package workspace

import (
	"bytes"
	"context"
	"fmt"
	"image"
	"image/color"
	"image/draw"
	"image/gif"
	"image/jpeg"
	"image/png"
	"io"
	"net/http"
	"os"

	"golang.org/x/image/webp"

	"github.com/lode-agent/lode/provider"
	"github.com/lode-agent/lode/tool"
)

const (
	maxPictureFile   = 64 << 20
	maxPictureMemory = 256 << 20 // of its pixels, decoded

	// A picture is sent with every later request, so it is kept well within the providers' bounds.
	maxShownSide  = 2000
	maxShownBytes = 2 << 20
)

type pictureFormat struct {
	config func(io.Reader) (image.Config, error)
	decode func(io.Reader) (image.Image, error)
}

// formatOf goes by the file's first bytes, not by its name.
func formatOf(f *os.File) (_ pictureFormat, ok bool) {
	head := make([]byte, 16)
	n, _ := f.ReadAt(head, 0) // what cannot be read is no picture
	switch http.DetectContentType(head[:n]) {
	case "image/png":
		return pictureFormat{png.DecodeConfig, png.Decode}, true
	case "image/jpeg":
		return pictureFormat{jpeg.DecodeConfig, jpeg.Decode}, true
	case "image/gif":
		return pictureFormat{gif.DecodeConfig, gif.Decode}, true
	case "image/webp":
		return pictureFormat{webp.DecodeConfig, webp.Decode}, true
	}
	return pictureFormat{}, false
}

// show returns the picture in f, scaled down if need be.
func (format pictureFormat) show(ctx context.Context, f *os.File, size int64) (tool.Result, error) {
	if size > maxPictureFile {
		return tool.Result{}, problem(fmt.Sprintf("is a picture of %d bytes, and the limit is %d MiB", size, maxPictureFile>>20))
	}
	data := make([]byte, size)
	if _, err := f.ReadAt(data, 0); err != nil {
		return tool.Result{}, err
	}
	// Even one that could be sent as it is: a provider refuses every request that holds a damaged picture.
	picture, err := format.load(ctx, data)
	if err != nil {
		return tool.Result{}, err
	}
	var note string
	if full := picture.Bounds().Size(); max(full.X, full.Y) > maxShownSide || len(data) > maxShownBytes {
		if data, err = reduce(ctx, picture); err != nil {
			return tool.Result{}, err
		}
		note = fmt.Sprintf(", reduced from %d×%d and %d bytes", full.X, full.Y, size)
	}
	shown, err := provider.NewImage(data)
	return tool.Result{Content: fmt.Sprintf("A picture (%v%s).", shown, note), Images: []provider.Image{shown}}, err
}

func (format pictureFormat) load(ctx context.Context, data []byte) (picture image.Image, err error) {
	config, err := format.config(bytes.NewReader(data))
	if err == nil {
		if pixels := float64(config.Width) * float64(config.Height); pixels < 1 || pixels*pixelSize(config.ColorModel) > maxPictureMemory {
			return nil, problem(fmt.Sprintf("is a picture of %d×%d pixels, which is too large or too small to show", config.Width, config.Height))
		}
		picture, err = format.decode(contextReader{ctx, bytes.NewReader(data)})
	}
	if ctx.Err() != nil {
		return nil, ctx.Err()
	} else if err != nil {
		return nil, problem(fmt.Sprintf("is a picture that is damaged, or of a kind that cannot be shown (%v)", err))
	}
	return picture, nil
}

// pixelSize is in bytes, once decoded.
func pixelSize(model color.Model) float64 {
	if _, ok := model.(color.Palette); ok {
		return 1
	}
	switch model {
	case color.GrayModel:
		return 1
	case color.RGBA64Model, color.NRGBA64Model, color.Gray16Model:
		return 8
	}
	return 4
}

// reduce encodes a picture within the bounds of what is shown: as PNG, which keeps text sharp, if that fits.
func reduce(ctx context.Context, picture image.Image) ([]byte, error) {
	_, isPhoto := picture.(*image.YCbCr)
	for side := maxShownSide; ; side = side * 3 / 4 {
		small, err := shrink(ctx, picture, side)
		if err != nil {
			return nil, err
		}
		var out bytes.Buffer
		if !isPhoto {
			if err := png.Encode(&out, small); err != nil || out.Len() <= maxShownBytes {
				return out.Bytes(), err
			}
			out.Reset()
		}
		opaque := image.NewRGBA(small.Rect) // JPEG would make what is transparent black
		draw.Draw(opaque, opaque.Rect, image.White, image.Point{}, draw.Src)
		draw.Draw(opaque, opaque.Rect, small, image.Point{}, draw.Over)
		if err := jpeg.Encode(&out, opaque, &jpeg.Options{Quality: 85}); err != nil || out.Len() <= maxShownBytes {
			return out.Bytes(), err
		}
		picture, isPhoto = small, true
	}
}

// shrink averages pixels until no side is longer than side. It goes strip by
// strip: the good scalers of x/image/draw would take twice the picture's memory.
func shrink(ctx context.Context, picture image.Image, side int) (*image.RGBA, error) {
	from := picture.Bounds()
	longest := max(from.Dx(), from.Dy(), side)
	width, height := max(from.Dx()*side/longest, 1), max(from.Dy()*side/longest, 1)
	small, row := image.NewRGBA(image.Rect(0, 0, width, height)), image.NewRGBA(image.Rect(0, 0, from.Dx(), 1))
	sums := make([]int, 4*width)
	for y := 0; y < height && ctx.Err() == nil; y++ {
		clear(sums)
		top, bottom := y*from.Dy()/height, (y+1)*from.Dy()/height
		for line := top; line < bottom; line++ {
			draw.Draw(row, row.Rect, picture, from.Min.Add(image.Pt(0, line)), draw.Src)
			for x := range width {
				for i, value := range row.Pix[4*(x*from.Dx()/width) : 4*((x+1)*from.Dx()/width)] {
					sums[4*x+i%4] += int(value)
				}
			}
		}
		for i, sum := range sums {
			x := i / 4
			small.Pix[y*small.Stride+i] = uint8(sum / ((bottom - top) * ((x+1)*from.Dx()/width - x*from.Dx()/width)))
		}
	}
	return small, ctx.Err()
}
