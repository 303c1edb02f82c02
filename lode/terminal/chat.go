package terminal

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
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
	c := newChat(ctx, session, opts)
	c.in, c.out = in, out
	p.divert(func(text string) { c.inbox.add(func() { c.say(text) }) })
	err := c.run()
	p.divert(nil)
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

// A chat is a Bubble Tea model. Its state belongs to the program's goroutine,
// and others reach it through the inbox.
type chat struct {
	ctx     context.Context
	stop    context.CancelCauseFunc
	session *lode.Session
	inbox   inbox
	helpers sync.WaitGroup

	view
	screen
	draft draft

	status   lode.Status    // the latest
	stale    bool           // the log has grown since
	rested   *lode.Status   // as of the last time that nothing ran
	question *lode.Question // pending, and shown
	activity activity       // zero while the session is at rest
	started  bool           // a run, at some time

	input  input
	menu   menu
	images []lode.Image // for the next message
	first  bool         // the input is to be entered as soon as the session is at rest
	// early is set if the text was begun before the question was shown, and so is not meant for it.
	early bool
}

func newChat(ctx context.Context, session *lode.Session, opts ChatOptions) *chat {
	colors := palette(opts.Color)
	c := &chat{
		session: session, inbox: inbox{ready: make(chan struct{}, 1)}, view: view{palette: colors},
		input: newInput(), images: slices.Clip(opts.Images), first: opts.Message != "",
	}
	c.ctx, c.stop = context.WithCancelCause(ctx)
	c.resize(80, 24)
	c.input.paste(opts.Message)
	return c
}

// errLeft ends a chat that has not failed.
var errLeft = errors.New("the user has left")

func (c *chat) run() (err error) {
	defer c.helpers.Wait()
	defer c.stop(errLeft)
	if c.status, err = c.session.Status(c.ctx); err != nil {
		return err
	}
	from := max(c.status.Entries-recap, 0)
	if from > 0 {
		c.say(c.note(fmt.Sprintf("%d earlier entries are not shown", from)))
	}
	c.helpers.Go(func() { c.watch(from) })
	for {
		if err := c.show(); err != nil || c.ctx.Err() != nil {
			return errors.Join(err, c.failure)
		}
		if err := suspend(c.ctx, c.in); err != nil || c.ctx.Err() != nil {
			return err
		}
	}
}

// watch waits for the chat to take each update. If it lags, as in the background, it misses only previews.
func (c *chat) watch(from int) {
	const ahead = 256
	room := make(chan struct{}, ahead)
	for u, err := range c.session.Watch(c.ctx, from) {
		if err != nil {
			c.inbox.add(func() { c.fail(err) })
			return
		}
		select {
		case room <- struct{}{}:
			c.inbox.add(func() { <-room; c.update(u) })
		case <-c.ctx.Done():
			return
		}
	}
}

// fail ends the chat with err, unless that only follows from its end.
func (c *chat) fail(err error) {
	if c.ctx.Err() == nil {
		c.failure = err
		c.stop(err)
	}
}

// An inbox holds what other goroutines want done in the chat's. Adding to it never
// waits, and unlike a message to a program it loses nothing while the chat is suspended.
type inbox struct {
	ready chan struct{}

	mu    sync.Mutex
	tasks []func()
}

func (b *inbox) add(task func()) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.tasks = append(b.tasks, task)
	b.wake()
}

func (b *inbox) wake() {
	select {
	case b.ready <- struct{}{}:
	default:
	}
}

func (b *inbox) drain() {
	b.mu.Lock()
	tasks := b.tasks
	b.tasks = nil
	b.mu.Unlock()
	for _, task := range tasks {
		task()
	}
}

func (c *chat) busy() bool { return c.activity != activity{} }

// begin counts the session as busy from now, so that a Ctrl-C right after Enter aborts.
func (c *chat) begin(label string) {
	if c.started = true; !c.busy() {
		c.activity = activity{label, time.Now()}
	}
}

func (c *chat) update(u lode.Update) {
	switch e := u.Entry; {
	case u.AtRest:
		c.activity = activity{}
		c.say(c.draft.abandon(c.view))
		c.showRest()
		if c.first {
			c.first = false
			c.submit()
		}
	case e != nil:
		if e.Type == lode.EntryAssistant {
			c.say(c.draft.finish(c.view, e.Text))
			c.lastModel = e.Model
		} else if e.Type != lode.EntryCall { // which may come at any time
			c.say(c.draft.abandon(c.view))
		}
		c.say(c.entry(c.live.entry(*e)))
		c.activity, c.stale = activityAfter(*e), true
	case u.Progress != nil:
		if result := c.live.progress(*u.Progress); result != nil {
			c.say(c.results(*result))
		}
	case u.Delta.Retry != nil:
		c.say(c.draft.abandon(c.view))
		c.activity.label = "waiting to try the model again"
	case u.Delta.Text != "":
		c.say(c.draft.add(c.view, u.Delta.Text))
		c.activity.label = "writing"
	case u.Delta.Reasoning != "":
		c.activity.label = "thinking"
	}
}

// refresh brings the status up to date, and reports whether it could.
func (c *chat) refresh() bool {
	status, err := c.session.Status(c.ctx)
	if c.stale = false; err == nil {
		c.status = status
	}
	c.complain(err)
	return err == nil
}

// showRest shows what became of the work since the last rest, and any new question.
func (c *chat) showRest() {
	if !c.refresh() {
		return
	}
	status := c.status
	if c.rested != nil && status.Entries > c.rested.Entries {
		for _, line := range outcome(*c.rested, status) {
			c.say(c.note(line))
		}
	}
	if q := status.Question; q != nil && (c.question == nil || c.question.ID != q.ID) {
		c.say(c.ask(q))
		c.early = !c.input.empty()
	}
	c.rested, c.question = &status, status.Question
}

func (c *chat) complain(err error) {
	if err != nil && c.ctx.Err() == nil {
		c.say(c.block(red, "[lode] ", strings.TrimPrefix(err.Error(), lode.ErrConflict.Error()+": ")))
	}
}
