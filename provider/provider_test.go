package provider_test

import (
	"context"
	"errors"
	"io"
	"iter"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/lode-agent/lode/provider"
)

// playback is a Model that yields its deltas, and then its error if it has one.
type playback struct {
	deltas []provider.Delta
	err    error
}

func (playback) Info() provider.Info { return provider.Info{} }

func (p playback) Stream(context.Context, *provider.Request) iter.Seq2[provider.Delta, error] {
	return func(yield func(provider.Delta, error) bool) {
		for _, delta := range p.deltas {
			if !yield(delta, nil) {
				return
			}
		}
		if p.err != nil {
			yield(provider.Delta{}, p.err)
		}
	}
}

func TestCompleteShowsThePiecesBeforeTheReply(t *testing.T) {
	want := &provider.Reply{Text: "b"}
	model := playback{deltas: []provider.Delta{{Text: "a"}, {Retry: &provider.Retry{Attempt: 1}}, {Text: "b"}, {Reply: want}}}
	var seen []provider.Delta
	for _, observe := range []func(provider.Delta){nil, func(d provider.Delta) { seen = append(seen, d) }} {
		if got, err := provider.Complete(t.Context(), model, &provider.Request{}, observe); got != want || err != nil {
			t.Errorf("got %+v, %v", got, err)
		}
	}
	if diff := cmp.Diff(model.deltas[:3], seen); diff != "" {
		t.Errorf("pieces (-want +got):\n%s", diff)
	}
}

func TestCompleteNeverPassesOffPartOfAReply(t *testing.T) {
	for _, cause := range []error{nil, io.ErrUnexpectedEOF} {
		model := playback{[]provider.Delta{{Text: "half"}}, cause}
		reply, err := provider.Complete(t.Context(), model, &provider.Request{}, nil)
		if reply != nil || err == nil || cause != nil && !errors.Is(err, cause) {
			t.Errorf("a stream that ends with %v: got %+v, %v", cause, reply, err)
		}
	}
}

func TestMessageIsEncodedOncePerKey(t *testing.T) {
	var message provider.Message
	for i, step := range []struct {
		key, encodes string
		err          error
		want         string
	}{
		{"a", "broken", io.ErrShortWrite, ""},
		{"a", "first", nil, "first"},
		{"a", "second", nil, "first"},
		{"b", "third", nil, "third"},
	} {
		got, err := message.Encoded(step.key, func(*provider.Message) ([]byte, error) { return []byte(step.encodes), step.err })
		if string(got) != step.want || !errors.Is(err, step.err) {
			t.Errorf("step %d: got %q, %v; want %q, %v", i, got, err, step.want, step.err)
		}
	}
}

func TestCutOff(t *testing.T) {
	for stop, want := range map[string]bool{"length": true, "max_tokens": true, "tool_calls": false, "": false} {
		if got := (&provider.Reply{Stop: stop}).CutOff(); got != want {
			t.Errorf("%q: got %t, want %t", stop, got, want)
		}
	}
}

func TestUsageAddsEachCounter(t *testing.T) {
	got := provider.Usage{Input: 1, Output: 2, CacheRead: 3, CacheWrite: 4}.Add(provider.Usage{Input: 10, Output: 20, CacheRead: 30, CacheWrite: 40})
	if want := (provider.Usage{Input: 11, Output: 22, CacheRead: 33, CacheWrite: 44}); got != want || got.Total() != 110 {
		t.Errorf("got %+v with total %d, want %+v with total 110", got, got.Total(), want)
	}
}

func TestErrorShowsItsStatusAndKeepsItsCause(t *testing.T) {
	err := &provider.Error{Kind: provider.Unavailable, Status: 503, Message: "overloaded", Err: io.EOF}
	if want := "unavailable (HTTP 503): overloaded"; err.Error() != want || !errors.Is(err, io.EOF) {
		t.Errorf("got %q wrapping %v, want %q wrapping EOF", err, err.Unwrap(), want)
	}
}
