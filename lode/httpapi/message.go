package httpapi

import (
	"cmp"

	"github.com/lode-agent/lode/lode"
	"github.com/lode-agent/lode/lode/internal/wire"
)

func (x *exchange) send() error {
	body, err := x.body()
	if err != nil {
		return err
	}
	msg, err := lode.ParseMessage(body)
	if err := cmp.Or(x.screen(body, msg.Change.Fields), err); err != nil {
		return err
	}
	var controlOnly bool
	if err := msg.Change.Fields.Decode("controlOnly", &controlOnly); err != nil {
		return invalidf("%w", err)
	}
	if err := cmp.Or(checkMessage(msg, controlOnly), x.mayDrive(msg.Change.Allow)); err != nil {
		return err
	}
	var sent wire.Sent[lode.Status]
	if controlOnly {
		err = x.session.Update(x.ctx, msg.Change)
	} else {
		sent.Queued, err = x.session.Send(x.ctx, msg)
	}
	if err != nil {
		return err
	}
	if sent.Session, err = x.session.Status(x.ctx); err != nil {
		return err
	}
	return x.reply(sent)
}

// checkMessage applies the rules that the engine does not have.
func checkMessage(msg lode.Message, controlOnly bool) error {
	c, fields := msg.Change, msg.Change.Fields
	var credentials lode.Fields
	if err := fields.Decode("credentials", &credentials); err != nil {
		return invalidf("%w", err)
	}
	switch {
	case controlOnly && c.Allow.IsZero() && !given(fields, "execution") && !given(fields, "budget") && !given(fields, "model") && c.Attended == nil && c.Hosts.IsZero():
		return invalidf("controlOnly needs tools, hosts, execution, budget, model or attended")
	case controlOnly && (len(msg.Images) > 0 || msg.Form.Schema() != nil):
		return invalidf("images and answerSchema cannot go with controlOnly, which discards the message")
	}
	return cmp.Or(forbid(fields, "a message", "buildContracts"), forbid(credentials, "credentials", "tools", "execution"))
}
