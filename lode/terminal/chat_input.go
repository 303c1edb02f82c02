package terminal

import (
	"errors"
	"fmt"
	"strings"

	tea "charm.land/bubbletea/v2"

	"github.com/lode-agent/lode/lode"
)

// press takes a key or a paste.
func (c *chat) press(msg tea.Msg) {
	switch msg := msg.(type) {
	case tea.PasteMsg:
		c.paste(msg.Content)
	case tea.KeyPressMsg:
		if c.steerMenu(msg.String()) {
			return
		}
		c.pressKey(msg)
	}
	c.early = c.early && !c.input.empty()
	c.suggest()
}

func (c *chat) pressKey(key tea.KeyPressMsg) {
	switch name := key.String(); {
	case name == "enter":
		c.submit()
	case name == "ctrl+c":
		c.interrupt()
	case name == "ctrl+d" && c.input.empty():
		c.stop(errLeft)
	case name == "ctrl+z":
		c.suspending, _ = jobControl(c.in) // a server's pseudo-terminal has no jobs
	default:
		c.input.press(key)
	}
}

var lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n")

func (c *chat) paste(text string) {
	text = lineEnds.Replace(strings.TrimPrefix(text, "\ufeff"))
	if len(c.input.text())+len(text) > lode.MaxMessageBytes {
		c.complain(fmt.Errorf("that would take the message over its limit of %d bytes", lode.MaxMessageBytes))
		return
	}
	c.input.paste(text)
}

func (c *chat) interrupt() {
	switch {
	case c.busy(), c.question != nil && c.input.empty():
		if err := c.session.Abort(c.ctx); !errors.Is(err, lode.ErrConflict) { // or the run has just ended
			c.complain(err)
		}
	case !c.input.empty():
		c.input.set("")
	case len(c.images) > 0:
		c.images = nil
	default:
		c.say(c.note("nothing is running; Ctrl-D leaves"))
	}
}

// submit leaves the text in the input unless it is taken, or is a command.
func (c *chat) submit() {
	text := c.input.text()
	var err error
	switch cmd, argument, isCommand := commandIn(text); {
	case strings.TrimSpace(text) == "":
		return
	case isCommand:
		c.complain(c.obey(cmd, argument))
	case c.question != nil:
		err = c.answer(strings.TrimSpace(text))
	case commandLike.MatchString(text):
		err = fmt.Errorf("there is no command %s: see /help, or put a space before it to send it", strings.TrimSpace(text))
	default:
		err = c.send(text)
	}
	if c.complain(err); err == nil {
		c.input.sent()
	}
}

func (c *chat) send(text string) error {
	msg := lode.Message{Text: text, Images: c.images}
	c.addPictures(&msg)
	c.addFiles(&msg)
	queued, err := c.session.Send(c.ctx, msg)
	if err != nil {
		return err
	} else if queued {
		c.say(c.note(clip("for the next step: "+text, c.columns-len("[lode] "))))
	}
	c.images = nil
	c.begin("starting")
	return nil
}

func (c *chat) answer(text string) error {
	if c.early {
		c.early = false
		return errors.New("you began this before the question came: press Enter again to answer with it, or Ctrl-C to clear it")
	}
	// After a stale answer the log says so, and the run goes on to ask again.
	if err := c.session.Answer(c.ctx, c.question.ID, choice(c.question, text)); err != nil && !errors.Is(err, lode.ErrStale) {
		return err
	}
	c.question = nil
	c.begin("starting")
	return nil
}
