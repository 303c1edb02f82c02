package rocq

import (
	"regexp"
	"strings"
)

// A sentence is one command, tactic, bullet or brace.
type sentence struct {
	text       string
	start, end int // in the source
	line       int // from 0
}

// focus matches the sentences that end without a period.
var focus = regexp.MustCompile(`^(-+|\++|\*+|\}|((\d+|\[\s*[\pL\d_']+\s*\])\s*:\s*)?\{)`)

const blanks = " \t\r\n"

// split returns the sentences of source, and an unfinished one at its end.
func split(source string) (sentences []sentence, rest string) {
	line, counted := 0, 0
	for at := 0; at < len(source); {
		if strings.IndexByte(blanks, source[at]) >= 0 {
			at++
			continue
		}
		if strings.HasPrefix(source[at:], "(*") {
			if n := opaque(source[at:]); n > 0 {
				at += n
				continue
			}
		}
		n := len(focus.FindString(source[at:]))
		if n == 0 {
			if n = toPeriod(source[at:]); n == 0 {
				return sentences, source[at:]
			}
		}
		line, counted = line+strings.Count(source[counted:at], "\n"), at
		sentences = append(sentences, sentence{text: source[at : at+n], start: at, end: at + n, line: line})
		at += n
	}
	return sentences, ""
}

// toPeriod returns the length of the sentence that text starts with, or 0 if it has no end.
func toPeriod(text string) int {
	for at := 0; at < len(text); {
		switch rest := text[at:]; {
		case rest[0] == '"' || strings.HasPrefix(rest, "(*"):
			n := opaque(rest)
			if n == 0 {
				return 0
			}
			at += n
		case rest[0] == '.':
			dots := len(rest) - len(strings.TrimLeft(rest, "."))
			at += dots
			// Two dots belong to a recursive notation; three end a tactic.
			if dots != 2 && (at == len(text) || strings.IndexByte(blanks, text[at]) >= 0) {
				return at
			}
		default:
			at++
		}
	}
	return 0
}

// opaque returns the length of the string or comment that text starts with, or
// 0 if it is not closed. Comments nest, and a string in one hides its end.
func opaque(text string) int {
	depth, quoted := 0, false
	for at := 0; at < len(text); {
		switch rest := text[at:]; {
		case rest[0] == '"':
			quoted, at = !quoted, at+1
		case !quoted && strings.HasPrefix(rest, "(*"):
			depth, at = depth+1, at+2
		case !quoted && strings.HasPrefix(rest, "*)"):
			depth, at = depth-1, at+2
		default:
			at++
		}
		if depth == 0 && !quoted {
			return at
		}
	}
	return 0
}

// upTo returns the sentences before an offset, and the one around it if after is set.
func upTo(sentences []sentence, at int, after bool) []sentence {
	for i, s := range sentences {
		if s.end > at && (!after || s.start > at) {
			return sentences[:i]
		}
	}
	return sentences
}

var projectWord = regexp.MustCompile(`"[^"]*"|#.*|[^\s#]+`)

// parseProject returns the toplevel's options in a _CoqProject file.
func parseProject(text string) (flags []string) {
	var words []string
	for _, word := range projectWord.FindAllString(text, -1) {
		if word[0] != '#' {
			words = append(words, strings.Trim(word, `"`))
		}
	}
	for i := 0; i < len(words); i++ {
		switch word, left := words[i], len(words)-i-1; {
		case (word == "-Q" || word == "-R") && left >= 2:
			flags, i = append(flags, words[i:i+3]...), i+2
		case word == "-I" && left >= 1:
			flags, i = append(flags, words[i:i+2]...), i+1
		case word == "-arg" && left >= 1:
			flags, i = append(flags, strings.Fields(strings.ReplaceAll(words[i+1], "'", ""))...), i+1
		}
	}
	return flags
}
