package httpapi_test

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"image"
	"image/png"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/lode-agent/lode/lode"
	"github.com/lode-agent/lode/lode/httpapi"
	"github.com/lode-agent/lode/provider"
	"github.com/lode-agent/lode/provider/scripted"
)

func TestImagesAndATypedAnswer(t *testing.T) {
	s := serve(t, lode.Config{}, httpapi.Options{}, scripted.Use("submit_answer", `{"dots":1}`))
	session, path := s.session(lode.Spec{})
	var file bytes.Buffer
	ok(t, png.Encode(&file, image.NewGray(image.Rect(0, 0, 1, 1))))
	small := base64.StdEncoding.EncodeToString(file.Bytes())
	file.Write(make([]byte, 3<<20)) // in base64, more than any other body may have
	large, err := provider.NewImage(file.Bytes())
	ok(t, err)

	message := fmt.Sprintf(`{"text": "Count.", "answerSchema": {"type": "object", "required": ["dots"]},
		"images": [{"data": "data:image/jpeg;base64,%s"}, {"data": %q, "mediaType": "text/html"}]}`, small, base64.StdEncoding.EncodeToString(large.Data))
	s.want("POST "+path+"/messages", strings.Replace(message, "images", "others", 1), 413, "limit")
	s.want("POST "+path+"/messages", message, 202, "")
	_, err = session.Wait(t.Context())
	ok(t, err)
	s.want("GET "+path, "", 200, `"answer":{"dots":1}`)
	if log := s.want("GET "+path+"/messages", "", 200, large.ID); strings.Contains(log, `"data"`) {
		t.Error("the log has an image's data")
	}

	got, data := s.raw("GET "+path+"/images/"+large.ID, "")
	if data != string(large.Data) {
		t.Errorf("got %d bytes, want the image's %d", len(data), large.Size)
	}
	for name, want := range map[string]string{
		"Content-Type": "image/png", "X-Content-Type-Options": "nosniff",
		"Content-Security-Policy": "default-src 'none'; sandbox", "Cache-Control": "private, max-age=31536000, immutable",
	} {
		if diff := cmp.Diff(want, got.header.Get(name)); diff != "" {
			t.Error(name, diff)
		}
	}
	_, other := s.session(lode.Spec{})
	s.want("GET "+other+"/images/"+large.ID, "", 404, `"no_image"`)
}
