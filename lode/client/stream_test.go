package client_test

import (
	"bytes"
	"context"
	"image"
	"image/png"
	"net/http"
	"testing"

	"github.com/lode-agent/lode/lode"
	"github.com/lode-agent/lode/provider/scripted"
)

func TestStream(t *testing.T) {
	hold := lode.NewTool("hold", "Wait until aborted.", func(ctx context.Context, _ struct{}) (string, error) {
		<-ctx.Done()
		return "", ctx.Err()
	})
	model := scripted.New(scripted.Say("One dot."), scripted.Use("submit_answer", `{"dots": 1}`), scripted.Use("hold", "{}"))
	engine, c, _ := connect(t, lode.Config{Dir: t.TempDir(), Model: model, Tools: []lode.Tool{hold}}, func(api http.Handler) http.HandlerFunc { return api.ServeHTTP })
	ctx := t.Context()
	s := c.Session(must(engine.Create(ctx, lode.Spec{})).ID())
	var file bytes.Buffer
	is(t, png.Encode(&file, image.NewGray(image.Rect(0, 0, 1, 1))), nil)
	type count struct {
		Dots int `json:"dots"`
	}
	msg := lode.Message{Text: "Count.", Key: "k", Images: []lode.Image{{Data: file.Bytes()}}, Form: lode.FormOf[count]()}

	var (
		text   string
		stages []lode.CallStage
		last   lode.Update
	)
	for u, err := range s.Stream(ctx, msg) {
		is(t, err, nil)
		if text, last = text+u.Delta.Text, u; u.Progress != nil {
			stages = append(stages, u.Progress.Stage)
		}
	}
	same(t, text, "One dot.")
	same(t, stages, []lode.CallStage{lode.CallStarted, lode.CallEnded})
	same(t, must(lode.AnswerOf[count](*last.Result)), count{1})
	same(t, must(s.Image(ctx, last.Result.Entries[1].Images[0].ID)).Data, file.Bytes())
	_, err := s.Image(ctx, "none")
	is(t, err, lode.ErrNoImage)

	for u, err := range s.Stream(ctx, msg) { // a repeat starts nothing, and gets the same result
		is(t, err, nil)
		same(t, must(lode.AnswerOf[count](*u.Result)), count{1})
	}

	_, err = s.Send(ctx, lode.Message{Text: "x", Form: lode.FormFromSchema([]byte("[]"))})
	is(t, err, lode.ErrInvalid)
	for u, err := range s.Stream(ctx, lode.Message{Text: "Hold."}) {
		if is(t, err, nil); u.Progress != nil {
			break
		}
	}
	_, err = s.Wait(ctx)
	is(t, err, lode.ErrAborted)
}
