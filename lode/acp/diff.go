package acp

import (
	"regexp"
	"strconv"
	"strings"

	sdk "github.com/coder/acp-go-sdk"
)

var hunkHeader = regexp.MustCompile(`^@@ -\d+(?:,\d+)? \+(\d+)(?:,\d+)? @@`)

// diffsOf gives each hunk of one file's unified diff as its text before and after,
// and returns the line of the first change. It gives none for a diff that was cut short.
func diffsOf(path, unified string) (diffs []sdk.ToolCallContent, firstLine int64) {
	type hunk struct{ before, after []string }
	var hunks []*hunk
	var mark byte // of the line before
	changed := false
	for line := range strings.Lines(unified) {
		if header := hunkHeader.FindStringSubmatch(line); header != nil {
			if hunks = append(hunks, new(hunk)); !changed {
				firstLine, _ = strconv.ParseInt(header[1], 10, 64)
			}
			continue
		} else if hunks == nil {
			continue
		}
		h := hunks[len(hunks)-1]
		switch line[0] {
		case ' ':
			h.before, h.after = append(h.before, line[1:]), append(h.after, line[1:])
			if !changed {
				firstLine++
			}
		case '-':
			h.before, changed = append(h.before, line[1:]), true
		case '+':
			h.after, changed = append(h.after, line[1:]), true
		case '\\': // the line before has no end
			if mark != '+' {
				dropLineEnd(h.before)
			}
			if mark != '-' {
				dropLineEnd(h.after)
			}
		default:
			return nil, 0
		}
		mark = line[0]
	}
	for _, h := range hunks {
		diffs = append(diffs, diffOf(path, strings.HasPrefix(unified, "--- /dev/null"), strings.Join(h.before, ""), strings.Join(h.after, "")))
	}
	return diffs, max(firstLine, 1)
}

func dropLineEnd(lines []string) {
	if last := len(lines) - 1; last >= 0 {
		lines[last] = strings.TrimSuffix(lines[last], "\n")
	}
}

func diffOf(path string, created bool, before, after string) sdk.ToolCallContent {
	if created {
		return sdk.ToolDiffContent(path, after)
	}
	return sdk.ToolDiffContent(path, after, before)
}
