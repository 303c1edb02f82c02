package scenario

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"image"
	"image/color"
	"image/gif"
	"net/http"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/lode-agent/lode/provider"
	"github.com/lode-agent/lode/provider/internal/wiretest"
	"github.com/lode-agent/lode/provider/providertest"
)

// strict serves a model from its format's strict double.
func strict(t *testing.T, api, model string, opts providertest.Options) (*stage, *providertest.Server, provider.Model) {
	s, double := &stage{T: t, format: formatOf(api)}, providertest.New(api, opts)
	// The stage's client takes every host to the double.
	s.model, s.opts.BaseURL = model, map[string]string{"local": "http://127.0.0.1/v1", "mistral-medium-latest": "https://api.mistral.ai/v1"}[model]
	return s, double, s.serve(double.ServeHTTP)
}

// imagesIn lists where the model saw an image, with its type and width.
func imagesIn(c providertest.Conversation) (seen []string) {
	add := func(place string, images []providertest.Image) {
		for _, i := range images {
			size, kind, _ := image.DecodeConfig(bytes.NewReader(i.Data))
			seen = append(seen, fmt.Sprint(place, " ", kind, " ", size.Width))
		}
	}
	for _, m := range c.Messages {
		add("user", m.Images)
		for _, r := range m.Results {
			add("result", r.Images)
		}
	}
	return seen
}

func showing(images ...provider.Image) *provider.Message {
	return &provider.Message{Role: provider.RoleUser, Images: images}
}

func TestImagesReachTheModelAndKeepThePrefix(t *testing.T) {
	for _, tc := range []struct{ api, model, place string }{
		{"anthropic", "claude-opus-5-5", "result"}, {"anthropic", "local", "user"},
		{"openai", "gpt-4.1", "user"}, {"openai", "anthropic/claude-opus-5.5", "user"}, {"openai", "gemini-3.8-flash", "user"},
		{"openai", "mistral-medium-latest", "result"},
		{"responses", "gpt-6.1-sol", "result"}, {"responses", "local", "user"},
		{"gemini", "gemini-4-argon", "result"}, {"gemini", "gemini-2.5-pro", "user"},
		{"pi", "auto", "result"},
	} {
		t.Run(tc.api+"/"+tc.model, func(t *testing.T) {
			s, double, m := strict(t, tc.api, tc.model, providertest.Options{Answer: func(providertest.Conversation) providertest.Reply {
				return providertest.Reply{Reasoning: "Hm.", Calls: []providertest.Call{{Name: "ls"}, {Name: "ls"}}}
			}})
			req := ask(showing(wiretest.PNG(1)))
			for step := range 3 {
				more := s.answered(tc.model, wiretest.Complete(s, m, req))
				for i := range more[1].Results {
					r := &more[1].Results[i]
					r.Images, r.IsError, r.Diff = []provider.Image{wiretest.PNG(2 + 2*step + i)}, step == 1, "for people"
				}
				req.Messages, m = append(req.Messages, more...), s.restart()
			}
			requests := double.Requests()
			want := []string{"user png 1", tc.place + " png 2", tc.place + " png 3", "user png 4", "user png 5"}
			if diff := cmp.Diff(want, imagesIn(requests[2].Conversation)); diff != "" {
				t.Error(diff)
			}
			if last := requests[2]; last.RepeatedBytes != requests[1].InputBytes || last.DroppedReasoning > 0 || len(requests) != 3 {
				t.Errorf("%d of %d bytes repeat, and %d thoughts are lost", last.RepeatedBytes, requests[1].InputBytes, last.DroppedReasoning)
			}
			s.wantIn(s.server.Last().Body, "See image 2", "not from the user")
			s.wantNotIn(s.server.Last().Body, "for people")
		})
	}
}

func TestTheImageOfARemovedResultStays(t *testing.T) {
	for _, f := range formats {
		s, double, m := strict(t, f.api, f.model, providertest.Options{})
		req := ask(wiretest.Exchange(provider.Call{ID: "a", Name: "gone", Arguments: "{}"})...)
		req.Messages[2].Results[0].Images = []provider.Image{wiretest.PNG(1)}
		s.sent(m, req)
		if diff := cmp.Diff([]string{"user png 1"}, imagesIn(double.Requests()[0].Conversation)); diff != "" {
			t.Error(f.api, diff)
		}
	}
}

func TestATypeThatAModelRefusesIsConverted(t *testing.T) {
	var animation bytes.Buffer
	frame := image.NewPaletted(image.Rect(0, 0, 2, 2), color.Palette{color.Black})
	if err := gif.EncodeAll(&animation, &gif.GIF{Image: []*image.Paletted{frame, frame}, Delay: []int{1, 1}}); err != nil {
		t.Fatal(err)
	}
	webp, _ := base64.StdEncoding.DecodeString("UklGRhoAAABXRUJQVlA4TA0AAAAvAAAAEAcQERGIiP4HAA==")
	whole, cutShort := animation.Bytes(), animation.Bytes()[:32]
	for _, tc := range []struct {
		api, model string
		gif        []byte
		want       []string
		says       string
	}{
		{"anthropic", "claude-opus-5-5", whole, []string{"user gif 2", "user webp 1"}, ""},
		{"responses", "gpt-6.1-sol", whole, []string{"user png 2", "user webp 1"}, ""},
		{"gemini", "gemini-4-argon", whole, []string{"user png 2", "user webp 1"}, ""},
		{"openai", "local", whole, []string{"user png 2", "user png 1"}, ""},
		{"openai", "local", cutShort, []string{"user png 1"}, "(image/gif, 2×2) is left out"},
	} {
		s, double, m := strict(t, tc.api, tc.model, providertest.Options{})
		s.wantIn(s.sent(m, ask(showing(provider.Image{Data: tc.gif}, provider.Image{Data: webp}))), tc.says)
		if diff := cmp.Diff(tc.want, imagesIn(double.Requests()[0].Conversation)); diff != "" {
			t.Error(tc.model, diff)
		}
	}
}

func TestAModelOrRouteWithoutImagesGetsALine(t *testing.T) {
	everywhere(t, func(s *stage) {
		s.opts.Profile = &provider.Profile{Images: new(s.brokered)}
		m, req := s.serve(s.says("ok")), ask(wiretest.Exchange(provider.Call{ID: "a", Name: "ls", Arguments: "{}"})...)
		req.Messages[0].Images, req.Messages[2].Results[0].Images = []provider.Image{wiretest.PNG(1)}, []provider.Image{wiretest.PNG(2)}
		body := s.sent(m, req)
		s.wantIn(body, "1×1) is left out", "2×1) is left out", "takes no images")
		if s.wantNotIn(body, "iVBOR"); m.Info().Images {
			s.Error("Info says that it takes images")
		}
	})
}

func TestImagesThatCannotBeSent(t *testing.T) {
	s := &stage{T: t, format: formatOf("openai")}
	m := s.serve(
		wiretest.Answer(500, `{"error":{"code":500,"message":"image input is not supported - hint: provide the mmproj","type":"server_error"}}`),
		wiretest.Answer(500, `{"error":{"message":"this model is missing data required for image input","type":"api_error"}}`),
		wiretest.Answer(http.StatusRequestEntityTooLarge, "<html>"),
	)
	s.wantError(m, ask(showing(provider.Image{MediaType: "image/png"})), provider.BadRequest, "not a PNG")
	s.wantError(m, ask(&provider.Message{Role: provider.RoleAssistant, Images: []provider.Image{wiretest.PNG(1)}}), provider.BadRequest, "assistant")
	for _, kind := range []provider.ErrorKind{provider.BadRequest, provider.BadRequest, provider.ContextFull} {
		s.wantError(m, ask(showing(wiretest.PNG(1))), kind)
	}
	s.wantAttempts(3)
}

func TestImagesSurviveJoiningAndAreAnnouncedToCopilot(t *testing.T) {
	s, double := &stage{T: t, format: formatOf("openai")}, providertest.New("openai", providertest.Options{})
	s.opts.BaseURL, s.opts.Profile = "https://api.githubcopilot.com", &provider.Profile{}
	s.sent(s.serve(wiretest.Answer(500, "roles must alternate"), double.ServeHTTP), ask(showing(wiretest.PNG(1)), showing(wiretest.PNG(2))))
	if diff := cmp.Diff([]string{"user png 1", "user png 2"}, imagesIn(double.Requests()[0].Conversation)); diff != "" {
		t.Error(diff)
	}
	s.wantIn(s.server.Last().Header.Get("Copilot-Vision-Request"), "true")
}
