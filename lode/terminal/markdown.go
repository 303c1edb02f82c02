package terminal

import (
	"regexp"
	"strings"

	"charm.land/glamour/v2"
	styles "charm.land/glamour/v2/ansi"
	"github.com/alecthomas/chroma/v2"
	"github.com/alecthomas/chroma/v2/lexers"
	"github.com/charmbracelet/x/ansi"
)

// maxStyled bounds the bytes of a line or a table that are read as Markdown.
const maxStyled = 8 << 10

// A markdown styles a text as it comes. What has scrolled away cannot be drawn
// again, so each line is styled by itself, and only a table waits for its end.
type markdown struct {
	fence  string       // the marks that opened the block of code that it is in
	lexer  chroma.Lexer // for that block; nil if its language is not known
	table  string
	inList bool
}

var (
	fenceLine = regexp.MustCompile("^\\s*(`{3,}|~{3,})\\s*([^`\\s]*)[^`]*$")
	listMark  = regexp.MustCompile(`^([-*+]|\d{1,9}[.)]) +`)
	tableRule = regexp.MustCompile(`^[^\n]*\n\|[\s|:-]*-[\s|:-]*\n`)
)

// add returns what can be shown now of more lines, which have not been escaped.
func (m *markdown) add(v view, lines string) string {
	var b strings.Builder
	for line := range strings.Lines(expandTabs(Escape(lines))) {
		line = strings.TrimSuffix(line, "\n")
		if text := strings.TrimSpace(line); m.fence == "" && strings.HasPrefix(text, "|") && len(m.table) < maxStyled {
			m.table += text + "\n"
		} else {
			b.WriteString(m.flush(v) + m.line(v, line) + "\n")
		}
	}
	return b.String()
}

// flush returns the table that waits, if one does.
func (m *markdown) flush(v view) string {
	table := m.table
	if m.table = ""; len(table) >= maxStyled || !tableRule.MatchString(table) {
		return table
	}
	return v.styled(table, v.columns) + "\n"
}

func (m *markdown) line(v view, line string) string {
	text := strings.TrimLeft(line, " ")
	indent := line[:len(line)-len(text)]
	switch fence := fenceLine.FindStringSubmatch(line); {
	case fence != nil && m.fence == "":
		m.fence, m.lexer = fence[1], nil
		if language := fence[2]; language != "" && v.palette {
			m.lexer = lexers.Get(language)
		}
		return v.paint(faint, line)
	case fence != nil && fence[2] == "" && strings.HasPrefix(fence[1], m.fence):
		m.fence = ""
		return v.paint(faint, line)
	case m.fence != "":
		return v.code(m.lexer, line)
	case text == "":
		return ""
	}
	isItem := listMark.MatchString(text)
	m.inList = isItem || m.inList && indent != ""
	if len(text) > maxStyled || len(indent) >= 4 && !m.inList { // the latter is code too
		return line
	}
	text, hanging := v.styled(text, 0), indent
	if mark, rest, ok := strings.Cut(text, " "); ok && isItem {
		indent, text = indent+mark+" ", rest
		hanging = strings.Repeat(" ", cells(indent))
	}
	const narrowest = 16
	return indent + strings.ReplaceAll(ansi.Wordwrap(text, max(v.columns-len(hanging), narrowest), ""), "\n", "\n"+hanging)
}

// Glamour drops what looks like HTML, such as the <T> of a type, and decodes
// entities, such as &#27; for an escape. So it gets noncharacters in place of < and &.
var (
	hideMarkup = strings.NewReplacer("<", "\ufdd0", "&", "\ufdd1", "\ufdd0", "\ufffd", "\ufdd1", "\ufffd")
	showMarkup = strings.NewReplacer("\ufdd0", "<", "\ufdd1", "&")

	trailingBlanks = regexp.MustCompile(`(?m) +$`)
	hyperlink      = regexp.MustCompile("\x1b]8;[^\a]*\a")
	styleThenText  = regexp.MustCompile("(\x1b\\[[0-9;]*m)?([^\x1b]*)")
)

// styled renders escaped Markdown, with no line end after it. Of the sequences that Glamour adds it keeps
// only styles: the target of a hyperlink is not seen, and so could deceive.
func (v view) styled(source string, columns int) string {
	renderer, err := glamour.NewTermRenderer(glamour.WithStyles(v.theme()), glamour.WithWordWrap(columns), glamour.WithInlineTableLinks(true))
	if err != nil {
		return source
	}
	rendered, err := renderer.Render(hideMarkup.Replace(source))
	if err != nil || strings.TrimSpace(ansi.Strip(rendered)) == "" { // as for the definition of a link
		return source
	}
	var b strings.Builder
	for _, part := range styleThenText.FindAllStringSubmatch(hyperlink.ReplaceAllString(rendered, ""), -1) {
		if v.palette {
			b.WriteString(part[1])
		}
		b.WriteString(Escape(showMarkup.Replace(part[2])))
	}
	return strings.TrimLeft(trailingBlanks.ReplaceAllString(strings.TrimRight(b.String(), " \n"), ""), "\n")
}

// theme has no margins, and only the terminal's own colours. Without styles it keeps the marks that stand for them.
func (p palette) theme() styles.StyleConfig {
	type text = styles.StylePrimitive
	block := func(t text) styles.StyleBlock { return styles.StyleBlock{StylePrimitive: t} }
	theme := styles.StyleConfig{
		Heading: block(text{Bold: new(true), Color: new("5")}), Strong: text{Bold: new(true)}, Emph: text{Italic: new(true)},
		Strikethrough: text{Prefix: "~~", Suffix: "~~"}, Code: block(text{Color: new("6")}), Link: text{Underline: new(true)},
		Item: text{BlockPrefix: "• "}, Enumeration: text{BlockPrefix: ". "}, Task: styles.StyleTask{Ticked: "[x] ", Unticked: "[ ] "},
		BlockQuote: styles.StyleBlock{Indent: new(uint(1)), IndentToken: new("│ ")}, HorizontalRule: text{Format: "────────"},
	}
	if !p {
		theme.Heading.Prefix, theme.Code = "# ", block(text{Prefix: "`", Suffix: "`"})
	}
	return theme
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
