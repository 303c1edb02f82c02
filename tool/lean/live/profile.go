package live

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// maxCosts bounds each list of a [ProfileResult].
const maxCosts = 10

// A ProfileResult says where the check of a declaration spends its time.
type ProfileResult struct {
	Path         string `json:"path"`
	Version      int    `json:"version"`
	Declaration  string `json:"declaration"`
	Milliseconds int    `json:"milliseconds"`
	// Lines are the slowest, slowest first. The declaration's first line has all
	// that belongs to no tactic, such as the statement and the kernel's check.
	Lines []LineCost `json:"lines"`
	// Parts divide the same time by Lean's trace classes, such as Kernel and Meta.synthInstance.
	Parts []PartCost `json:"parts"`
	// Error is the declaration's first error, if it has one.
	Error string `json:"error,omitempty"`
}

// A LineCost is the time of the tactics that start on a line, without those of other lines inside them.
type LineCost struct {
	Line         int    `json:"line"`
	Text         string `json:"text"`
	Milliseconds int    `json:"milliseconds"`
}

// A PartCost is the time spent in one part of Lean.
type PartCost struct {
	Name         string `json:"name"`
	Milliseconds int    `json:"milliseconds"`
}

// profilerOptions trace every step, so that one tactic is not taken for another that reads the same.
const profilerOptions = `set_option Elab.async false
set_option maxTraceChildren 0
set_option trace.Elab.step.result false
set_option trace.profiler.threshold 5
set_option trace.profiler true
set_option trace.Elab.step true
`

// Profile checks a declaration once more, alone and in a second worker, under
// Lean's profiler. It is named as in [At].
func (s *Server) Profile(ctx context.Context, path, declaration string) (ProfileResult, error) {
	if declaration == "" {
		return ProfileResult{}, errors.New("name the declaration to profile")
	}
	return withRevision(ctx, s, target{At: At{Path: path, Declaration: declaration}}, func(ctx context.Context, r *revision) (ProfileResult, error) {
		return r.profile(ctx, declaration)
	})
}

func (r *revision) profile(ctx context.Context, name string) (ProfileResult, error) {
	d, err := r.declared(name)
	if err := cmp.Or(err, r.awaitImports(ctx)); err != nil {
		return ProfileResult{}, err
	}
	start, end := r.text.commandAround(d.keyword)
	before := r.text[:start] + text("\n"+separator+"-- "+rand.Text()+"\n"+profilerOptions) // so that no earlier run is reused
	var said []wireDiagnostic
	err = r.doc.shadow.use(ctx, r, func(w *worker) error {
		if _, err := w.check(ctx, string(before)); err != nil { // earlier proofs would run beside it
			return err
		}
		said, err = w.checkInFull(ctx, string(before+r.text[start:end]))
		return err
	})
	if err != nil {
		return ProfileResult{}, err
	}

	result := ProfileResult{Path: r.path, Version: r.version, Declaration: d.name, Lines: []LineCost{}, Parts: []PartCost{}}
	t := newTally(r.text, start, end)
	for _, raw := range said {
		switch m := raw.diagnostic(); {
		case m.Range.Start.compare(before.position(len(before))) < 0:
		case m.Severity == Error:
			result.Error = cmp.Or(result.Error, abridge(m.Message))
		default:
			for _, root := range parseTrace(raw.Message) {
				if root.class != "Elab.command" || len(root.children) > 0 { // that of "open X in" only repeats the inner one's time
					t.add(root, &region{stop: len(t.code), line: r.text.position(d.keyword).Line})
				}
			}
		}
	}
	if len(t.parts) == 0 {
		return ProfileResult{}, fmt.Errorf("the profiler of this version of Lean gave no times for %s", d.name)
	}
	for _, line := range slowest(t.lines) {
		_, code := r.text.lineAround(Position{Line: line})
		result.Lines = append(result.Lines, LineCost{line, abridge(code), int(t.lines[line])})
	}
	for _, part := range slowest(t.parts) {
		result.Parts = append(result.Parts, PartCost{part, int(t.parts[part])})
	}
	result.Milliseconds = int(t.total)
	return result, nil
}

func slowest[K cmp.Ordered](times map[K]float64) []K {
	keys := slices.SortedFunc(maps.Keys(times), func(a, b K) int { return cmp.Or(cmp.Compare(times[b], times[a]), cmp.Compare(a, b)) })
	return first(slices.DeleteFunc(keys, func(key K) bool { return times[key] < 1 }), maxCosts)
}

// A step is a node of Lean's trace.
type step struct {
	class        string
	milliseconds float64
	code         strings.Builder // what it says, without white space
	indent       int
	children     []*step
}

var traceLine = regexp.MustCompile(`^( *)\[([\w.]+)\] (?:\[([\d.]+)\] )?(?:[✅❌💥]\x{fe0f}? )?`)

func parseTrace(message string) []*step {
	top := &step{indent: -1}
	path := []*step{top}
	for line := range strings.Lines(message) {
		if m := traceLine.FindStringSubmatch(line); m != nil {
			seconds, _ := strconv.ParseFloat(m[3], 64) // a remark has no time
			s := &step{class: m[2], milliseconds: seconds * 1000, indent: len(m[1])}
			for path[len(path)-1].indent >= s.indent {
				path = path[:len(path)-1]
			}
			parent := path[len(path)-1]
			parent.children, path, line = append(parent.children, s), append(path, s), line[len(m[0]):]
		}
		path[len(path)-1].code.WriteString(strings.Join(strings.Fields(line), ""))
	}
	return top.children
}

// A tally adds up the times of steps. The trace has no positions, so a tactic is
// looked for in the text of the one around it, white space and comments aside.
type tally struct {
	file    text
	code    string
	offsets []int // in the file, of each byte of code

	total float64
	lines map[int]float64
	parts map[string]float64
}

// A region is the part of the code that a step was found at.
type region struct {
	start, stop int
	next        int // where the last step inside it ended
	line        int
}

func newTally(file text, start, end int) *tally {
	t := &tally{file: file, lines: map[int]float64{}, parts: map[string]float64{}}
	var code []byte
	for i := file.nextCode(start); i < end; i = file.nextCode(i) {
		for stop := i + tokenLength(string(file[i:])); i < stop; i++ {
			if file[i] != ' ' && file[i] != '\n' {
				code, t.offsets = append(code, file[i]), append(t.offsets, i)
			}
		}
	}
	t.code = string(code)
	return t
}

func (t *tally) add(s *step, around *region) {
	if code := s.code.String(); s.class == "Elab.step" && code != "" {
		for _, from := range []int{around.next, around.start} { // a tactic can run again, as after <;>
			if i := strings.Index(t.code[from:around.stop], code); i >= 0 {
				at := from + i
				around.next = at + len(code)
				around = &region{start: at, stop: at + len(code), next: at, line: t.file.position(t.offsets[at]).Line}
				break
			}
		}
	}
	own := s.milliseconds
	for _, child := range s.children {
		own -= child.milliseconds
		t.add(child, around)
	}
	if own > 0 {
		t.total += own
		t.lines[around.line] += own
		t.parts[s.class] += own
	}
}
