package terminal

import (
	"regexp"
	"strings"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"
)

// inline styles the code spans and the emphasis of an escaped line, over the style s.
// It drops no mark unless a style takes its place.
func (v view) inline(s style, line string) string {
	if !bool(v.palette) || !strings.ContainsAny(line, "*`") {
		return v.paint(s, line)
	}
	source := []byte(line)
	paragraph := parser.NewParser(
		parser.WithBlockParsers(util.Prioritized(parser.NewParagraphParser(), 0)),
		parser.WithInlineParsers(util.Prioritized(parser.NewCodeSpanParser(), 0), util.Prioritized(starParser{parser.NewEmphasisParser()}, 1)),
	).Parse(text.NewReader(source)).FirstChild()
	if paragraph == nil {
		return v.paint(s, line)
	}
	return v.spans(s, paragraph, source)
}

// A starParser takes no underscores for emphasis, since far more often they are part of a name, as in __init__.py.
type starParser struct{ parser.InlineParser }

func (starParser) Trigger() []byte { return []byte{'*'} }

func (v view) spans(s style, parent ast.Node, source []byte) string {
	var b strings.Builder
	for node := parent.FirstChild(); node != nil; node = node.NextSibling() {
		switch node := node.(type) {
		case *ast.Text:
			b.WriteString(v.paint(s, textOf(node, source)))
		case *ast.CodeSpan:
			b.WriteString(v.spans(s.and(cyan), node, source))
		case *ast.Emphasis:
			switch {
			case wordEnd.MatchString(textOf(node.PreviousSibling(), source)) || wordStart.MatchString(textOf(node.NextSibling(), source)):
				stars := v.paint(s, strings.Repeat("*", node.Level))
				b.WriteString(stars + v.spans(s, node, source) + stars)
			case node.Level == 1:
				b.WriteString(v.spans(s.and(italic), node, source))
			default:
				b.WriteString(v.spans(s.and(bold), node, source))
			}
		}
	}
	return b.String()
}

// Stars that touch these belong to a product or a pattern, such as 2*3*4 or **/*.go.
var (
	wordEnd   = regexp.MustCompile(`[\w/*]$`)
	wordStart = regexp.MustCompile(`^\.?[\w/*]`)
)

// textOf is empty unless node is plain text.
func textOf(node ast.Node, source []byte) string {
	if t, ok := node.(*ast.Text); ok {
		return string(t.Segment.Value(source))
	}
	return ""
}
