package live

import (
	"iter"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"
)

// A site is the place of a probe, as far as the text alone can tell. Lean then
// says whether it is in a proof, and so which of the two cuts applies.
type site struct {
	// file is the text that the offsets are in. Where the goal is that of a term,
	// it has "(by sorry)" in that term's place.
	file text
	term *extent // that term, in the real text

	given int // the position, moved past white space that leads to something

	tactic int    // where tactics go
	lead   string // the white space that they need there
	column int    // of their block, in code points

	command int // where commands go
}

// An extent runs from one byte up to another.
type extent struct {
	Start int `json:"start"`
	Stop  int `json:"stop"`
}

var (
	// tacticOpener ends a line's text before a tactic.
	tacticOpener = regexp.MustCompile(`(?:^|\b(?:decreasing_)?by|;|<;>|·|=>|\b(?:all_goals|any_goals|try|focus))\s*$`)
	// blockOpener matches up to the first tactic of the last block that a line opens.
	blockOpener = regexp.MustCompile(`^(?:.*\b(?:decreasing_)?by\s|\s*(?:\||case\b|next\b).*?=>)?[\s·]*`)
)

// siteAt places a probe before the tactic or command that starts at a valid
// position. From elsewhere, tactics go after the line, and commands before the
// command that the position is in.
func (t text) siteAt(pos Position) site {
	at, _ := t.offset(pos)
	before, after := t.lineAround(pos)
	if pos.Character == 0 {
		at = t.nextCode(at)
	} else if rest := strings.TrimLeft(after, " "); rest != "" && tacticOpener.MatchString(before) {
		at += len(after) - len(rest)
	}
	before, after = t.lineAround(t.position(at))

	s := site{file: t, given: at, tactic: at, column: utf8.RuneCountInString(before)}
	if !tacticOpener.MatchString(before) && !isSorry(t.nameAt(at)) || after == "" && strings.TrimSpace(before) != "" {
		line := withoutComment(before + after)
		s.tactic = at - len(before) + len(line)
		if tacticOpener.MatchString(line) {
			s.lead, s.column = " ", utf8.RuneCountInString(line)+1
		} else {
			s.column = utf8.RuneCountInString(blockOpener.FindString(line))
			s.lead = "\n" + strings.Repeat(" ", s.column)
		}
	} else if strings.HasSuffix(strings.TrimSpace(before), ";") {
		s.column = utf8.RuneCountInString(blockOpener.FindString(before))
	}
	var end int
	if s.command, end = t.commandAround(at); t.nextCode(at) >= end {
		s.command = end
	}
	return s
}

// termSite places a probe in a block of tactics that replaces a term.
func (t text) termSite(start, stop int) site {
	file := t[:start] + "(by sorry)" + t[stop:]
	s := file.siteAt(file.position(start + len("(by ")))
	s.term = &extent{start, stop}
	return s
}

// commandSite places a probe at the start of a command, even inside a proof.
func (t text) commandSite(offset int) site { return site{file: t, given: len(t), command: offset} }

// forCommands reports whether s is a command site, or on the empty last line,
// where Lean would show the last proof's goals.
func (s site) forCommands() bool { return s.given == len(s.file) && s.column == 0 }

// nextCode skips white space and comments, but not documentation.
func (t text) nextCode(i int) int {
	for i < len(t) {
		switch rest := string(t[i:]); {
		case rest[0] == ' ' || rest[0] == '\n':
			i++
		case strings.HasPrefix(rest, "/--") || strings.HasPrefix(rest, "/-!"):
			return i
		case strings.HasPrefix(rest, "--") || strings.HasPrefix(rest, "/-"):
			i += literalLength(rest)
		default:
			return i
		}
	}
	return i
}

// tokenLength measures the literal, word or character that s starts with.
func tokenLength(s string) int {
	if n := literalLength(s); n > 0 {
		return n
	}
	_, size := utf8.DecodeRuneInString(s)
	return max(size, wordLength(s))
}

// onOneLine puts one space for each run of white space and comments.
func (t text) onOneLine() string {
	var code strings.Builder
	for end, i := 0, t.nextCode(0); i < len(t); i = t.nextCode(end) {
		if i > end {
			code.WriteByte(' ')
		}
		end = i + tokenLength(string(t[i:]))
		code.WriteString(string(t[i:end]))
	}
	return code.String()
}

func withoutComment(line string) string {
	end := 0
	for i := text(line).nextCode(0); i < len(line); i = text(line).nextCode(end) {
		end = i + tokenLength(line[i:])
	}
	return line[:end]
}

var (
	headerWords = []string{"module", "prelude", "import", "public import", "meta import", "public meta import"}
	// declarationWords start a command even where they are indented.
	declarationWords = []string{"theorem", "lemma", "def", "example", "instance", "abbrev", "inductive", "structure", "namespace", "section", "end"}
	// sequelWords continue a command even at the margin.
	sequelWords = []string{"by", "where", "with", "deriving", "termination_by", "decreasing_by", "partial_fixpoint"}
	// commandWords start a command at the margin, even after a body that is not indented.
	commandWords = []string{
		"axiom", "opaque", "class", "mutual", "variable", "universe", "include", "omit", "open", "export", "set_option", "attribute", "deriving instance",
		"local", "scoped", "macro", "macro_rules", "syntax", "elab", "notation", "infix", "infixl", "infixr", "prefix", "postfix", "initialize",
	}
	// unfinished matches a line at whose end no command can end.
	unfinished = regexp.MustCompile(`(?::=|=>|<\||<;>|[:,↦→↔∧∨=]|\b(?:by|do|from|then|else))$`)
	modifier   = regexp.MustCompile(`^(?:@\[[^\n]*?\]|(?:private|protected|noncomputable|partial|unsafe|public)\b)`)
	// preamble matches the last line of what only modifies the command after it.
	preamble = regexp.MustCompile(`(?:^\s*@\[.*\]|\bin|^\s*(?:private|protected|noncomputable|partial|unsafe|public))$`)
)

func startsWith(s string, words ...string) bool {
	return slices.ContainsFunc(words, func(word string) bool {
		return strings.HasPrefix(s, word) && wordLength("x"+s[len(word):min(len(s), len(word)+utf8.UTFMax)]) == 1
	})
}

// commandAround returns the start of the command that holds offset, and that of
// the next. In the header both are the start of the first.
func (t text) commandAround(offset int) (start, end int) {
	start = len(t)
	for start, end = range t.commands() {
		if start > offset {
			return start, start
		}
		if end > offset {
			return start, end
		}
	}
	return start, len(t)
}

// commands yields where each command starts, and where the next does. It goes by layout.
func (t text) commands() iter.Seq2[int, int] {
	return func(yield func(start, end int) bool) {
		start := -1
		modifying, mutual, flush := false, false, false // flush: this command has gone on at the margin
		for i, last := t.nextCode(0), 0; i < len(t); i = t.nextCode(last) {
			rest := string(t[i:])
			if i == 0 || last == 0 || strings.Contains(string(t[last:i]), "\n") {
				previous := string(t[strings.LastIndexByte(string(t[:last]), '\n')+1 : last])
				margin := i == 0 || t[i-1] == '\n'
				switch {
				case mutual:
					mutual = !startsWith(rest, "end")
				case modifying, start < 0 && startsWith(rest, headerWords...):
				case start >= 0 && (!opensCommand(rest, margin) || preamble.MatchString(previous)):
				case start >= 0 && (flush || unfinished.MatchString(previous) || isSorry(t.nameAt(i))) && !isKnownCommand(rest):
					flush = true
				case start >= 0 && !yield(start, i):
					return
				default:
					start, flush = i, false
				}
				mutual = mutual || startsWith(rest, "mutual")
			}
			modifying = strings.HasPrefix(rest, "/--")
			last = i + tokenLength(rest)
		}
		if start >= 0 {
			yield(start, len(t))
		}
	}
}

func opensCommand(line string, margin bool) bool {
	if !margin {
		for i := 0; i < len(line); { // look past documentation and modifiers
			n := len(modifier.FindString(line[i:]))
			if strings.HasPrefix(line[i:], "/--") {
				n = literalLength(line[i:])
			}
			if n == 0 {
				return startsWith(line[i:], declarationWords...)
			}
			i = text(line).nextCode(i + n)
		}
		return false
	}
	named := wordLength(line) > 0 && (!startsWith(line, sequelWords...) || startsWith(line, "deriving instance"))
	return named || strings.ContainsRune("#@/", rune(line[0]))
}

// isKnownCommand reports whether a line at the margin starts with what no term or tactic is likely to.
func isKnownCommand(line string) bool {
	return opensCommand(line, false) || startsWith(line, commandWords...) || modifier.MatchString(line) || line[0] == '/' || line[0] == '#' && wordLength(line[1:]) > 0
}

// blockEnd returns where the tactics end that follow s in its block, and
// whether the term around them goes on from there.
func (t text) blockEnd(s site) (end int, inTerm bool) {
	_, limit := t.commandAround(s.tactic)
	depth := 0
	end = s.tactic
	for i := t.nextCode(end); i < limit; i = t.nextCode(end) {
		gap, token := string(t[end:i]), string(t[i:i+tokenLength(string(t[i:]))])
		if line := strings.LastIndexByte(gap, '\n'); line >= 0 && depth == 0 {
			if len(gap)-line-1 < s.column || slices.Contains(sequelWords[1:], token) {
				break
			}
		}
		depth += nesting(token)
		if depth < 0 || token == "," && wordLength(string(t[s.tactic:])) == end-s.tactic {
			return end, true
		}
		end = i + len(token)
	}
	return end, false
}

// spellsSorry reports whether src names a way to skip a proof.
func spellsSorry(src string) bool {
	for _, word := range words(src) {
		if isSorry(word) || word == "sorryAx" {
			return true
		}
	}
	return false
}
