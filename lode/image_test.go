package lode_test

import (
	"bytes"
	"context"
	"encoding/base64"
	"image"
	"image/png"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/lode-agent/lode/lode"
	"github.com/lode-agent/lode/provider"
)

func picture(width int) lode.Image {
	var file bytes.Buffer
	_ = png.Encode(&file, image.NewGray(image.Rect(0, 0, width, 1000)))
	return lode.Image{Data: file.Bytes()}
}

// seeing is a model that takes images.
type seeing struct{ *fakeModel }

func (m seeing) Info() provider.Info {
	info := m.fakeModel.Info()
	info.Images = true
	return info
}

func photoTool() lode.Tool {
	return lode.NewTool("photo", "Look.", func(_ context.Context, in struct{ Width int }) (lode.ToolResult, error) {
		return lode.ToolResult{Content: "taken", Images: []lode.Image{picture(in.Width)}}, nil
	})
}

// widthsIn lists the images of a request, each of which must have its data.
func widthsIn(t *testing.T, req provider.Request) (widths []int) {
	t.Helper()
	for _, m := range req.Messages {
		images := slices.Clone(m.Images)
		for _, result := range m.Results {
			images = append(images, result.Images...)
		}
		for _, image := range images {
			same(t, image.Data, picture(image.Width).Data)
			widths = append(widths, image.Width)
		}
	}
	return widths
}

func TestImagesAreStoredOnceAndOutlastRestartsAndForks(t *testing.T) {
	model := plays(uses(`photo {"Width": 1}`, `photo {"Width": 2}`))
	cfg := lode.Config{Dir: t.TempDir(), Model: seeing{model}, Tools: []lode.Tool{photoTool()}}
	e := open(t, cfg)
	s := create(t, e, lode.Spec{Message: "look", Images: []lode.Image{picture(1)}})
	await(t, s, lode.EventFinished)
	ok(t, e.Close())
	journal, err := os.ReadFile(filepath.Join(cfg.Dir, "sessions", s.ID(), "journal.jsonl"))
	ok(t, err)
	same(t, strings.Count(string(journal), base64.StdEncoding.EncodeToString(picture(1).Data)), 1)

	s = resume(t, cfg, s)
	stored, err := s.Image(t.Context(), logOf(t, s)[1].Images[0].ID)
	ok(t, err)
	same(t, stored.Data, picture(1).Data)
	is(t, errOf(s.Image(t.Context(), strings.Repeat("0", 64))), lode.ErrNoImage)

	fork, err := s.Fork(t.Context(), len(logOf(t, s))-1)
	ok(t, err)
	ok(t, s.Delete(t.Context()))
	run(t, fork, "again")
	same(t, widthsIn(t, model.last()), []int{1, 1, 2})
}

func TestImagesGoBeforeAnythingIsSummarized(t *testing.T) {
	model := plays(uses(`photo {"Width": 2001}`), uses(`photo {"Width": 2002}`), uses(`photo {"Width": 2003}`))
	model.window = 9000
	s := newSession(t, lode.Config{Model: seeing{model}, Tools: []lode.Tool{photoTool()}})
	run(t, s, "look")
	same(t, widthsIn(t, model.last()), []int{2003})
	has(t, model.last().Messages[2].Results[0].Content, "taken", "2001×1000) is left out")
	same(t, widthsIn(t, model.seen()[2]), []int{2001, 2002}) // an earlier request is not changed
	lacks(t, outline(t, s), "compaction")
}

func TestAModelWithoutImagesGetsALine(t *testing.T) {
	for _, c := range []struct {
		claimsImages bool
		refusal      provider.ErrorKind
		why          string
	}{{false, provider.BadRequest, "takes no images"}, {true, provider.BadRequest, "refused"}, {true, provider.ContextFull, "refused"}} {
		fake := &fakeModel{reply: func(_ context.Context, req *provider.Request, _ func(provider.Delta)) (*provider.Reply, error) {
			if len(req.Messages[0].Images) > 0 {
				return nil, &provider.Error{Kind: c.refusal}
			}
			return &provider.Reply{Text: req.Messages[0].Text}, nil
		}}
		var model provider.Model = fake
		if c.claimsImages {
			model = seeing{fake}
		}
		s := create(t, open(t, lode.Config{Model: model}), lode.Spec{Message: "look", Images: []lode.Image{picture(1)}})
		has(t, await(t, s, lode.EventFinished).Text, "look", "image/png", c.why)
	}
}

func TestBadImagesAreRefused(t *testing.T) {
	s := newSession(t, lode.Config{Model: plays(), Tools: []lode.Tool{photoTool()}})
	for _, images := range [][]lode.Image{
		{{}}, {{Data: []byte("<svg/>")}}, {{Data: picture(1).Data[:12]}}, {picture(provider.MaxImageSide + 1)},
		{{Data: append(picture(1).Data, make([]byte, provider.MaxImageBytes)...)}}, slices.Repeat([]lode.Image{picture(1)}, 9),
	} {
		is(t, errOf(s.Send(t.Context(), lode.Message{Text: "look", Images: images})), lode.ErrInvalid)
	}
	result, err := s.Call(t.Context(), "photo", []byte(`{"Width": 8001}`))
	ok(t, err)
	has(t, result.Content, "taken", "left out", "8001")
}

func TestARefusalForAnotherReasonCostsNoImages(t *testing.T) {
	s := create(t, open(t, lode.Config{Model: seeing{plays(fails(&provider.Error{Kind: provider.BadRequest}))}}), lode.Spec{Message: "look", Images: []lode.Image{picture(1)}})
	await(t, s, lode.EventError)
	lacks(t, outline(t, s), string(lode.EventImagesRefused))
}

func TestImagesThatCannotFitAreLeftOutAtOnce(t *testing.T) {
	model := plays(uses(`photo {"Width": 2001}`, `photo {"Width": 2002}`, `photo {"Width": 2003}`))
	model.window = 9000
	s := newSession(t, lode.Config{Model: seeing{model}, Tools: []lode.Tool{photoTool()}})
	run(t, s, "look")
	same(t, widthsIn(t, model.last()), []int{2001})
	has(t, model.last().Messages[2].Results[1].Content, "take fewer")
}
