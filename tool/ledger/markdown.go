package ledger

import (
	"fmt"
	"strings"
)

// maxRows keeps each list short enough for a comment on a pull request.
const maxRows = 100

// Markdown writes the whole ledger for a pull request. Whatever came from the
// repository is set as code, so it cannot add links, mentions or headings.
func (l *Ledger) Markdown() string {
	var b strings.Builder
	if l.Passed() {
		fmt.Fprintf(&b, "## Passed (%s)\n", l.Level)
	} else {
		fmt.Fprintf(&b, "## Refused (%s)\n\n%s", l.Level, codeBlock(l.Refusal()))
	}
	if summary := l.String(); summary != "" {
		fmt.Fprintf(&b, "\n%s\n", code(summary))
	}
	for _, s := range l.sections() {
		if len(s.entries) == 0 {
			continue
		}
		fmt.Fprintf(&b, "\n### %s%s (%d)\n\n", strings.ToUpper(s.title[:1]), s.title[1:], len(s.entries))
		for _, e := range s.entries[:min(len(s.entries), maxRows)] {
			b.WriteString(e.markdown())
		}
		if more := len(s.entries) - maxRows; more > 0 {
			fmt.Fprintf(&b, "- and %d more\n", more)
		}
	}
	return b.String()
}

func (e Entry) markdown() string {
	var parts []string
	for _, part := range []struct{ lead, text string }{
		{"", e.Name}, {"", e.place()}, {"through ", strings.Join(e.Through, ", ")}, {"was ", e.Before}, {"now ", e.After},
	} {
		if part.text != "" {
			parts = append(parts, part.lead+code(part.text))
		}
	}
	return "- " + strings.Join(parts, ", ") + "\n"
}

func code(text string) string {
	text = strings.Join(strings.Fields(printable(text)), " ")
	mark := fence(text, "`")
	if strings.Contains(text, "`") {
		text = " " + text + " "
	}
	return mark + text + mark
}

func codeBlock(text string) string {
	mark := fence(text, "```")
	return mark + "text\n" + text + "\n" + mark + "\n"
}

// fence lengthens a run of backticks until text has none like it.
func fence(text, mark string) string {
	for strings.Contains(text, mark) {
		mark += "`"
	}
	return mark
}
