package workspace

import (
	"iter"
	"slices"
	"strconv"
	"strings"
)

const (
	maxNearestLines = 80
	maxOccurrences  = 10 // whose lines are named
)

// nearest shows the lines of content that are most like text, or returns "" if none come close.
func nearest(content, text string) string {
	start, end, ok := mostAlike(content, text)
	if !ok {
		return ""
	}
	start = strings.LastIndexByte(content[:start], '\n') + 1
	pg := page{before: strings.Count(content[:start], "\n")}
	for line := range strings.Lines(content[start:]) {
		if start >= end || len(pg.lines) == maxNearestLines || !pg.add(clip([]byte(strings.TrimRight(line, "\r\n")))) {
			break
		}
		start += len(line)
	}
	return "\n\nThe nearest match is:\n" + pg.String()
}

// mostAlike slides a window the size of text over content, in one pass, and
// returns where the two share most trigrams. It is no match below two in five.
func mostAlike(content, text string) (start, end int, ok bool) {
	missing, size := make([]int32, 1<<16), 0 // of each trigram, how many more text has than the window
	for t := range trigrams(text) {
		missing[t.hash]++
		size++
	}
	if size == 0 {
		return 0, 0, false
	}
	var (
		wanted          = slices.Clone(missing)
		window          []trigram
		shared, best, n int
	)
	for t := range trigrams(content) {
		if n < size {
			window = append(window, t)
		} else {
			left := window[n%size].hash
			if missing[left]++; missing[left] > 0 {
				shared--
			}
			window[n%size] = t
		}
		if missing[t.hash]--; missing[t.hash] >= 0 {
			shared++
		}
		if n++; shared > best {
			best, start, end = shared, int(window[n%len(window)].start), int(t.end)
		}
	}
	for t := range trigrams(content[start:end]) { // the window may begin before the likeness does
		if wanted[t.hash] > 0 {
			return start + int(t.start), end, best*5 >= size*2
		}
	}
	return 0, 0, false
}

// A trigram is three successive bytes, white space aside, since that is what is most often misquoted.
type trigram struct {
	hash       uint16
	start, end int32
}

func trigrams(text string) iter.Seq[trigram] {
	return func(yield func(trigram) bool) {
		var recent uint32
		first, second := int32(-1), int32(-1)
		for i := range int32(len(text)) {
			if text[i] <= ' ' {
				continue
			}
			recent = (recent<<8 | uint32(text[i])) & 0xFFFFFF
			const spread = 2654435761 // Knuth's multiplicative hash
			if first >= 0 && !yield(trigram{uint16(recent * spread >> 16), first, i + 1}) {
				return
			}
			first, second = second, i
		}
	}
}

// occurrences names the lines of content on which text starts, if it does more than once.
func occurrences(content, text string) string {
	var lines []string
	for line := 1; ; {
		i := strings.Index(content, text)
		if i < 0 {
			break
		} else if len(lines) == maxOccurrences {
			lines = append(lines, "…")
			break
		}
		line += strings.Count(content[:i], "\n")
		lines = append(lines, strconv.Itoa(line))
		line += strings.Count(content[i:i+1], "\n")
		content = content[i+1:]
	}
	if len(lines) < 2 {
		return ""
	}
	return "\n\nIt starts on lines " + strings.Join(lines, ", ") + "."
}
