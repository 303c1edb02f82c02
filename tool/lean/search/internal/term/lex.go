package term

import (
	"iter"
	"strings"
	"unicode"
	"unicode/utf8"
)

func startsName(r rune) bool {
	return r == '_' || r == '«' || unicode.IsLetter(r) && !unicode.Is(unicode.Lm, r) && !strings.ContainsRune("λΠΣ", r)
}

func continuesName(r rune) bool {
	return startsName(r) || '0' <= r && r <= '9' || '₀' <= r && r <= 'ₜ' || 'ᵢ' <= r && r <= 'ᵪ' || strings.ContainsRune("'!?ⱼ", r)
}

// NameAt returns the name, with any dots in it, that text starts with, or "".
func NameAt(text string) string {
	end := 0
	for start := 0; ; start = end + 1 {
		n := componentLength(text[start:])
		if n == 0 {
			return text[:end]
		}
		if end = start + n; !strings.HasPrefix(text[end:], ".") {
			return text[:end]
		}
	}
}

func componentLength(text string) int {
	if strings.HasPrefix(text, "«") {
		if end := strings.Index(text[:min(len(text), 1000)], "»"); end >= 0 {
			return end + len("»")
		}
		return 0
	}
	for i, r := range text {
		switch {
		case i > 0 && strings.HasPrefix(text[i:], Hidden):
			return len(text) - len(strings.TrimLeft(text[i+len(Hidden):], "⁰¹²³⁴⁵⁶⁷⁸⁹"))
		case r == '«' || i == 0 && !startsName(r) || !continuesName(r):
			return i
		}
	}
	return len(text)
}

// Names yields the names in a text, with their offsets.
func Names(text string) iter.Seq2[int, string] {
	return func(yield func(int, string) bool) {
		for i := 0; i < len(text); {
			name := NameAt(text[i:])
			if name != "" && !yield(i, name) {
				return
			}
			_, size := utf8.DecodeRuneInString(text[i:])
			i += max(size, len(name))
		}
	}
}

// splitsName reports whether a token of n bytes would end in the middle of a name.
func splitsName(text string, n int) bool {
	before, _ := utf8.DecodeLastRuneInString(text[:n])
	after, _ := utf8.DecodeRuneInString(text[n:])
	return startsName(before) && continuesName(after)
}

// LooksLikeVariable reports whether a name is such as a, xs, l₁ or α'.
func LooksLikeVariable(name string) bool {
	stem := []rune(strings.TrimRightFunc(name, func(r rune) bool { return !startsName(r) }))
	return len(stem) == 1 || len(stem) == 2 && stem[1] == 's' && unicode.IsLower(stem[0])
}

// Depth returns 1 for a bracket that opens, -1 for one that closes, and else 0.
func Depth(r rune) int {
	switch r {
	case '(', '[', '{', '⟨', '⦃':
		return 1
	case ')', ']', '}', '⟩', '⦄':
		return -1
	}
	return 0
}

// Enclosed returns the text up to the first closing bracket that nothing in it opens.
func Enclosed(text string) string {
	depth := 0
	for i, r := range text {
		if depth += Depth(r); depth < 0 {
			return text[:i]
		}
	}
	return text
}

// literalAt returns the number or string that text starts with, or "".
func literalAt(text string) string {
	if !strings.HasPrefix(text, `"`) {
		return text[:len(text)-len(strings.TrimLeft(text, "0123456789"))]
	}
	for i := 1; i < len(text); i++ {
		switch text[i] {
		case '\\':
			i++
		case '"':
			return text[:i+1]
		}
	}
	return ""
}

func isKeyword(name string) bool {
	switch name {
	case "then", "else", "in", "with", "by", "at", "from", "do", "match", "let", "have", "show":
		return true
	}
	return false
}
