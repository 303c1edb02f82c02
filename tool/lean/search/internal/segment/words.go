package segment

import (
	"iter"
	"strings"
	"unicode"
)

// Lower puts ASCII letters in lower case, and so keeps every offset.
func Lower(text string) string {
	lower := []byte(text)
	for i, c := range lower {
		if 'A' <= c && c <= 'Z' {
			lower[i] = c + 'a' - 'A'
		}
	}
	return string(lower)
}

// Stems yields the stems of the words of a text, but for the commonest.
func Stems(text string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for word := range strings.FieldsFuncSeq(text, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }) {
			if word = Lower(word); len(word) > 1 && len(word) < 40 && !IsCommon(word) && !yield(Stem(word)) {
				return
			}
		}
	}
}

// Stem cuts the English ending off a word in lower case, so that sorts, sorted and sorting are one.
func Stem(word string) string {
	for _, ending := range []string{"ing", "ies", "ied", "ed", "es", "s", "e", "y"} {
		if stem, ok := strings.CutSuffix(word, ending); ok && len(stem) >= 3 && (ending != "s" || !strings.HasSuffix(stem, "s")) {
			if n := len(stem); n > 3 && stem[n-1] == stem[n-2] && (ending == "ing" || ending == "ed") && stem[n-1] != 'l' && stem[n-1] != 's' {
				return stem[:n-1]
			}
			return stem
		}
	}
	return word
}

// IsCommon reports whether a word in lower case is in too many sentences to tell them apart.
func IsCommon(word string) bool {
	switch word {
	case "a", "an", "the", "of", "is", "are", "be", "to", "in", "on", "for", "with", "that", "which", "it", "its", "this", "as", "by", "from":
		return true
	}
	return false
}

// Summary returns the start of a docstring's first paragraph, on one line.
func Summary(doc string) string {
	const maxBytes = 300
	paragraph, _, _ := strings.Cut(strings.TrimSpace(strings.ReplaceAll(doc, "\r", "")), "\n\n")
	return Clip(strings.Join(strings.Fields(paragraph), " "), maxBytes)
}

// Clip cuts a text that has more bytes than that, and marks the cut.
func Clip(text string, maxBytes int) string {
	if len(text) <= maxBytes {
		return text
	}
	return strings.ToValidUTF8(text[:maxBytes], "") + "…"
}
