package claims

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/lode-agent/lode/tool/lean/internal/olean"
)

const maxShown = 1000 // characters

// A source is a file's text, line by line, as written and with its comments and strings blanked.
type source struct{ text, code [][]rune }

var (
	readsFiles = regexp.MustCompile(`include_str|\bFS\b|readFile`)
	sorryWord  = regexp.MustCompile(`(^|[^\pL\pN_.'])(sorry|sorryAx)($|[^\pL\pN_'])`)
	// The tactics admit and stop leave a sorry, but can be names too: outside a tactic block, or after an operator.
	tacticBlock = regexp.MustCompile(`(?s)(\b|_)by\b.*`)
	sorryTactic = regexp.MustCompile(`(^|[^\pL\pN_.'«])(admit|stop)($|[^\pL\pN_'])`)
	operand     = regexp.MustCompile(`[-+*/%=<≤≥≠] +(admit|stop)\b`)
	identifier  = regexp.MustCompile(`[\pL_][\pL\pN_']*`)
	binders     = regexp.MustCompile(`[({\[⦃]([\pL\pN_'\s]+):[^=]|(?:∀|∃|\bfun\b)([\pL\pN_'\s]+)`)
	example     = regexp.MustCompile(`^(\s*)(?:.*\sin\s+)?(?:@\[.*?\]\s*)?(?:(?:private|public|noncomputable|unsafe|meta)\s+)*example(?:$|[\s:({\[])`)
)

func newSource(text string) (s source) {
	runes := []rune(text)
	code := blank(runes)
	start := 0
	for i := range len(runes) + 1 {
		if i == len(runes) || runes[i] == '\n' {
			s.text, s.code, start = append(s.text, runes[start:i]), append(s.code, code[start:i]), i+1
		}
	}
	return s
}

// blank returns text with spaces in place of comments, strings and characters.
func blank(text []rune) []rune {
	code := make([]rune, 0, len(text))
	for len(text) > 0 {
		n := lengthOfNonCode(text)
		if n == 0 {
			code, text = append(code, text[0]), text[1:]
			continue
		}
		code, text = append(code, []rune(strings.Repeat(" ", n))...), text[n:]
	}
	return code
}

func lengthOfNonCode(text []rune) int {
	at := func(i int, pair string) bool {
		return i+1 < len(text) && text[i] == rune(pair[0]) && text[i+1] == rune(pair[1])
	}
	i := 0
	switch {
	case at(0, "--"):
		for i < len(text) && text[i] != '\n' {
			i++
		}
	case at(0, "/-"):
		for depth := 0; i < len(text) && (i == 0 || depth > 0); i++ {
			if at(i, "/-") {
				depth, i = depth+1, i+1
			} else if at(i, "-/") {
				depth, i = depth-1, i+1
			}
		}
	case at(0, `'"`) && at(1, `"'`):
		i = 3
	case text[0] == '"':
		for i = 1; i < len(text) && text[i] != '"'; i++ {
			if text[i] == '\\' {
				i++
			}
		}
		i++
	}
	return min(i, len(text))
}

// cut returns the part of lines within a span, which may be any numbers.
func cut(lines [][]rune, span olean.Span) (text []rune) {
	for n := max(span.Start.Line, 1); n <= min(span.End.Line, len(lines)); n++ {
		line := lines[n-1]
		if n == span.End.Line {
			line = line[:min(span.End.Column, len(line))]
		}
		if n == span.Start.Line {
			line = line[min(span.Start.Column, len(line)):]
		}
		text = append(append(text, line...), '\n')
	}
	return text
}

// show returns a declaration without its comment, and perhaps without its proof.
func (s source) show(span olean.Span, withoutProof bool) string {
	span.End.Line = min(span.End.Line, span.Name.Line+maxShown/10)
	text, code := cut(s.text, span), cut(s.code, span)
	start, end := 0, len(code)
	for start < end && (code[start] == ' ' || code[start] == '\n') {
		start++
	}
	if withoutProof {
		end = start + proofStart(code[start:])
	}
	if end-start > maxShown {
		return string(text[start:start+maxShown]) + " …"
	}
	return strings.TrimSpace(string(text[start:end]))
}

var localDefinition = regexp.MustCompile(`\b(let|have|letI|haveI)\b`)

// proofStart finds the := outside brackets that no let accounts for.
func proofStart(code []rune) int {
	depth, from := 0, 0
	for i, r := range code {
		switch {
		case strings.ContainsRune("([{⟨⦃", r):
			depth++
		case strings.ContainsRune(")]}⟩⦄", r):
			depth--
		case depth == 0 && r == '=' && i > 0 && code[i-1] == ':':
			if !localDefinition.MatchString(string(code[from:i])) {
				return i - 1
			}
			from = i
		}
	}
	return len(code)
}

func hasSorry(code string) bool {
	return sorryWord.MatchString(code) || sorryTactic.MatchString(operand.ReplaceAllString(tacticBlock.FindString(code), " "))
}

func (s source) saysSorry(span olean.Span) bool { return hasSorry(string(cut(s.code, span))) }

// plainStatement returns a statement without its layout, and with numbers for the variables that it binds.
func plainStatement(code string) string {
	numbers := map[string]int{}
	for _, m := range binders.FindAllStringSubmatch(code, -1) {
		for name := range strings.FieldsSeq(m[1] + m[2]) {
			if numbers[name] == 0 {
				numbers[name] = len(numbers) + 1
			}
		}
	}
	return identifier.ReplaceAllStringFunc(strings.Join(strings.Fields(code), " "), func(name string) string {
		if n := numbers[name]; n > 0 {
			return fmt.Sprint("‹", n, "›")
		}
		return name
	})
}

// openExamples finds the examples with a sorry in their text. An example ends
// before the next line that is indented no more than its first.
func (s source) openExamples() (found []Problem) {
	for i := 0; i < len(s.code); i++ {
		code := string(s.code[i])
		if !strings.Contains(code, "example") {
			continue
		}
		m := example.FindStringSubmatch(code)
		if m == nil {
			continue
		}
		first := i
		for ; i+1 < len(s.code); i++ {
			next := string(s.code[i+1])
			rest := strings.TrimLeft(next, " \t\r")
			if rest != "" && len(next)-len(rest) <= len(m[1]) && rest[0] != '|' && !continuation.MatchString(rest) {
				break
			}
			code += "\n" + next
		}
		if hasSorry(code) {
			statement := []rune(code)
			found = append(found, Problem{Line: first + 1, LastLine: i + 1, Text: plainStatement(string(statement[:proofStart(statement)]))})
		}
	}
	return found
}

var continuation = regexp.MustCompile(`^(by|sorry|admit)\b`)
