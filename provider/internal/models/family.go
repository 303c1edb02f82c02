package models

import (
	"regexp"
	"strconv"
)

// A Family is a line of models, and a generation of it.
type Family struct {
	Maker   string // a provider's name, or empty if the model's name does not tell
	Version int    // ten times the number in the name, as 55 for Claude Opus 5.5; or zero
}

var families = []struct {
	maker string
	name  *regexp.Regexp // with groups for the version's two numbers
}{
	{"anthropic", regexp.MustCompile(`^claude(?:-(?:[a-z]+-)?(\d\d?)(?:-(\d))?\b)?`)},
	{"openai", regexp.MustCompile(`^(?:gpt-(\d\d?)(?:-(\d)\b)?|o\d\b)`)},
	{"gemini", regexp.MustCompile(`^gemini(?:-(\d\d?)(?:-(\d))?\b)?`)},
}

// FamilyOf reads a model's family from its name, which may be newer than the table.
func FamilyOf(name string) Family {
	name = Plain(name)
	for _, f := range families {
		if match := f.name.FindStringSubmatch(name); match != nil {
			major, _ := strconv.Atoi(match[1])
			minor, _ := strconv.Atoi(match[2])
			return Family{f.maker, 10*major + minor}
		}
	}
	return Family{}
}

// Claude reports whether f is Claude, of this version or a later one.
func (f Family) Claude(version int) bool { return f.Maker == "anthropic" && f.Version >= version }

// Gemini reports whether f is Gemini, of this version or a later one.
func (f Family) Gemini(version int) bool { return f.Maker == "gemini" && f.Version >= version }

// ReasonsUnasked reports whether f's models reason unless they are told
// otherwise. All of these can write more than 32,000 tokens in one reply.
func (f Family) ReasonsUnasked() bool {
	return f.Claude(50) || f.Gemini(25) || f.Maker == "openai" && f.Version >= 50
}
