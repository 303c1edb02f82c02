package terminal

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/lode-agent/lode/lode"
)

// ChatOptions configure [Printer.Chat].
type ChatOptions struct {
	// Color allows colours and other styles.
	Color bool
	// Message, unless empty, is entered as if the user had typed it first.
	Message string
	// Images go with the first message.
	Images []lode.Image
}

// ErrNoTerminal is why a chat is refused on a pipe or a file.
var ErrNoTerminal = errors.New("a chat needs a terminal for its input and its output")

// recap is how many of a session's entries are shown when it is resumed.
const recap = 30

// Chat holds a conversation with the session, on the terminal of in and of the
// printer's output. Replies are streamed, and what the user enters starts a run,
// steers it or answers its question. Meanwhile the printer's notes appear above
// the input line.
//
// It returns when the user leaves or ctx ends, with the terminal as it was. A
// run in progress is then aborted, as is one whose command waits for a host; any
// other question stays pending. If the terminal is the process's own, Ctrl-Z
// stops the process, as it would any other.
func (p *Printer) Chat(ctx context.Context, session *lode.Session, in *os.File, opts ChatOptions) error {
	out := terminalOf(p.output)
	if out == nil || terminalOf(Guard(in)) == nil {
		return ErrNoTerminal
	}
	c := &chat{session: session, screen: &screen{in: in, out: out}, view: view{palette: palette(opts.Color)}, images: slices.Clip(opts.Images)}
	err := func() error {
		if err := c.screen.take(); err != nil {
			return err
		}
		defer c.screen.release()
		p.divert(c.screen)
		defer p.divert(nil)
		return c.run(ctx, opts.Message)
	}()
	if c.started && abortRun(context.WithoutCancel(ctx), session) {
		p.Notef("the run was aborted")
	}
	return err
}

// abortRun reports whether there was a run, and waits for its end. Session.Wait
// would not, while a question about a host is pending.
func abortRun(ctx context.Context, session *lode.Session) bool {
	inRun := func(s lode.Status, err error) bool {
		return err == nil && (s.State == lode.StateRunning || s.Question != nil && s.Question.Host != "")
	}
	status, err := session.Status(ctx)
	if !inRun(status, err) || session.Abort(ctx) != nil {
		return false
	}
	for u, err := range session.Watch(ctx, status.Entries) {
		if err != nil || u.AtRest && !inRun(session.Status(ctx)) {
			break
		}
	}
	return true
}

// A chat's state belongs to the goroutine of its loop.
type chat struct {
	session *lode.Session
	screen  *screen
	view

	lines    strings.Builder // to go out with the next picture
	draft    draft
	activity activity       // zero while the session is at rest
	rested   *lode.Status   // as of the last time that nothing ran
	question *lode.Question // pending, and shown
	started  bool           // a run, at some time
	leaving  bool

	editor editor
	images []lode.Image // for the next message
	// early is set if the text was begun before the question was shown, and so is not meant for it.
	early bool
}

func (c *chat) run(outer context.Context, first string) error {
	status, err := c.session.Status(outer)
	if err != nil {
		return err
	}
	ctx, stop := context.WithCancelCause(outer)
	var feeders sync.WaitGroup
	defer feeders.Wait()
	defer stop(nil)

	keys, updates := make(chan key), make(chan lode.Update)
	feeders.Go(func() { stop(feedKeys(ctx, c.screen.in, keys)) })
	feeders.Go(func() { stop(feedUpdates(ctx, c.session, max(status.Entries-recap, 0), updates)) })
	c.draw()
	if status.Entries > recap {
		c.say(c.note(fmt.Sprintf("%d earlier entries are not shown", status.Entries-recap)))
	}
	c.editor.set(first)

	ticker := time.NewTicker(frame)
	defer ticker.Stop()
	defer func() {
		c.say(c.draft.abandon())
		c.draw()
	}()
	for !c.leaving {
		select {
		case k := <-keys:
			if k.action != suspend {
				c.press(ctx, k)
			} else if err := c.screen.suspend(ctx); err != nil {
				return err
			}
		case u := <-updates:
			if c.update(ctx, u); u.AtRest && first != "" {
				first = ""
				c.submit(ctx)
			}
			if !u.AtRest {
				continue // pieces come faster than is worth drawing
			}
		case <-ticker.C:
		case <-ctx.Done():
			if err := context.Cause(ctx); outer.Err() == nil && !errors.Is(err, io.EOF) && !errors.Is(err, syscall.EIO) {
				return err
			}
			return nil // or the terminal has hung up
		}
		c.draw()
	}
	return nil
}

func feedKeys(ctx context.Context, in *os.File, keys chan<- key) error {
	for reader := bufio.NewReader(keyboard{ctx, in}); ; {
		k, err := readKey(reader)
		if err != nil {
			return err
		}
		select {
		case keys <- k:
		case <-ctx.Done():
			return nil
		}
	}
}

func feedUpdates(ctx context.Context, session *lode.Session, from int, updates chan<- lode.Update) error {
	for u, err := range session.Watch(ctx, from) {
		if err != nil {
			return err
		}
		select {
		case updates <- u:
		case <-ctx.Done():
			return nil
		}
	}
	return nil
}

func (c *chat) say(lines string) { c.lines.WriteString(lines) }

func (c *chat) busy() bool { return c.activity != activity{} }

func (c *chat) update(ctx context.Context, u lode.Update) {
	switch e := u.Entry; {
	case u.AtRest:
		c.activity = activity{}
		c.say(c.draft.abandon())
		c.showRest(ctx)
	case e != nil:
		if e.Type == lode.EntryAssistant {
			c.say(c.draft.finish(e.Text))
		} else if e.Type != lode.EntryCall { // which may come at any time
			c.say(c.draft.abandon())
		}
		c.say(c.entry(c.live.entry(*e)))
		c.activity = activityAfter(*e)
	case u.Progress != nil:
		if result := c.live.progress(*u.Progress); result != nil {
			c.say(c.results(*result))
		}
	case u.Delta.Retry != nil:
		c.say(c.draft.abandon())
		c.activity.label = "waiting to try the model again"
	case u.Delta.Text != "":
		c.say(c.draft.add(u.Delta.Text))
		c.activity.label = "writing"
	case u.Delta.Reasoning != "":
		c.activity.label = "thinking"
	}
}

// showRest shows what became of the work since the last rest, and any new question.
func (c *chat) showRest(ctx context.Context) {
	status, err := c.session.Status(ctx)
	if c.complain(err); c.rested != nil && status.Entries > c.rested.Entries {
		for _, line := range outcome(*c.rested, status) {
			c.say(c.note(line))
		}
	}
	c.rested = &status
	if q := status.Question; q != nil && (c.question == nil || c.question.ID != q.ID) {
		c.say(c.view.question(q))
		c.early = len(c.editor.text) > 0
	}
	c.question = status.Question
}

func (c *chat) complain(err error) {
	if err != nil {
		c.say(c.block(red, "[lode] ", err.Error()))
	}
}

const prompt = "› "

// draw puts out the new lines, and below them the reply's unfinished line or
// the running calls, a line of status, and the input. Each gets a share of the screen's height.
func (c *chat) draw() {
	columns, height := sizeOf(c.screen.out)
	c.columns = columns
	share := max((height-2)/2, 1)

	var f footer
	if line := c.draft.unfinished(); line != "" {
		f.rows = wrap(line, columns)
	} else if c.busy() {
		f.rows = c.running(share)
	}
	f.rows = append(f.rows[max(len(f.rows)-share, 0):], "", c.paint(faint, clip(c.attached()+c.hint(), columns)))

	rows, row, column := c.editor.layout(columns - cells(prompt))
	top := max(row+1-share, 0)
	f.row, f.column = len(f.rows)+row-top, cells(prompt)+column
	for i := top; i < min(top+share, len(rows)); i++ {
		mark := "  "
		if i == 0 {
			mark = c.paint(bold, prompt)
		}
		f.rows = append(f.rows, mark+rows[i])
	}
	c.screen.update(c.lines.String(), f)
	c.lines.Reset()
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

func (c *chat) hint() string {
	switch q := c.question; {
	case c.busy():
		return c.live.describe(c.activity).String() + " · Enter steers · Ctrl-C aborts"
	case q == nil && c.rested != nil && c.rested.Unpublished != nil:
		return "Enter sends · /diff shows unpublished work · Ctrl-D leaves"
	case q == nil:
		return "Enter sends · /help · Ctrl-D leaves"
	case len(q.Always) > 0:
		return "Answer yes, no [REASON], always [PREFIX] · Ctrl-C withdraws"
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
