package acp

import (
	"context"
	"errors"
	"strings"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/lode-agent/lode/lode"
)

// A command is a prompt that starts with a slash, and that lode answers itself.
// The entry that it adds to the log says what it did.
type command struct {
	name, description string
	run               func(*lode.Session, context.Context) error
}

func commands() []command {
	return []command{
		{"undo", "Put back the files that the last run changed", logged((*lode.Session).Undo)},
		{"redo", "Reverse the last undo", logged((*lode.Session).Redo)},
		{"compact", "Replace the conversation so far by a summary", (*lode.Session).Compact},
	}
}

// logged drops a report that is in the log too.
func logged(move func(*lode.Session, context.Context) (lode.UndoReport, error)) func(*lode.Session, context.Context) error {
	return func(s *lode.Session, ctx context.Context) error {
		_, err := move(s, ctx)
		return err
	}
}

func (v *view) commands() {
	var offered []sdk.AvailableCommand
	for _, c := range commands() {
		offered = append(offered, sdk.AvailableCommand{Name: c.name, Description: c.description})
	}
	v.notify(sdk.SessionUpdate{AvailableCommandsUpdate: &sdk.SessionAvailableCommandsUpdate{AvailableCommands: offered}})
}

// commandIn looks only at the first text, since editors may add the open file to any prompt.
func commandIn(blocks []sdk.ContentBlock) (_ command, arguments []string, ok bool) {
	for _, block := range blocks {
		if block.Text == nil {
			continue
		}
		words := strings.Fields(block.Text.Text)
		for _, c := range commands() {
			if len(words) > 0 && words[0] == "/"+c.name {
				return c, words[1:], true
			}
		}
		break
	}
	return command{}, nil, false
}

func (s *session) command(ctx context.Context, c command, arguments []string) error {
	if len(arguments) > 0 {
		return invalidf("/%s takes no arguments", c.name)
	}
	status, err := s.Status(ctx)
	if err == nil && status.Question != nil {
		err = s.Abort(ctx)
	}
	if err == nil {
		err = c.run(s.Session, ctx)
	}
	if errors.Is(err, lode.ErrConflict) { // such as nothing to undo, which is an answer and no fault
		s.view.note(strings.TrimPrefix(err.Error(), lode.ErrConflict.Error()+": "))
		return nil
	}
	return err
}
