package prove

import (
	"context"
	"slices"
	"strings"

	"github.com/lode-agent/lode/tool/lean/live"
)

// An example leaves the judge no term, so Lean's server is asked what the judge would be.

const (
	exampleKind = "example"
	// showStatement takes the place of an example's proof.
	showStatement = ":= by (set_option pp.all true in set_option pp.mvars false in trace_state); sorry"
)

// isExampleProved reports whether an example rests on nothing open once the edits are made.
func (b *bench) isExampleProved(ctx context.Context, g *goal, es edits) bool {
	text := es.apply(g.file.text)
	if b.put(g.file, text) != nil {
		return false
	}
	start, end := live.CommandAround(text, es.shift(g.keyword))
	result, err := b.server.RunAt(ctx, live.At{Path: b.path(g.file), Position: live.PositionOf(text, start)}, live.Probe{Text: text[start:end], Verify: true})
	return err == nil && result.Verified
}

// keepsExamples reports whether a file's examples state the same in its next text, which
// the bench is left with. A new variable, instance or name can change one from afar.
func (b *bench) keepsExamples(ctx context.Context, f *file, next string) (bool, error) {
	before, err := b.exampleStatements(ctx, f, f.text)
	if err != nil {
		return false, err
	}
	var after []string
	if len(before) > 0 {
		if after, err = b.exampleStatements(ctx, f, next); err != nil {
			return false, err
		}
	}
	return slices.Equal(before, after), b.put(f, next)
}

// exampleStatements returns each example of a text as Lean reads it, with no notation.
func (b *bench) exampleStatements(ctx context.Context, f *file, text string) (statements []string, _ error) {
	var es edits
	for _, d := range live.Declarations(text) {
		if d.Kind == exampleKind && d.Body > 0 {
			es = append(es, edit{span{d.Body, d.End}, showStatement})
		}
	}
	if len(es) == 0 {
		return nil, nil
	}
	text = es.apply(text)
	if err := b.put(f, text); err != nil {
		return nil, err
	}
	verdict, err := b.server.Refresh(ctx, b.path(f), live.Information) // a remembered verdict is a file that a probe could write
	for _, d := range verdict.Diagnostics {
		if at, _ := live.OffsetOf(text, d.Range.Start); strings.HasPrefix(text[at:], "trace_state); sorry") {
			statements = append(statements, d.Message)
		}
	}
	return statements, err
}
