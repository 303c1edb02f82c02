package httpapi

import (
	"cmp"
	"strings"

	"github.com/lode-agent/lode/lode"
	"github.com/lode-agent/lode/lode/internal/wire"
)

func (x *exchange) send() error {
	req, fields, _, err := read[wire.Message](x)
	if err != nil {
		return err
	}
	msg := message(req, fields)
	msg.Change.Budget, err = fields.Budget()
	if err == nil {
		msg.Change.Hosts, err = fields.Hosts()
	}
	if err := cmp.Or(err, checkMessage(req, fields), x.mayDrive(msg.Change.Allow)); err != nil {
		return err
	}
	var sent wire.Sent[lode.Status]
	if req.ControlOnly {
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

func message(req wire.Message, fields lode.Fields) lode.Message {
	msg := lode.Message{Text: req.Text, Change: lode.Change{Attended: req.Attended, Fields: fields}}
	if req.MessageKey != nil {
		msg.Key = *req.MessageKey
	}
	if req.Agent != nil {
		msg.Change.Agent = *req.Agent
	}
	if req.Tools != nil {
		msg.Change.Allow = lode.Allow(req.Tools...)
	}
	return msg
}

// checkMessage applies the rules that the engine does not have.
func checkMessage(req wire.Message, fields lode.Fields) error {
	var credentials lode.Fields
	if err := fields.Decode("credentials", &credentials); err != nil {
		return invalidf("%w", err)
	}
	_, namesTools := fields["tools"]
	switch {
	case namesTools && req.Tools == nil: // null could mean every tool, or none
		return invalidf("tools must be an array of tool names")
	case req.ControlOnly && !namesTools && !given(fields, "execution") && !given(fields, "budget") && !given(fields, "model") && req.Attended == nil && req.Hosts == nil:
		return invalidf("controlOnly needs tools, hosts, execution, budget, model or attended")
	case req.ControlOnly && (strings.TrimSpace(req.Text) == "" || len(req.Text) > lode.MaxMessageBytes):
		return invalidf("text must not be blank or over %d bytes, even with controlOnly", lode.MaxMessageBytes)
	}
	return cmp.Or(forbid(fields, "a message", "buildContracts"), forbid(credentials, "credentials", "tools", "execution"))
}
