package terminal

import (
	"regexp"
	"strings"

	"github.com/alecthomas/chroma/v2"
	"github.com/alecthomas/chroma/v2/lexers"
	"github.com/charmbracelet/x/ansi"
)

// maxStyled bounds the bytes of a line or a table that are read as Markdown.
const maxStyled = 8 << 10

// A markdown styles a text as it comes. What has scrolled away cannot be drawn
// again, so each line is styled by itself, and only a table waits for its end.
// Whatever it has no style for, such as a link or HTML, is shown as it is written.
type markdown struct {
	fence  string       // the marks that opened the block of code that it is in
	quoted bool         // that block is in a quotation, and ends with it
	lexer  chroma.Lexer // for that block; nil if its language is not known
	table  string
	inList bool
}

var (
	quoteMarks  = regexp.MustCompile(`^( {0,3}>( |$))+`)
	listMark    = regexp.MustCompile(`^([-*+]|\d{1,9}[.)]) +`)
	fenceLine   = regexp.MustCompile("^ *([-*+] +|\\d+[.)] +)?(`{3,}|~{3,}) *([^` ]*)[^`]*$")
	ruleLine    = regexp.MustCompile(`^((- *){3,}|(\* *){3,}|(_ *){3,})$`)
	headingMark = regexp.MustCompile(`^#{1,6} +`)
)

// add returns what can be shown now of more lines, which have not been escaped.
func (m *markdown) add(v view, lines string) string {
	var b strings.Builder
	for line := range strings.Lines(expandTabs(Escape(lines))) {
		line = strings.TrimSuffix(line, "\n")
		if m.fence == "" && strings.HasPrefix(strings.TrimSpace(line), "|") && len(m.table) < maxStyled {
			m.table += line + "\n"
		} else {
			b.WriteString(m.flush(v) + m.line(v, line) + "\n")
		}
	}
	return b.String()
}

// flush returns the table that waits, if one does.
func (m *markdown) flush(v view) string {
	table := m.table
	if m.table = ""; len(table) >= maxStyled {
		return table
	}
	return v.table(table)
}

func (m *markdown) line(v view, line string) string {
	var bars string
	if m.fence == "" || m.quoted {
		marks := quoteMarks.FindString(line)
		if bars, line = strings.ReplaceAll(marks, ">", "│"), line[len(marks):]; marks == "" {
			m.fence = ""
		}
	}
	switch fence := fenceLine.FindStringSubmatch(line); {
	case fence != nil && m.fence == "":
		m.fence, m.quoted, m.lexer = fence[2], bars != "", nil
		if language := fence[3]; language != "" && v.palette {
			m.lexer = lexers.Get(language)
		}
		return bars + v.paint(faint, line)
	case fence != nil && fence[1]+fence[3] == "" && strings.HasPrefix(fence[2], m.fence):
		m.fence = ""
		return bars + v.paint(faint, line)
	case m.fence != "":
		return bars + v.code(m.lexer, line)
	}
	return m.prose(v, bars, line)
}

// prose styles and wraps a line that is in no fence, after the bars of its quotation.
func (m *markdown) prose(v view, bars, line string) string {
	text := strings.TrimLeft(line, " ")
	if text == "" {
		return bars
	}
	indent, item, s := line[:len(line)-len(text)], listMark.FindStringSubmatch(text), plain
	switch m.inList = item != nil || m.inList && indent != ""; {
	case len(text) > maxStyled, len(indent) >= 4 && !m.inList: // the latter is code too
		return bars + line
	case ruleLine.MatchString(text):
		return bars + indent + "────────"
	case item != nil:
		indent, text = indent+strings.NewReplacer("-", "•", "*", "•").Replace(item[1])+" ", text[len(item[0]):]
	case bool(v.palette) && headingMark.MatchString(text):
		s, text = bold.and(magenta), headingMark.ReplaceAllString(text, "")
	}
	const narrowest = 16
	hanging := bars + strings.Repeat(" ", cells(indent))
	return bars + indent + strings.ReplaceAll(ansi.Wordwrap(v.inline(s, text), max(v.columns-cells(hanging), narrowest), ""), "\n", "\n"+hanging)
}

// code colours an escaped line.
func (v view) code(lexer chroma.Lexer, line string) string {
	const longest = 500
	if lexer == nil || len(line) > longest {
		return line
	}
	tokens, err := chroma.Tokenise(lexer, nil, line+"\n")
	if err != nil {
		return line
	}
	var b strings.Builder
	for _, token := range tokens {
		b.WriteString(v.paint(tokenStyle(token.Type), strings.TrimRight(token.Value, "\n")))
	}
	return b.String()
}

func tokenStyle(t chroma.TokenType) style {
	switch {
	case t.InCategory(chroma.Comment):
		return faint
	case t.InCategory(chroma.Keyword):
		return magenta
	case t.InSubCategory(chroma.LiteralString), t == chroma.GenericInserted:
		return green
	case t.InSubCategory(chroma.LiteralNumber):
		return yellow
	case t == chroma.NameFunction, t == chroma.GenericSubheading:
		return cyan
	case t == chroma.GenericDeleted:
		return red
	}
	return plain
}
