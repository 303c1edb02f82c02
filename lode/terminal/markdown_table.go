package terminal

import (
	"regexp"
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"
)

var (
	tableRule = regexp.MustCompile(`^ *\|[ |:-]*-[ |:-]*$`)
	tableCell = regexp.MustCompile(`\|((?:\\.?|[^|\\])*)`)
)

const tableBar = " │ "

// table lays out whole, escaped lines that start with a bar. They stay as they
// are if they are no table, or have too many columns for the screen.
func (v view) table(source string) string {
	lines := strings.Split(strings.TrimSuffix(source, "\n"), "\n")
	if len(lines) < 2 || !tableRule.MatchString(lines[1]) {
		return source
	}
	alignments := cellsOf(lines[1])
	var rows [][]string
	for i, line := range slices.Delete(lines, 1, 2) {
		s, row := plain, cellsOf(line)
		if i == 0 {
			s = bold
		}
		for j := range row {
			row[j] = v.inline(s, row[j])
		}
		rows = append(rows, row)
	}
	widths := columnWidths(rows, v.columns)
	if widths == nil {
		return source
	}
	var b strings.Builder
	for i, row := range rows {
		b.WriteString(tableRow(row, widths, alignments))
		if i == 0 {
			var dashes []string
			for _, width := range widths {
				dashes = append(dashes, strings.Repeat("─", width))
			}
			b.WriteString(strings.Join(dashes, "─┼─") + "\n")
		}
	}
	return b.String()
}

func cellsOf(line string) (row []string) {
	for _, found := range tableCell.FindAllStringSubmatch(strings.TrimSpace(line), -1) {
		row = append(row, strings.ReplaceAll(strings.TrimSpace(found[1]), `\|`, "|"))
	}
	if last := len(row) - 1; last > 0 && row[last] == "" { // after the closing bar
		return row[:last]
	}
	return row
}

// columnWidths narrows the widest columns until all fit. It is nil if they would be too narrow to read.
func columnWidths(rows [][]string, room int) (widths []int) {
	const narrowest = 6
	for _, row := range rows {
		for i, cell := range row {
			if i == len(widths) {
				widths = append(widths, 1)
			}
			widths[i] = max(widths[i], cells(cell))
		}
	}
	used := cells(tableBar) * (len(widths) - 1)
	for _, width := range widths {
		used += width
	}
	for ; used > room; used-- {
		widest := slices.Max(widths)
		if widest <= narrowest {
			return nil
		}
		widths[slices.Index(widths, widest)]--
	}
	return widths
}

// tableRow wraps each cell in its column.
func tableRow(row []string, widths []int, alignments []string) string {
	wrapped, height := make([][]string, len(widths)), 1
	for i, cell := range row {
		for line := range strings.SplitSeq(ansi.Wordwrap(cell, widths[i], ""), "\n") {
			wrapped[i] = append(wrapped[i], fold(line, widths[i])...)
		}
		height = max(height, len(wrapped[i]))
	}
	var b strings.Builder
	for y := range height {
		parts := make([]string, len(widths))
		for i, width := range widths {
			if y < len(wrapped[i]) {
				parts[i] = wrapped[i][y]
			}
			if strings.Contains(parts[i], "\x1b") { // a style must not reach the next column
				parts[i] += reset
			}
			blanks := strings.Repeat(" ", max(width-cells(parts[i]), 0))
			if i < len(alignments) && strings.HasSuffix(alignments[i], ":") && !strings.HasPrefix(alignments[i], ":") {
				parts[i] = blanks + parts[i]
			} else {
				parts[i] += blanks
			}
		}
		b.WriteString(strings.TrimRight(strings.Join(parts, tableBar), " ") + "\n")
	}
	return b.String()
}
