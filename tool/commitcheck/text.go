package commitcheck

import (
	"bytes"
	"iter"
	"math"
	"strings"

	"golang.org/x/text/encoding/unicode"
)

// decode returns a file's content as UTF-8 with LF endings. UTF-16 is known by
// its byte order mark, or by starting with two ASCII characters.
func decode(data []byte) string {
	bigEndian := bytes.HasPrefix(data, []byte{0xfe, 0xff}) || startsWide(data, 1)
	if bigEndian || bytes.HasPrefix(data, []byte{0xff, 0xfe}) || startsWide(data, 0) {
		order := unicode.LittleEndian
		if bigEndian {
			order = unicode.BigEndian
		}
		if narrow, err := unicode.UTF16(order, unicode.UseBOM).NewDecoder().Bytes(data); err == nil {
			// A shell's >> adds UTF-8 to a UTF-16 file, so the bytes are searched as they are too.
			data = append(append(narrow, '\n'), bytes.ReplaceAll(data, []byte{0}, []byte{' '})...)
		}
	}
	return strings.ReplaceAll(strings.TrimPrefix(string(data), "\ufeff"), "\r\n", "\n")
}

func startsWide(data []byte, low int) bool {
	return len(data) >= 4 && data[low] != 0 && data[low+2] != 0 && data[1-low] == 0 && data[3-low] == 0
}

// lowerASCII keeps every offset, which [strings.ToLower] does not.
func lowerASCII(text string) string {
	lower := []byte(text)
	for i, b := range lower {
		if 'A' <= b && b <= 'Z' {
			lower[i] = b + 'a' - 'A'
		}
	}
	return string(lower)
}

// withoutSpace lets a secret of several lines be recognised after it was indented.
func withoutSpace(text string) string {
	kept := make([]byte, 0, len(text))
	for i := range len(text) {
		if text[i] > ' ' {
			kept = append(kept, text[i])
		}
	}
	return string(kept)
}

// entropy is Shannon's, in bits for each byte.
func entropy(text string) float64 {
	var counts [256]float64
	for i := range len(text) {
		counts[text[i]]++
	}
	var bits float64
	for _, n := range counts {
		if p := n / float64(len(text)); n > 0 {
			bits -= p * math.Log2(p)
		}
	}
	return bits
}

// A wordSet finds many words in one pass over a text. Words have two bytes or more.
type wordSet struct {
	starts  [1 << 16]bool // quicker to ask than the map
	byStart map[uint16][]string
}

func newWordSet(words iter.Seq[string]) *wordSet {
	s := &wordSet{byStart: map[uint16][]string{}}
	for word := range words {
		if len(word) >= 2 {
			start := uint16(word[0])<<8 | uint16(word[1])
			s.starts[start], s.byStart[start] = true, append(s.byStart[start], word)
		}
	}
	return s
}

// in yields the offset and the word of each occurrence, in order.
func (s *wordSet) in(text string) iter.Seq2[int, string] {
	return func(yield func(int, string) bool) {
		for i := range len(text) - 1 {
			start := uint16(text[i])<<8 | uint16(text[i+1])
			if !s.starts[start] {
				continue
			}
			for _, word := range s.byStart[start] {
				if strings.HasPrefix(text[i:], word) && !yield(i, word) {
					return
				}
			}
		}
	}
}
