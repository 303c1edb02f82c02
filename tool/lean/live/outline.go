package live

import (
	"slices"
	"strings"
)

// A declaration is one that a text spells out, as far as its layout tells.
// The numbers are byte offsets.
type declaration struct {
	name       string // in full; empty for an example or an instance without one
	start, end int    // with its documentation and modifiers
	keyword    int    // where "theorem" or the like is
	nameAt     int    // the same as keyword if it has no name
	body       int    // where its signature ends
	sorries    []int
}

var (
	modifierWords = []string{"private", "protected", "public", "meta", "noncomputable", "partial", "unsafe", "nonrec", "scoped", "local"}
	// bindingWords take a ":=" of their own.
	bindingWords = []string{"let", "have", "letI", "haveI"}
)

// declarations lists the declarations of t in order.
func (t text) declarations() []declaration {
	scan := outliner{text: t}
	for start, end := range t.commands() {
		scan.command(start, end)
	}
	return scan.found
}

// An outliner collects declarations, one command after another.
type outliner struct {
	text
	scopes scopes
	found  []declaration
}

func (o *outliner) command(start, end int) {
	var open *declaration
	depth, bindings := 0, 0
	prefix := -1 // where the modifiers before this token start
	for i, last, previous := start, start, ""; i < end; i = o.nextCode(last) {
		rest := string(o.text[i:])
		token := rest[:tokenLength(rest)]
		leads := i == start || strings.Contains(string(o.text[last:i]), "\n") || previous == "in" || previous == "mutual"
		switch {
		case depth > 0:
		case strings.HasPrefix(token, "/--") || strings.HasPrefix(rest, "@[") || slices.Contains(modifierWords, token):
			if prefix < 0 {
				prefix = i
			}
		case token == "[" && previous == "@":
		case (leads || prefix >= 0) && (token == "example" || slices.Contains(namingWords, token)):
			if prefix < 0 {
				prefix = i
			}
			o.found = append(o.found, o.declare(prefix, i, token))
			open, prefix, bindings = &o.found[len(o.found)-1], -1, 0
		case previous != "." && o.scopes.follow(token, rest[len(token):]):
			open, prefix = nil, -1
		default:
			prefix = -1
			switch assigns := strings.HasPrefix(rest, ":="); {
			case open == nil || open.body > 0:
			case slices.Contains(bindingWords, token):
				bindings++
			case assigns && bindings > 0:
				bindings--
			case assigns || token == "where" || leads && strings.HasPrefix(rest, "| "):
				open.body = i
			}
		}
		depth = max(depth+nesting(token), 0)
		previous, last = token, i+len(token)
		if open != nil && prefix < 0 {
			if open.end = last; isSorry(token) {
				open.sorries = append(open.sorries, i)
			}
		}
	}
}

// declare reads the name that follows a keyword.
func (o *outliner) declare(start, at int, keyword string) declaration {
	d := declaration{start: start, keyword: at, nameAt: at}
	next := o.nextCode(at + len(keyword))
	next = o.nextCode(next + len(priority.FindString(string(o.text[next:]))))
	name := o.nameAt(next)
	if keyword == "class" && slices.Contains(namingWords, name) {
		next = o.nextCode(next + len(name))
		name = o.nameAt(next)
	}
	if keyword != "example" && name != "" {
		d.name, d.nameAt = o.scopes.qualify(name), next
	}
	return d
}

// nameAt returns the name that starts at i, without the dot of name.{u}.
func (t text) nameAt(i int) string {
	return strings.TrimSuffix(string(t[i:i+wordLength(string(t[i:]))]), ".")
}

// nesting is 1 for a bracket that opens, and -1 for one that closes.
func nesting(token string) int {
	switch token {
	case "(", "[", "{", "⟨", "⦃":
		return 1
	case ")", "]", "}", "⟩", "⦄":
		return -1
	}
	return 0
}

func isSorry(word string) bool { return word == "sorry" || word == "admit" }

// scopes are the open namespaces and sections, one for each component of a
// name, as Lean keeps them. That of a namespace is its name and a dot.
type scopes []string

// follow opens or closes scopes if word says so, and reports whether it did.
func (s *scopes) follow(word, rest string) bool {
	if word != "namespace" && word != "section" && word != "mutual" && word != "end" {
		return false
	}
	components := []string{""}
	if name := text(strings.TrimLeft(rest, " ")).nameAt(0); name != "" && word != "mutual" {
		components = nameComponent.FindAllString(name, -1)
	}
	for _, component := range components {
		switch word {
		case "namespace":
			*s = append(*s, component+".")
		case "end":
			*s = (*s)[:max(len(*s)-1, 0)]
		default:
			*s = append(*s, "")
		}
	}
	return true
}

func (s *scopes) qualify(name string) string {
	if full, ok := strings.CutPrefix(name, "_root_."); ok {
		return full
	}
	return strings.Join(*s, "") + name
}

func (t text) rangeOf(start, end int) Range {
	return Range{Start: t.position(start), End: t.position(end)}
}
