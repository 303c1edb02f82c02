package terminal

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/lode-agent/lode/lode"
)

// wordAndRest splits a reply such as "No, use make", or "yes!".
var wordAndRest = regexp.MustCompile(`(?s)^(\pL+)(?:[.!]*[\s,:;]+(.*)|[.!]*)$`)

// choice returns the answer that the text stands for, or else the text, for the session to judge.
func choice(q *lode.Question, text string) string {
	if slices.Contains(q.Options, text) {
		return text
	}
	for i, option := range q.Options {
		if strings.EqualFold(text, option) || q.Call == nil && text == strconv.Itoa(i+1) {
			return option
		}
	}
	parts := wordAndRest.FindStringSubmatch(text)
	if parts == nil || q.Call == nil && q.Host == "" {
		return text
	}
	switch word, rest := strings.ToLower(parts[1]), parts[2]; {
	case word == "n", word == "no":
		return strings.TrimSuffix("no: "+rest, ": ")
	case word == "always" && q.Call != nil:
		return strings.TrimSuffix("always: "+rest, ": ")
	case rest != "": // "yes, but" and "a moment" allow nothing
	case q.Host != "" && (word == "y" || word == "yes" || word == "o"):
		return "once"
	case q.Host != "" && word == "s":
		return "session"
	case word == "y", word == "yes":
		return "yes"
	case word == "a":
		return "always"
	}
	return text
}
