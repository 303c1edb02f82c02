package httpapi

import (
	"cmp"
	"context"

	"github.com/lode-agent/lode/lode"
)

func (x *exchange) undo() error { return x.move(lode.Once.Undo) }
func (x *exchange) redo() error { return x.move(lode.Once.Redo) }

// move changes files, so it is for those who may use all the session's tools.
func (x *exchange) move(move func(lode.Once, context.Context) (lode.UndoReport, error)) error {
	once, err := x.once()
	if err := cmp.Or(err, x.mayDrive(lode.Allowlist{})); err != nil {
		return err
	}
	report, err := move(once, context.WithoutCancel(x.ctx)) // a client that leaves must not leave it half done
	if err != nil {
		return err
	}
	return x.reply(report)
}
