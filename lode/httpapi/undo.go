package httpapi

import (
	"context"

	"github.com/lode-agent/lode/lode"
)

func (x *exchange) undo() error { return x.move(x.session.Undo) }
func (x *exchange) redo() error { return x.move(x.session.Redo) }

// move changes files, so it is for those who may use all the session's tools.
func (x *exchange) move(move func(context.Context) (lode.UndoReport, error)) error {
	if err := x.mayDrive(lode.Allowlist{}); err != nil {
		return err
	}
	report, err := move(context.WithoutCancel(x.ctx)) // a client that leaves must not leave it half done
	if err != nil {
		return err
	}
	return x.reply(report)
}
