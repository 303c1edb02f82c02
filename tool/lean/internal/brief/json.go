package brief

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
)

// ErrTooLong is the error for a value that is too long even with one entry in each list.
var ErrTooLong = errors.New("the result is too long, even when shortened: ask about less")

// verbatim names the members that go into a file or back to Lean, where a part would be wrong.
var verbatim = []string{"edits", "data", "script", "partial"}

// A cut is how much of each text and each list is kept.
type cut struct{ runes, entries int }

// cuts are tried in order. Lists keep 32 entries for long, so that every candidate of a probe has its result.
var cuts = []cut{{4000, math.MaxInt}, {1500, 200}, {1500, 100}, {1000, 50}, {1000, 32}, {400, 32}, {150, 32}, {400, 8}, {400, 1}}

// JSON encodes a struct in at most limit bytes. If it must, it shortens texts,
// drops the ends of lists, and says so in a member "shortened".
func JSON[T any](value T, limit int) ([]byte, error) {
	content, err := encode(value)
	if err != nil || len(content) <= limit {
		return content, err
	}
	for _, c := range cuts {
		s := shortener{cut: c, omitted: map[string]int{}}
		short := s.value("", content)
		note, _ := encode(s.note()) // a string always encodes
		if short = fmt.Appendf(short[:len(short)-1], `,"shortened":%s}`, note); len(short) <= limit {
			return short, nil
		}
	}
	return nil, ErrTooLong
}

func encode[T any](value T) ([]byte, error) {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false) // Lean is full of < and >
	if err := encoder.Encode(value); err != nil {
		return nil, fmt.Errorf("encode the result: %w", err)
	}
	return bytes.TrimSpace(out.Bytes()), nil
}

// A shortener rewrites JSON that has just been encoded, so it meets no errors.
type shortener struct {
	cut
	omitted map[string]int // entries, by the name of their list
}

func (s *shortener) value(name string, raw json.RawMessage) json.RawMessage {
	switch {
	case slices.Contains(verbatim, name):
	case raw[0] == '"' && len(raw) > s.runes:
		var text string
		_ = json.Unmarshal(raw, &text)
		raw, _ = encode(Text(text, s.runes))
	case raw[0] == '[':
		var list []json.RawMessage
		if _ = json.Unmarshal(raw, &list); len(list) > s.entries {
			s.omitted[name] += len(list) - s.entries
			list = list[:s.entries]
		}
		for i, entry := range list {
			list[i] = s.value(name, entry)
		}
		raw, _ = encode(list)
	case raw[0] == '{':
		return s.object(raw)
	}
	return raw
}

// object keeps the order of the members.
func (s *shortener) object(raw json.RawMessage) json.RawMessage {
	decoder := json.NewDecoder(bytes.NewReader(raw))
	_, _ = decoder.Token()
	var members []string
	for decoder.More() {
		key, _ := decoder.Token()
		name, _ := key.(string)
		var member json.RawMessage
		_ = decoder.Decode(&member)
		members = append(members, strconv.Quote(name)+":"+string(s.value(name, member)))
	}
	return json.RawMessage("{" + strings.Join(members, ",") + "}")
}

func (s *shortener) note() string {
	var parts []string
	for name, n := range s.omitted {
		parts = append(parts, fmt.Sprintf("%d more entries of %s are left out", n, name))
	}
	slices.Sort(parts)
	return strings.Join(append(parts, fmt.Sprintf("texts over %d characters are cut at […]", s.runes)), "; ")
}
