package workspace_test

import (
	"bytes"
	"encoding/base64"
	"image"
	"image/color"
	"image/gif"
	"image/jpeg"
	"image/png"
	"math/rand/v2"
	"testing"

	"github.com/lode-agent/lode/tool/workspace"
)

func TestReadShowsPictures(t *testing.T) {
	asPNG := func(picture image.Image) string {
		var out bytes.Buffer
		must(t, (&png.Encoder{CompressionLevel: png.NoCompression}).Encode(&out, picture))
		return out.String()
	}
	small, stripes, noise := image.NewGray(image.Rect(0, 0, 30, 20)), image.NewGray(image.Rect(0, 0, 12000, 12)), image.NewNRGBA(image.Rect(0, 0, 750, 750))
	for i := range stripes.Pix {
		stripes.Pix[i] = uint8(i % 2 * 200)
	}
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise.Pix)
	var asJPEG, asGIF bytes.Buffer
	must(t, jpeg.Encode(&asJPEG, small, nil))
	must(t, gif.Encode(&asGIF, small, nil))
	webp, err := base64.StdEncoding.DecodeString("UklGRhoAAABXRUJQVlA4TA0AAAAvAAAAEAcQERGIiP4HAA==")
	must(t, err)
	read := workspace.Read(plain(t, files{
		"png": asPNG(small), "jpeg": asJPEG.String(), "gif": asGIF.String(), "webp": string(webp), "wide": asPNG(stripes), "heavy": asPNG(noise),
		"cut": asPNG(small)[:200], "absurd": "GIF89a\xff\xff\xff\xff\x00\x00\x00", "text.png": "GIF89a",
	}))
	for name, want := range map[string]string{
		"png": "image/png, 30×20", "jpeg": "image/jpeg, 30×20", "gif": "image/gif, 30×20", "webp": "image/webp, 1×1",
		"wide": "image/png, 2000×2", "heavy": "image/jpeg, 750×750",
	} {
		if got := call(t, read, args{"path": name}); len(got.Images) != 1 || got.Images[0].String() != want {
			t.Fatalf("%s: got %q and %v, want %s", name, got.Content, got.Images, want)
		}
	}
	reduced, err := png.Decode(bytes.NewReader(call(t, read, args{"path": "wide"}).Images[0].Data))
	must(t, err)
	if got := reduced.At(1999, 1); got != (color.RGBA{100, 100, 100, 255}) {
		t.Errorf("stripes became %v, not their average", got)
	}
	wantError(t, call(t, read, args{"path": "cut"}), "damaged")
	wantError(t, call(t, read, args{"path": "absurd"}), "65535×65535")
	wantText(t, call(t, read, args{"path": "text.png"}), "1\tGIF89a")
}
