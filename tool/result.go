package tool

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/lode-agent/lode/provider"
)

// MaxContent is the most bytes in a result's content. Longer content is cut
// between two characters, and ends with a note that says so.
const MaxContent = 128 << 10

// MaxImages is the most images in a result or a message.
const MaxImages = 8

// A Result is what a call gave.
type Result struct {
	// Content is the text that the model reads.
	Content string
	// IsError tells the model that the call failed.
	IsError bool
	// Images are for the model to see, after Content. Only their Data need be set.
	// One that [provider.NewImage] refuses becomes a line that says why.
	Images []provider.Image
	// Diff shows people what the call changed, as a unified diff. The model does
	// not read it. It is cut to [MaxContent].
	Diff string
	// Structured is the same outcome as JSON, for programs. It is optional,
	// and is dropped if it is longer than [MaxContent].
	Structured json.RawMessage
}

// Errorf returns an error result, formatted as by [fmt.Sprintf].
func Errorf(format string, args ...any) Result {
	return Result{Content: fmt.Sprintf(format, args...), IsError: true}
}

func resultOf(out any) (Result, error) {
	switch out := out.(type) {
	case Result:
		return out, nil
	case string:
		return Result{Content: out}, nil
	}
	var buf bytes.Buffer
	encoder := json.NewEncoder(&buf)
	encoder.SetEscapeHTML(false) // a model should read a < b, not a \u003c b
	if err := encoder.Encode(out); err != nil {
		return Result{}, fmt.Errorf("the tool ran, but its result cannot be encoded: %w", err)
	}
	data := bytes.TrimSpace(buf.Bytes())
	return Result{Content: string(data), Structured: data}, nil
}

// Bounded returns r in a form that every model API accepts: valid UTF-8, not
// blank, and within [MaxContent].
func (r Result) Bounded() Result {
	var images []provider.Image
	for i := range r.Images {
		if i == MaxImages {
			r.Content += fmt.Sprintf("\n[%d more images are left out.]", len(r.Images)-i)
			break
		}
		if image, err := provider.NewImage(r.Images[i].Data); err != nil {
			r.Content += fmt.Sprintf("\n[An image is left out: %v.]", err)
		} else {
			images = append(images, image)
		}
	}
	r.Images, r.Diff = images, truncate(strings.ToValidUTF8(r.Diff, "\uFFFD"))
	r.Content = truncate(strings.ToValidUTF8(r.Content, "\uFFFD"))
	if strings.TrimSpace(r.Content) == "" {
		r.Content = "(no output)"
	}
	if len(r.Structured) > MaxContent {
		r.Structured = nil
	}
	return r
}

func truncate(text string) string {
	if len(text) <= MaxContent {
		return text
	}
	note := fmt.Sprintf("\n\n(output truncated: it had %d bytes)", len(text))
	end := MaxContent - len(note)
	for !utf8.RuneStart(text[end]) {
		end--
	}
	return text[:end] + note
}
