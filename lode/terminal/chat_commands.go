package terminal

import (
	"context"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"

	"github.com/lode-agent/lode/lode"
	"github.com/lode-agent/lode/tool"
)

// A command is what a line that starts with a slash can ask for.
type command struct {
	name, argument, help string
	do                   func(c *chat, argument string) error
}

func commands() []command {
	return []command{
		{"/diff", "", "shows what the session has changed and not published", (*chat).showDiff},
		{"/undo", "", "puts back what the last run changed", func(c *chat, _ string) error { return c.reverse(c.session.Undo) }},
		{"/redo", "", "reverses an /undo", func(c *chat, _ string) error { return c.reverse(c.session.Redo) }},
		{"/compact", "", "has the conversation summarized, to free the context", (*chat).compact},
		{"/clear", "", "starts a fresh conversation, on the same files", func(c *chat, _ string) error { return c.session.Clear(c.ctx) }},
		{"/model", "[NAME]", "shows the model, or switches it", (*chat).chooseModel},
		{"/cost", "", "shows the cost, the tokens and the context", (*chat).showCost},
		{"/status", "", "shows the session's status", (*chat).showStatus},
		{"/image", "FILE", "attaches an image to the next message", (*chat).attach},
		{"/grants", "", "lists what you have allowed with always", (*chat).showGrants},
		{"/revoke", "ID", "ends one of those grants", (*chat).revoke},
		{"/help", "", "lists the keys and commands", (*chat).showHelp},
		{"/exit", "", "leaves; the session can be resumed", func(c *chat, _ string) error { c.stop(errLeft); return nil }},
	}
}

const keysHelp = `Enter          sends; during a run, it steers the next step
Ctrl-J         starts a new line, as does Alt-Enter
Up, Down       recall earlier messages
@FILE          gives the model a file; Tab completes it
Ctrl-C         aborts the run, or clears the input, or withdraws the question
Ctrl-Z         suspends; bg lets the run go on, and fg comes back
Ctrl-D         leaves
`

var commandLike = regexp.MustCompile(`^/[A-Za-z?]+\s*$`)

// commandIn finds the command that text is. With a space before it, it is a message.
func commandIn(text string) (_ command, argument string, ok bool) {
	name, argument, _ := strings.Cut(strings.TrimRight(text, " \t\n"), " ")
	if name == "/quit" {
		name = "/exit"
	}
	for _, cmd := range commands() {
		if cmd.name == name {
			return cmd, strings.TrimSpace(argument), true
		}
	}
	return command{}, "", false
}

func (c *chat) obey(cmd command, argument string) error {
	switch {
	case argument != "" && cmd.argument == "":
		return fmt.Errorf("%s takes nothing after it; put a space before it to send this as a message", cmd.name)
	case argument == "" && cmd.argument != "" && !strings.HasPrefix(cmd.argument, "["):
		return fmt.Errorf("type %s %s, which %s", cmd.name, cmd.argument, cmd.help)
	}
	c.say("\n" + c.block(faint, prompt, strings.TrimSpace(cmd.name+" "+argument)))
	return cmd.do(c, argument)
}

// write shows what f writes.
func (c *chat) write(f func(io.Writer) error) error {
	var text strings.Builder
	err := f(&text)
	c.say(Escape(text.String()))
	return err
}

func (c *chat) showHelp(string) error {
	c.say(keysHelp)
	for _, cmd := range commands() {
		c.say(fmt.Sprintf("%-14s %s\n", cmd.name+" "+cmd.argument, cmd.help))
	}
	return nil
}

func (c *chat) showDiff(string) error {
	var patch strings.Builder
	err := c.session.Diff(c.ctx, &patch)
	if err == nil {
		c.say(c.diff(patch.String()))
	}
	return err
}

// reverse undoes or redoes. The log's event says what that did.
func (c *chat) reverse(do func(context.Context) (lode.UndoReport, error)) error {
	_, err := do(c.ctx)
	return err
}

// compact does not wait, so that Ctrl-C can abort it.
func (c *chat) compact(string) error {
	c.begin("compacting")
	c.helpers.Go(func() {
		err := c.session.Compact(c.ctx)
		c.inbox.add(func() {
			if !c.refresh() || c.status.State != lode.StateRunning {
				c.activity = activity{}
			}
			if !errors.Is(err, lode.ErrAborted) && (err == nil || err.Error() != c.status.Error) { // those are in the log
				c.complain(err)
			}
		})
	})
	return nil
}

func (c *chat) chooseModel(name string) error {
	if name == "" {
		c.say(c.note("the model is " + c.model() + "; /model PROVIDER/NAME switches it"))
		return nil
	}
	c.stale = true
	return c.session.Update(c.ctx, lode.Change{Model: name})
}

func (c *chat) showCost(string) error {
	c.refresh()
	rows := usageRows(c.status)
	if c.status.Spent.USD == 0 && c.status.Usage.Total() > 0 {
		rows = append(rows, []string{"cost", "not known: the model has no price"})
	} else if c.status.Spent.USD == 0 {
		rows = append(rows, []string{"cost", Dollars(0)})
	}
	return c.write(func(w io.Writer) error { return writeTable(w, rows) })
}

func (c *chat) showStatus(string) error {
	c.refresh()
	return c.write(func(w io.Writer) error { return WriteStatus(w, c.status) })
}

func (c *chat) attach(path string) error {
	if len(c.images) >= tool.MaxImages {
		return errTooManyImages
	}
	images, err := ReadImages(typedPath(path))
	c.images = append(c.images, images...)
	return err
}

func (c *chat) showGrants(string) error {
	grants, err := c.session.Grants(c.ctx)
	if err != nil {
		return err
	} else if len(grants) == 0 {
		c.say(c.note("no grant holds for this session"))
		return nil
	}
	return c.write(func(w io.Writer) error { return WriteGrants(w, grants) })
}

func (c *chat) revoke(digits string) error {
	grants, err := c.session.Grants(c.ctx)
	if err != nil {
		return err
	}
	grant, err := FindGrant(grants, digits)
	if err != nil {
		return err
	}
	if err = c.session.Revoke(c.ctx, grant.ID); err == nil {
		c.say(c.note("revoked " + grant.ID))
	}
	return err
}
