package live

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

var (
	namingWords = []string{"theorem", "lemma", "def", "abbrev", "opaque", "axiom", "instance", "inductive", "structure", "class"}
	priority    = regexp.MustCompile(`^\(\s*priority\s*:=[^)]*\)`)
	lentName    = regexp.MustCompile(`(example|instance)_audited_\d+`)
	privateMark = regexp.MustCompile(`^_private\..*?\.0\.`)
)

// asWritten takes out of a name what nameDeclarations put in.
func asWritten(name string) string { return lentName.ReplaceAllString(name, "$1") }

// withoutPrivateMark returns the name by which a private declaration can be asked for again.
func withoutPrivateMark(name string) string { return privateMark.ReplaceAllString(name, "") }

// nameDeclarations returns the command from start to end, in which each example
// and instance has been given a name, and the names that it declares.
func nameDeclarations(t text, start, end int) (command string, names []string) {
	var out strings.Builder
	copied, depth, previous := start, 0, ""
	for i := t.nextCode(start); i < end; {
		token := string(t[i : i+tokenLength(string(t[i:]))])
		after := i + len(token)
		next := t.nextCode(after)
		lent := fmt.Sprintf("%s_audited_%d", token, i)
		if token == "instance" {
			after = max(after, next+len(priority.FindString(string(t[next:]))))
			next = t.nextCode(after)
		}
		name := t.nameAt(next)

		switch {
		case slices.Contains([]string{"(", "[", "{"}, token):
			depth++
		case slices.Contains([]string{")", "]", "}"}, token):
			depth--
		case depth > 0 || previous == "deriving" && token == "instance" || previous == "." || previous == "`":
		case token == "example":
			out.WriteString(string(t[copied:i]) + "def " + lent)
			copied, names = after, append(names, lent)
		case token == "instance" && name == "":
			out.WriteString(string(t[copied:after]) + " " + lent + " ")
			copied, names = after, append(names, lent)
		case slices.Contains(namingWords, token) && name != "" && !slices.Contains(namingWords, name):
			if isProtected(t[start:i]) && !strings.HasPrefix(name, "_root_.") {
				name = t.namespaceAt(start) + name
			}
			names = append(names, name)
		}
		previous, i = token, next
	}
	return out.String() + string(t[copied:end]), names
}

var protectedModifier = regexp.MustCompile(`\bprotected\s+(?:(?:meta|noncomputable|unsafe|partial|nonrec|scoped|local|class)\s+)*$`)

func isProtected(before text) bool { return protectedModifier.MatchString(string(before)) }

// namespaceAt returns the namespace that is open at offset, with a final dot, or "".
func (t text) namespaceAt(offset int) string {
	var open scopes
	for i, word := range words(string(t[:offset])) {
		open.follow(word, string(t[i+len(word):offset]))
	}
	return open.qualify("")
}
