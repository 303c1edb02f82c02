package extract

import (
	"regexp"
	"slices"
	"strings"

	"github.com/lode-agent/lode/tool/lean/search/internal/term"
)

// A command is one of a file's, as far as the starts of lines tell.
type command struct {
	keyword   string
	modifiers []string // attributes included
	doc       string
	// These are offsets: of its docstring or first modifier, its keyword, and its end.
	start, at, end int
	indent         int
}

// A source is a file's text in three forms, which have the same offsets.
type source struct {
	text     string
	code     string // with spaces for comments
	skeleton string // and for what is in strings
	docs     []span
	newlines []int
}

type span struct{ start, end int }

var character = regexp.MustCompile(`^'(\\.[^']{0,5}|[^\\'])'`)

func newSource(text string) *source {
	s := &source{text: text}
	code, skeleton := []byte(text), []byte(text)
	for i := 0; i < len(text); i++ {
		rest, n := text[i:], 0
		switch {
		case strings.HasPrefix(rest, "--"):
			n = through(rest, 2, "\n")
		case strings.HasPrefix(rest, "/-"):
			if n = commentLength(rest); strings.HasPrefix(rest, "/--") {
				s.docs = append(s.docs, span{i, i + n})
			}
		default:
			if n = literalLength(rest, i > 0 && isWordByte(text[i-1])); n > 2 {
				blank(skeleton[i+1 : i+n-1])
			}
			i += max(n-1, 0)
			continue
		}
		blank(code[i : i+n])
		blank(skeleton[i : i+n])
		i += n - 1
	}
	for i := range len(text) {
		if text[i] == '\n' {
			s.newlines = append(s.newlines, i)
		}
	}
	s.code, s.skeleton = string(code), string(skeleton)
	return s
}

func isWordByte(c byte) bool {
	return c > '/' && !strings.ContainsRune(":;<=>[{|", rune(c)) || c == '\''
}

func blank(text []byte) {
	for i, c := range text {
		if c != '\n' {
			text[i] = ' '
		}
	}
}

// literalLength measures the string or character that text starts with.
func literalLength(text string, inWord bool) int {
	switch {
	case text[0] == '"':
		for i := 1; i < len(text); i++ {
			switch text[i] {
			case '"':
				return i + 1
			case '\\':
				i++
			}
		}
		return len(text)
	case inWord:
	case text[0] == '\'':
		return len(character.FindString(text[:min(len(text), 16)]))
	case text[0] == 'r':
		if rest := strings.TrimLeft(text[1:], "#"); strings.HasPrefix(rest, `"`) {
			quote := len(text) - len(rest)
			return through(text, quote+1, `"`+text[1:quote])
		}
	}
	return 0
}

func commentLength(text string) int {
	for i, depth := 0, 0; i+1 < len(text); i++ {
		if pair := text[i : i+2]; pair == "/-" {
			depth, i = depth+1, i+1
		} else if pair == "-/" {
			if depth, i = depth-1, i+1; depth == 0 {
				return i + 1
			}
		}
	}
	return len(text)
}

// through returns the offset after the first end at or past from, or the length of text.
func through(text string, from int, end string) int {
	if i := strings.Index(text[from:], end); i >= 0 {
		return from + i + len(end)
	}
	return len(text)
}

// line returns the line of an offset, from 1.
func (s *source) line(offset int) int {
	n, _ := slices.BinarySearch(s.newlines, offset)
	return n + 1
}

func (s *source) skipSpace(offset int) int {
	return len(s.skeleton) - len(strings.TrimLeft(s.skeleton[offset:], " \t\r\n"))
}

func (s *source) commands() (commands []command) {
	for offset := 0; offset < len(s.skeleton); {
		start := s.skipSpace(offset)
		c := s.commandAt(start)
		line := s.text[strings.LastIndexByte(s.text[:start], '\n')+1:]
		c.indent = len(line) - len(strings.TrimLeft(line, " "))
		offset = through(s.skeleton, c.at, "\n")
		isTactic := (c.keyword == "open" || c.keyword == "set_option") && len(commands) > 0 && c.indent > commands[len(commands)-1].indent && declares(commands[len(commands)-1].keyword)
		if !startsCommand(c.keyword) || isTactic {
			continue
		}
		// The command that this is for may follow on the same line.
		isPrefix := c.keyword == "open" || c.keyword == "set_option" || c.keyword == "omit"
		if in := strings.Index(s.skeleton[c.at:offset], " in "); isPrefix && in >= 0 && offset-c.at < maxHeaderBytes {
			offset = c.at + in + len(" in")
		}
		s.attachDoc(&c)
		if n := len(commands); n > 0 {
			commands[n-1].end = min(start, offset)
		}
		c.end = len(s.skeleton)
		commands = append(commands, c)
	}
	for i, c := range commands {
		commands[i].end = max(len(strings.TrimRight(s.skeleton[:c.end], " \t\r\n")), c.at+len(c.keyword))
	}
	return commands
}

func (s *source) commandAt(start int) command {
	c := command{start: start, at: start}
	for {
		rest := s.skeleton[c.at:]
		c.keyword = term.NameAt(rest)
		modifier := c.keyword
		switch {
		case strings.HasPrefix(rest, "@["):
			modifier = "@[" + term.Enclosed(rest[2:]) + "]"
		case strings.HasPrefix(rest, "scoped["):
			modifier = rest[:through(rest, 0, "]")]
		case strings.HasPrefix(rest, "#") && len(term.NameAt(rest[1:])) > 1: // and not #v[

			c.keyword = "#"
			return c
		case !isModifier(c.keyword):
			return c
		}
		c.modifiers, c.at = append(c.modifiers, modifier), s.skipSpace(min(c.at+len(modifier), len(s.skeleton)))
	}
}

func (s *source) attachDoc(c *command) {
	i, _ := slices.BinarySearchFunc(s.docs, c.start, func(doc span, offset int) int { return doc.start - offset })
	if i > 0 && len(strings.TrimRight(s.skeleton[:c.start], " \t\r\n")) <= s.docs[i-1].start {
		doc := s.docs[i-1]
		c.start, c.doc = doc.start, strings.TrimSuffix(s.text[doc.start+len("/--"):doc.end], "-/")
	}
}

func isModifier(word string) bool {
	switch word {
	case "private", "protected", "public", "meta", "noncomputable", "unsafe", "partial", "nonrec", "scoped", "local":
		return true
	}
	return false
}

func declares(keyword string) bool { return kindOf(keyword) != "" }

// kindOf returns the kind of declaration that a keyword starts, or "".
func kindOf(keyword string) string {
	switch keyword {
	case "theorem", "lemma":
		return "theorem"
	case "def", "abbrev", "instance", "irreducible_def", "alias", "example":
		return "def"
	case "inductive", "structure", "class":
		return "inductive"
	case "axiom", "opaque":
		return keyword
	}
	return ""
}

func isNotation(keyword string) bool {
	return slices.Contains([]string{"notation", "infix", "infixl", "infixr", "prefix", "postfix"}, keyword)
}

func startsCommand(keyword string) bool {
	switch keyword {
	case "#", "module", "prelude", "import", "namespace", "section", "mutual", "end", "open", "export", "variable", "universe",
		"set_option", "attribute", "include", "omit", "syntax", "macro", "macro_rules", "elab", "elab_rules", "notation3",
		"declare_syntax_cat", "initialize", "builtin_initialize", "grind_pattern", "add_decl_doc", "run_cmd":
		return true
	}
	return declares(keyword) || isNotation(keyword)
}
