package wiretest

import (
	"bytes"
	"embed"
	"errors"
	"image"
	"image/png"

	"github.com/lode-agent/lode/provider"
)

//go:embed testdata
var fixtures embed.FS

// What the fixtures of every API say besides [FixtureReply].
const (
	FixtureReasoning = "Two folders."
	FixtureSignature = "c2lnbmVk+/8="
)

// Fixture returns a made-up reply with reasoning, text and two calls. Its name
// is the API's, with ".sse" for a stream and ".json" for a whole document.
func Fixture(name string) string {
	data, err := fixtures.ReadFile("testdata/" + name)
	if err != nil {
		panic(err)
	}
	return string(data)
}

// FixtureReply returns what is the same in the fixtures of every API.
func FixtureReply() *provider.Reply {
	return &provider.Reply{
		Text: "Looking.",
		Calls: []provider.Call{
			{ID: "call_1", Name: "ls", Arguments: `{"path":"a<b"}`},
			{ID: "call_2", Name: "ls", Arguments: `{"depth":9007199254740993}`},
		},
		Usage: provider.Usage{Input: 10, Output: 9, CacheRead: 30},
	}
}

// PNG returns an image of this width, which is one pixel high.
func PNG(width int) provider.Image {
	var file bytes.Buffer
	err := png.Encode(&file, image.NewGray(image.Rect(0, 0, width, 1)))
	made, invalid := provider.NewImage(file.Bytes())
	if err = errors.Join(err, invalid); err != nil {
		panic(err)
	}
	return made
}
