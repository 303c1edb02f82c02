package terminal

import (
	"encoding/json"
	"fmt"
	"strings"

	"github.com/lode-agent/lode/lode"
	"github.com/lode-agent/lode/provider"
)

// How many lines of a call are shown.
const (
	resultLines = 6
	diffLines   = 24
	outputLines = 5 // while it runs
)

// A row is one line of the screen, before it is escaped and cut to fit.
type row struct {
	style style
	text  string
}

func (v view) row(mark string, r row) string {
	return v.paint(r.style, clip(mark+r.text, v.columns))
}

func (v view) calls(indent string, calls []provider.Call) string {
	var b strings.Builder
	for _, call := range calls {
		b.WriteString(v.row(indent+"● ", row{cyan, title(call)}) + "\n")
	}
	return b.String()
}

// results shows those of the latest reply. If it had several calls, each result says which it answers.
func (v view) results(results ...provider.Result) string {
	var b strings.Builder
	for _, result := range results {
		if call, known := v.live.askedFor(result.ID); !known || len(v.live.asked) > 1 {
			call.Name = result.Name
			b.WriteString(v.row("  ┌ ", row{faint, title(call)}) + "\n")
		}
		b.WriteString(v.result("", result))
	}
	return b.String()
}

func (v view) result(indent string, result provider.Result) string {
	content, s := result.Content, faint
	if result.IsError {
		content, s = "error: "+content, red
	}
	rows := firstRows(content, resultLines, func(string) style { return s })
	for _, line := range imageLines(result.Images) {
		rows = append(rows, row{faint, line})
	}
	if result.Diff != "" && result.Diff != v.askedDiff {
		rows = append(rows, firstRows(strings.Join(hunks(result.Diff), "\n"), diffLines, diffStyle)...)
	}
	var b strings.Builder
	for i, r := range rows {
		mark := "  │ "
		if i == len(rows)-1 {
			mark = "  └ "
		}
		b.WriteString(v.row(indent+mark, r) + "\n")
	}
	return b.String()
}

// firstRows returns at most so many rows of a text, the last of which counts any that are left out.
func firstRows(text string, most int, styleOf func(line string) style) (rows []row) {
	lines := strings.Split(strings.TrimRight(text, "\r\n"), "\n")
	for i, line := range lines {
		if i == most-1 && len(lines) > most {
			return append(rows, row{faint, fmt.Sprintf("… %d more lines", len(lines)-i)})
		}
		rows = append(rows, row{styleOf(line), strings.TrimSuffix(line, "\r")})
	}
	return rows
}

// running returns rows for the calls that are under way. They share the height evenly.
func (v view) running(height int) (rows []string) {
	for _, call := range v.live.running {
		indent := "  "
		if call.task != "" {
			indent = "    "
		}
		// The only call of a reply is already named above.
		if _, asked := v.live.askedFor(call.ID); !asked || len(v.live.asked) > 1 || call.task != "" {
			rows = append(rows, v.row(indent+"┌ ", row{cyan, title(call.Call)}))
		}
		for _, line := range call.lastLines(min(outputLines, max(height/len(v.live.running)-1, 0))) {
			rows = append(rows, v.row(indent+"│ ", row{faint, line}))
		}
	}
	return rows
}

// title is a call's name, and the argument that says most about it. Names count only as
// a tool reads them: a struct would take "Command" for "command", and show what does not run.
func title(call provider.Call) string {
	var arguments lode.Fields
	_ = json.Unmarshal([]byte(call.Arguments), &arguments) // any others are shown as they are
	if arguments["todos"] != nil && call.Name == "todo" {
		return call.Name // the result lists them
	}
	for _, name := range []string{"command", "pattern", "path", "prompt", "message", "text"} {
		var text string
		if arguments.Decode(name, &text) == nil && text != "" {
			return strings.TrimSpace(call.Name + " " + text)
		}
	}
	return strings.TrimSpace(call.Name + " " + strings.TrimPrefix(call.Arguments, "{}"))
}
