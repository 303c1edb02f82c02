package httpapi

import (
	"cmp"
	"slices"
	"strings"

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
	if controlOnly {
		err = x.checkControl(msg)
	}
	if err := cmp.Or(err, x.mayDrive(msg.Change.Allow)); err != nil {
		return err
	}
	var sent wire.Sent[lode.Status]
	if controlOnly {
		err = x.session.Once(msg.Key).Update(x.ctx, msg.Change)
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

// checkControl refuses a message whose sender would be misled by its being discarded.
func (x *exchange) checkControl(msg lode.Message) error {
	c, fields := msg.Change, append(x.h.engine.Controls(), "budget", "model")
	changes := slices.ContainsFunc(fields, func(name string) bool { return given(c.Fields, name) })
	switch {
	case len(msg.Images) > 0 || msg.Form.Schema() != nil:
		return invalidf("images and answerSchema cannot go with controlOnly, which discards the message")
	case c.Agent == "" && c.Allow.IsZero() && c.Hosts.IsZero() && c.Attended == nil && !changes:
		return invalidf("controlOnly needs tools, hosts, %s, agent or attended", strings.Join(fields, ", "))
	}
	return nil
}
