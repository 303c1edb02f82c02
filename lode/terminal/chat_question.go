package terminal

import (
	"encoding/json"
	"fmt"
	"strings"

	"github.com/lode-agent/lode/lode"
	"github.com/lode-agent/lode/provider"
)

// ask words a question. It leaves out nothing of a call, since a yes runs just that.
func (c *chat) ask(q *lode.Question) string {
	if q.Call == nil {
		blocks := []string{"\n", c.block(yellow, "? ", q.Text)}
		for i, option := range q.Options {
			blocks = append(blocks, c.block(yellow, fmt.Sprintf("  %d. ", i+1), option))
		}
		return strings.Join(blocks, "")
	}
	heading, body := "Run "+q.Call.Name+"?", ""
	switch change := q.Change; {
	case change == nil:
		body = c.arguments(*q.Call)
	case change.Created:
		heading, body = "Create "+escapeUnseen(change.Path)+"?", c.change(change.Diff)
	default:
		heading, body = "Change "+escapeUnseen(change.Path)+"?", c.change(change.Diff)
	}
	if q.Change != nil {
		c.askedDiff = q.Change.Diff
	}
	body += c.block(bold, "  ", q.Review) + c.always(q)
	rows := 0
	for line := range strings.Lines(body) {
		rows += len(fold(expandTabs(strings.TrimSuffix(line, "\n")), c.columns))
	}
	if rows > c.height-6 {
		body += c.block(yellow, "? ", fmt.Sprintf("%s That was %d rows: scroll up to read them all.", heading, rows))
	}
	return "\n" + c.block(yellow, "? ", heading) + body
}

// arguments shows each as it is written, even one that is given twice, and a text with its lines.
func (v view) arguments(call provider.Call) string {
	asWritten := v.block(bold, "  ", escapeUnseen(call.Arguments))
	members := json.NewDecoder(strings.NewReader(call.Arguments))
	if open, _ := members.Token(); open != json.Delim('{') || !json.Valid([]byte(call.Arguments)) {
		return asWritten
	}
	var b strings.Builder
	for members.More() {
		var value json.RawMessage
		name, err := members.Token()
		if err != nil || members.Decode(&value) != nil {
			return asWritten
		}
		mark, text := "  "+escapeUnseen(fmt.Sprint(name))+": ", string(value)
		if value[0] == '"' && json.Unmarshal(value, &text) == nil && name == "command" {
			mark = "  $ "
		}
		for line := range strings.SplitSeq(text, "\n") {
			b.WriteString(v.paint(faint, mark) + v.paint(bold, vouched(line)) + "\n")
			mark = "  │ "
		}
	}
	return b.String()
}

// change shows a diff of one file whole, less the two lines that name it.
func (v view) change(diff string) string {
	if diff == "" {
		return v.block(faint, "  ", "No line changes.")
	}
	var b strings.Builder
	for _, line := range hunks(diff) {
		text, crlf := strings.CutSuffix(line, "\r")
		b.WriteString("  " + v.paint(diffStyle(text), vouched(text)))
		if crlf {
			b.WriteString(v.paint(faint, "␍"))
		}
		b.WriteString("\n")
	}
	return b.String()
}

// hunks returns the lines of a diff of one file, from the first that is not a header.
func hunks(diff string) []string {
	lines := strings.Split(strings.TrimSuffix(diff, "\n"), "\n")
	if len(lines) > 2 && strings.HasPrefix(lines[0], "--- ") && strings.HasPrefix(lines[1], "+++ ") {
		return lines[2:]
	}
	return lines
}

// vouched escapes a line that the user is to approve. Its tabs stay, as code is full of them.
func vouched(line string) string {
	parts := strings.Split(line, "\t")
	for i := range parts {
		parts[i] = escapeUnseen(parts[i])
	}
	return strings.Join(parts, "\t")
}

func (v view) always(q *lode.Question) string {
	if q.AlwaysEdits {
		return v.block(yellow, "  ", "always allows all edits of files in this session")
	} else if len(q.Always) == 0 {
		return ""
	}
	blocks := []string{v.block(yellow, "  ", "always allows, in this project, all that starts with:")}
	for _, prefix := range q.Always {
		blocks = append(blocks, v.block(bold, "    ", escapeUnseen(prefix)))
	}
	return strings.Join(blocks, "")
}
