package terminal

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/lode-agent/lode/lode"
)

const prompt = "› "

// A footer is rows that each fit the screen, and the cursor's place in them.
type footer struct {
	rows        []string
	row, column int
}

// share is the most rows for each part of the footer that can grow.
func (c *chat) share() int { return max((c.height-4)/3, 1) }

// layOut returns the footer: the reply's unfinished line or the running calls, a
// hint, the input, and the status or what completes the input.
func (c *chat) layOut() (f footer) {
	if c.closing() {
		return footer{rows: []string{" "}} // one blank row, where the shell's prompt will be
	}
	for line := range strings.Lines(c.draft.preview(c.view)) {
		f.rows = append(f.rows, fold(expandTabs(strings.TrimSuffix(line, "\n")), c.columns)...)
	}
	if f.rows == nil && c.busy() {
		f.rows = c.running(c.share())
	}
	f.rows = append(f.rows[max(len(f.rows)-c.share(), 0):], "", c.row("", c.hint()))

	rows, row, column := c.input.layOut()
	f.row, f.column = len(f.rows)+row, column
	f.rows = append(f.rows, rows...)
	if c.menu.open() {
		f.rows = append(f.rows, c.menu.layOut(c.view, c.share())...)
	} else {
		f.rows = append(f.rows, c.statusLine())
	}

	// On a tiny screen the rows above the cursor give way, and then those below it.
	room := max(c.height-1, 1)
	over := min(max(len(f.rows)-room, 0), f.row)
	f.rows, f.row = f.rows[over:min(over+room, len(f.rows))], f.row-over
	return f
}

func (c *chat) hint() row {
	switch q := c.question; {
	case c.busy():
		return row{cyan, c.attached() + c.live.describe(c.activity).String() + " · Enter steers · Ctrl-C aborts"}
	case q != nil:
		return row{yellow, c.attached() + answerHint(q)}
	case c.status.Unpublished != nil:
		return row{faint, c.attached() + "Enter sends · /diff shows unpublished work · Ctrl-D leaves"}
	}
	return row{faint, c.attached() + "Enter sends · @ names a file · /help · Ctrl-D leaves"}
}

func answerHint(q *lode.Question) string {
	switch {
	case len(q.Always) > 0:
		return "Answer yes, no [REASON], always [PREFIX] · Ctrl-C withdraws"
	case q.AlwaysEdits:
		return "Answer yes, no [REASON], always · Ctrl-C withdraws"
	case q.Call != nil:
		return "Answer yes or no [REASON] · Ctrl-C withdraws the call"
	case q.Host != "":
		return "Answer with a number, or no [REASON] · Ctrl-C aborts"
	case len(q.Options) == 0:
		return "Type an answer · Ctrl-C withdraws the question"
	case q.FreeText:
		return "Answer with a number or your own words · Ctrl-C withdraws the question"
	}
	return "Answer with a number · Ctrl-C withdraws the question"
}

func (c *chat) attached() string {
	switch n := len(c.images); n {
	case 0:
		return ""
	case 1:
		return "1 image attached · "
	default:
		return fmt.Sprintf("%d images attached · ", n)
	}
}

// statusLine has the model, the cost and the context. Where they do not fit, the model's name is cut.
func (c *chat) statusLine() string {
	facts := " · context " + fullness(c.status.Context)
	if usd := c.status.Spent.USD; usd > 0 {
		facts = " · " + Dollars(usd) + facts
	} else if c.status.Usage.Total() > 0 {
		facts = " · " + tokens(c.status.Usage.Total()) + " tokens" + facts
	}
	s := faint
	if size := c.status.Context; size.Window > 0 && 3*size.Tokens > 2*size.Window {
		s = yellow
	}
	return c.row("  ", row{s, clip(c.model(), max(c.columns-cells(facts)-3, 8)) + facts})
}

// model names the session's. A model of the host's own is known only by its replies.
func (c *chat) model() string { return cmp.Or(modelOf(c.status), c.lastModel, "the default model") }
