// Package brief shortens what Lean says, so that it fits a result and still
// holds what its reader needs. Every cut leaves a mark.
package brief

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"
)

// DetailsNote ends a message whose details were taken out.
const DetailsNote = "\n[grind's state is left out: lean_probe with details shows it]"

var details = regexp.MustCompile(`\n+\[grind\] `)

// SplitDetails takes off an error the state that grind prints after its goal,
// which is often many times as long.
func SplitDetails(message string) (short, rest string) {
	at := details.FindStringIndex(message)
	if at == nil {
		return message, ""
	}
	return message[:at[0]] + DetailsNote, message[at[0]:]
}

// Text shortens a message or a goal to about limit characters. It leaves out
// whole hypotheses from the middle, and keeps the first line and the targets.
func Text(s string, limit int) string {
	size := utf8.RuneCountInString(s)
	if size <= limit {
		return s
	}
	entries := Entries(s)
	kept, room := make([]bool, len(entries)), limit
	for _, i := range byImportance(entries) {
		others := size - utf8.RuneCountInString(entries[i])
		entries[i] = ends(entries[i], max(limit/3, limit-others))
		if n := utf8.RuneCountInString(entries[i]) + 1; n <= room || room == limit {
			kept[i], room = true, room-n
		} else {
			break
		}
	}
	var lines []string
	missing := 0
	for i, entry := range entries {
		if kept[i] {
			lines = append(lines, entry)
		} else if missing += strings.Count(entry, "\n") + 1; i+1 == len(entries) || kept[i+1] {
			lines, missing = append(lines, fmt.Sprintf("[… %d lines are left out …]", missing)), 0
		}
	}
	return strings.Join(lines, "\n")
}

// Entries splits a text before each line that starts at the margin, as a
// hypothesis or a target does.
func Entries(s string) (entries []string) {
	start := 0
	for i := 0; i+1 < len(s); i++ {
		if s[i] == '\n' && s[i+1] != ' ' && s[i+1] != '\n' {
			entries, start = append(entries, s[start:i]), i+1
		}
	}
	return append(entries, s[start:])
}

// byImportance orders the entries: the first, the targets, the names of cases,
// and then the rest from both ends inwards.
func byImportance(entries []string) []int {
	rank := func(i int) int {
		switch entry := entries[i]; {
		case i == 0:
			return -3
		case strings.HasPrefix(entry, "⊢"):
			return -2
		case strings.HasPrefix(entry, "case "):
			return -1
		}
		return min(i, len(entries)-1-i)
	}
	order := make([]int, len(entries))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(a, b int) int { return rank(a) - rank(b) })
	return order
}

// ends keeps limit characters, from both ends.
func ends(s string, limit int) string {
	const mark = " […] "
	runes := []rune(s)
	if len(runes) <= limit {
		return s
	}
	half := max(limit-utf8.RuneCountInString(mark), 0) / 2
	return string(runes[:half]) + mark + string(runes[len(runes)-half:])
}
