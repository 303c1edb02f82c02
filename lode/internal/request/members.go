package request

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/lode-agent/lode/lode/internal/budget"
	"github.com/lode-agent/lode/lode/internal/wire"
	"github.com/lode-agent/lode/policy"
	"github.com/lode-agent/lode/policy/egress"
	"github.com/lode-agent/lode/provider"
	"github.com/lode-agent/lode/repo"
)

// A Message is what a session request and a message have in common.
type Message struct {
	Object Object // all of the request

	Text         string
	Images       []provider.Image // with only their data
	AnswerSchema json.RawMessage
	Key          string

	Agent    string
	Tools    policy.Allowlist
	Hosts    egress.Hosts
	Attended *bool
	Budget   budget.Budget
}

// A Session is a request for a new session.
type Session struct {
	Message
	Source     repo.Source
	Approve    []string
	Background bool
}

// ParseSession reads a session request, whose message is optional.
func ParseSession(data []byte) (s Session, err error) {
	if err := s.parse(data, "requestKey"); err != nil {
		return s, err
	}
	var text *string
	o := s.Object
	err = cmp.Or(o.source(&s.Source), o.Decode("approve", &s.Approve), o.Decode("background", &s.Background), o.Decode("message", &text))
	if err == nil && text != nil {
		s.Text, err = *text, CheckText(*text)
	}
	return s, err
}

// ParseMessage reads a message.
func ParseMessage(data []byte) (m Message, err error) {
	if err := m.parse(data, "messageKey"); err != nil {
		return m, err
	}
	if err = m.Object.Decode("text", &m.Text); err == nil && m.Text == "" {
		err = errors.New("text is required")
	}
	return m, cmp.Or(err, CheckText(m.Text))
}

func (m *Message) parse(data []byte, keyName string) (err error) {
	if m.Object, err = Parse(data); err != nil {
		return err
	}
	o := m.Object
	err = cmp.Or(o.tools(&m.Tools), o.nonEmpty("agent", &m.Agent), o.nonEmpty(keyName, &m.Key),
		o.Decode("attended", &m.Attended), o.images(&m.Images), o.Decode("answerSchema", &m.AnswerSchema))
	if err == nil {
		m.Budget, err = o.Budget()
	}
	if err == nil {
		m.Hosts, err = o.Hosts()
	}
	return err
}

// tools refuses null, since that could be meant as "every tool" or as "none".
func (o Object) tools(list *policy.Allowlist) error {
	var names []string
	if _, ok := o["tools"]; !ok {
		return nil
	} else if o.Decode("tools", &names) != nil || names == nil {
		return errors.New("tools must be an array of tool names")
	} else if *list = policy.Allow(names...); len(list.Names()) != len(names) {
		return errors.New("tools has a duplicate: it names a tool twice")
	}
	return nil
}

// Hosts reads the member "hosts". Null is refused, as it is for tools.
func (o Object) Hosts() (hosts egress.Hosts, err error) {
	var patterns []string
	if _, ok := o["hosts"]; !ok {
		return hosts, nil
	} else if o.Decode("hosts", &patterns) != nil || patterns == nil {
		return hosts, errors.New("hosts must be an array of host names")
	} else if hosts, err = egress.Parse(patterns...); err != nil {
		return hosts, fmt.Errorf("hosts: %w", err)
	}
	return hosts, nil
}

// Budget reads the member "budget". A zero in it is refused, since it could be
// meant as "nothing" or as "no limit".
func (o Object) Budget() (b budget.Budget, err error) {
	var parts Object
	if err := o.Decode("budget", &parts); err != nil {
		return b, err
	}
	for name := range parts {
		var amount *float64
		if parts.Decode(name, &amount) != nil || amount != nil && *amount <= 0 || !slices.Contains([]string{"tokens", "credits", "seconds", "usd"}, name) {
			return b, fmt.Errorf("budget.%.64s: a budget has tokens, credits, seconds and usd, each a number above 0", name)
		}
	}
	if err := o.Decode("budget", &b); err != nil {
		return b, err
	}
	return b, b.Check()
}

func (o Object) source(s *repo.Source) error {
	var parts Object
	if err := o.Decode("source", &parts); err != nil {
		return err
	}
	if err := cmp.Or(parts.Decode("url", &s.URL), parts.Decode("branch", &s.Branch), parts.Decode("path", &s.Path)); err != nil {
		return fmt.Errorf("source.%w", err)
	}
	return nil
}

func (o Object) images(images *[]provider.Image) error {
	var uploads []wire.Upload
	if o.Decode("images", &uploads) != nil {
		return errors.New(`images must be an array of objects like {"data": "BASE64"}`)
	}
	for i, upload := range uploads {
		data, err := upload.Bytes()
		if err != nil {
			return fmt.Errorf("image %d: %w", i+1, err)
		}
		*images = append(*images, provider.Image{Data: data})
	}
	return nil
}
