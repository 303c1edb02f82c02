package terminal

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"time"

	"github.com/lode-agent/lode/lode"
	"github.com/lode-agent/lode/tool"
)

const help = `Enter        sends the message; during a run, the model gets it before its next step
Ctrl-J       starts a new line, as do Alt-Enter and the line ends in a paste
Up, Down     recall earlier messages
Ctrl-C       aborts the run, or withdraws the question, or clears the input, and then its images
Ctrl-Z       suspends; bg lets the run go on, and fg comes back
Ctrl-D       leaves, as does /exit; the session can be resumed
/diff        shows the unpublished changes
/image FILE  attaches an image to the next message
/grants      lists the commands and hosts that you have allowed
/revoke ID   ends one of those grants
/model NAME  switches the model, to provider/name or another on the same server
/status      shows the session's status`

func (c *chat) press(ctx context.Context, k key) {
	switch {
	case k.action == deleteOrLeave && len(c.editor.text) == 0:
		c.leaving = true
	case k.action == submit:
		c.submit(ctx)
	case k.action == interrupt:
		c.interrupt(ctx)
	case len(k.text) > 0 && len(c.editor.String())+len(k.text) > lode.MaxMessageBytes:
		c.complain(fmt.Errorf("that would take the message over its limit of %d bytes", lode.MaxMessageBytes))
	default:
		c.editor.press(k)
	}
	c.early = c.early && len(c.editor.text) > 0
}

func (c *chat) interrupt(ctx context.Context) {
	switch {
	case c.busy(), c.question != nil && len(c.editor.text) == 0:
		if err := c.session.Abort(ctx); !errors.Is(err, lode.ErrConflict) { // or the run has just ended
			c.complain(err)
		}
	case len(c.editor.text) > 0:
		c.editor.set("")
	case len(c.images) > 0:
		c.images = nil
	default:
		c.say(c.note("nothing is running; Ctrl-D leaves"))
	}
}

var commandLike = regexp.MustCompile(`^/[a-z?]+ *$`)

// submit leaves the text in the editor unless it is taken.
func (c *chat) submit(ctx context.Context) {
	text := c.editor.String()
	var err error
	switch word := strings.TrimSpace(text); {
	case word == "":
		return
	case word == "/help":
		c.say(c.block(faint, "", help))
	case word == "/diff":
		err = c.showDiff(ctx)
	case word == "/status":
		err = c.showStatus(ctx)
	case word == "/grants":
		err = c.showGrants(ctx)
	case word == "/revoke":
		err = errors.New("name a grant, as in /revoke 3f2a; /grants lists them")
	case strings.HasPrefix(text, "/revoke "):
		err = c.revoke(ctx, strings.TrimSpace(strings.TrimPrefix(word, "/revoke")))
	case word == "/image":
		err = errors.New("name a file, as in /image screenshot.png")
	case strings.HasPrefix(text, "/image "):
		err = c.attach(strings.TrimSpace(strings.TrimPrefix(word, "/image")))
	case word == "/model":
		err = errors.New("name one, as in /model provider/name; /status shows the current one")
	case strings.HasPrefix(text, "/model "):
		err = c.session.Update(ctx, lode.Change{Model: strings.TrimSpace(strings.TrimPrefix(word, "/model"))})
	case word == "/exit", word == "/quit":
		c.leaving = true
	case c.question != nil:
		err = c.answer(ctx, word)
	case commandLike.MatchString(text):
		err = fmt.Errorf("there is no command %s: see /help, or put a space before it to send it", word)
	default:
		err = c.send(ctx, text)
	}
	if c.complain(err); err == nil {
		c.editor.sent()
	}
}

func (c *chat) send(ctx context.Context, text string) error {
	queued, err := c.session.Send(ctx, lode.Message{Text: text, Images: c.images})
	if err != nil {
		return err
	} else if queued {
		c.say(c.note(clip("for the next step: "+text, c.columns-len("[lode] "))))
	}
	c.images = nil
	c.begin()
	return nil
}

func (c *chat) attach(path string) error {
	if len(c.images) >= tool.MaxImages {
		return errTooManyImages
	}
	images, err := ReadImages(typedPath(path))
	c.images = append(c.images, images...)
	return err
}

func (c *chat) answer(ctx context.Context, text string) error {
	if c.early {
		c.early = false
		return errors.New("you began this before the question came: press Enter again to answer with it, or Ctrl-C to clear it")
	}
	if err := c.session.Answer(ctx, c.question.ID, choice(c.question, text)); err != nil {
		return err
	}
	c.question = nil
	c.begin()
	return nil
}

// begin counts the session as busy from now, so that a Ctrl-C right after Enter aborts.
func (c *chat) begin() {
	if c.started = true; !c.busy() {
		c.activity = activity{"starting", time.Now()}
	}
}

func (c *chat) showDiff(ctx context.Context) error {
	var patch strings.Builder
	err := c.session.Diff(ctx, &patch)
	if err == nil {
		c.say(c.diff(patch.String()))
	}
	return err
}

func (c *chat) showStatus(ctx context.Context) error {
	status, err := c.session.Status(ctx)
	if err != nil {
		return err
	}
	var table strings.Builder
	err = WriteStatus(&table, status)
	c.say(Escape(table.String()))
	return err
}

func (c *chat) showGrants(ctx context.Context) error {
	grants, err := c.session.Grants(ctx)
	if err != nil {
		return err
	} else if len(grants) == 0 {
		c.say(c.note("no grant holds for this session"))
		return nil
	}
	var table strings.Builder
	err = WriteGrants(&table, grants)
	c.say(Escape(table.String()))
	return err
}

func (c *chat) revoke(ctx context.Context, digits string) error {
	grants, err := c.session.Grants(ctx)
	if err != nil {
		return err
	}
	grant, err := FindGrant(grants, digits)
	if err != nil {
		return err
	}
	if err = c.session.Revoke(ctx, grant.ID); err == nil {
		c.say(c.note("revoked " + grant.ID))
	}
	return err
}
