package lode

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/lode-agent/lode/lode/internal/wire"
	"github.com/lode-agent/lode/policy/egress"
)

// A Spec describes a new session. Every field is optional.
type Spec struct {
	// Source is the branch of which the session gets a private checkout.
	Source Source
	// Dir, in place of a Source, is a directory that the session changes directly.
	Dir string
	// Background makes [Engine.Create] return before the checkout is ready.
	// Messages wait for it.
	Background bool

	// Agent is the name of one of [Config.Agents].
	Agent string
	// Model is a name in [Config.Models], or else one that a toolkit knows.
	Model string
	// Allow is the session's ceiling on tools. It can only be narrowed later.
	Allow Allowlist
	// Approve names tools, and effects such as [EffectCode], whose calls wait for
	// the user's yes as a [Question]. A tool that publishes, runs code or writes
	// files brings in every other that can. It allows nothing that Allow does not.
	Approve []string
	// Hosts is the session's ceiling on what its commands can reach through the
	// sandbox's proxy. It allows none by itself, and can only be narrowed later.
	Hosts egress.Hosts
	// Attended says that a person is there to ask. A command that wants a host
	// which nobody has allowed then waits for their answer, and is not refused.
	Attended bool
	// Budget ends a run with [EventOutOfBudget] before the session spends more.
	Budget Budget
	// Message starts the first run. Images and Form go with it, as in a [Message].
	Message string
	Images  []Image
	Form    Form

	// Owner and Labels are stored, and shown to toolkits.
	Owner  string
	Labels map[string]string
	// Key makes Create safe to retry: an equal Spec with the same owner and key
	// gets the same session, with its Message sent once and a failed checkout
	// tried again. It is 1 to 128 letters, digits, '_' or '-'.
	Key string
	// Fields are for toolkits, and are not stored.
	Fields Fields
}

// ParseSpec reads a session request: a JSON object with the optional members
// source (url, branch, path), agent, tools, approve, hosts, attended, budget,
// message, images, answerSchema, background and requestKey.
// The whole object becomes the Spec's Fields, so toolkits find their members
// there. A request cannot choose an owner or a directory.
func ParseSpec(request []byte) (Spec, error) {
	f, err := ParseFields(request)
	if err != nil {
		return Spec{}, err
	}
	var text *string
	msg, err := f.message("requestKey")
	change := msg.Change
	spec := Spec{
		Agent: change.Agent, Allow: change.Allow, Hosts: change.Hosts, Attended: orZero(change.Attended), Budget: change.Budget,
		Images: msg.Images, Form: msg.Form, Key: msg.Key, Fields: f,
	}
	err = cmp.Or(err, invalid(
		f.source(&spec.Source),
		f.Decode("approve", &spec.Approve),
		f.Decode("background", &spec.Background),
		f.Decode("message", &text)))
	if err == nil && text != nil {
		spec.Message, err = *text, checkText(*text)
	}
	return spec, err
}

// ParseMessage reads a JSON object with the member text, and the optional members
// images, answerSchema, messageKey, agent, tools, hosts, attended and budget.
// The whole object becomes the Fields of the message's Change.
func ParseMessage(request []byte) (Message, error) {
	f, err := ParseFields(request)
	if err != nil {
		return Message{}, err
	}
	msg, err := f.message("messageKey")
	if err = cmp.Or(err, invalid(f.Decode("text", &msg.Text))); err == nil && msg.Text == "" {
		err = invalidf("text is required")
	}
	return msg, cmp.Or(err, checkText(msg.Text))
}

// message reads the members that a session request and a message have in common.
func (f Fields) message(keyName string) (msg Message, err error) {
	c := &msg.Change
	c.Fields = f
	err = invalid(
		f.tools(&c.Allow), f.nonEmpty("agent", &c.Agent), f.nonEmpty(keyName, &msg.Key),
		f.Decode("attended", &c.Attended), f.images(&msg.Images), f.form(&msg.Form))
	if err == nil {
		c.Budget, err = f.Budget()
	}
	if err == nil {
		c.Hosts, err = f.Hosts()
	}
	return msg, err
}

// invalid returns the first error, if there is one, as an [ErrInvalid].
func invalid(errs ...error) error {
	if err := cmp.Or(errs...); err != nil {
		return invalidf("%w", err)
	}
	return nil
}

// ParseFields reads a JSON object. Blank text counts as an empty one.
func ParseFields(data []byte) (Fields, error) {
	data, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	if err != nil || !utf8.Valid(data) {
		return nil, invalidf("the JSON is not valid UTF-8")
	}
	f := Fields{}
	if len(bytes.TrimSpace(data)) == 0 {
		return f, nil
	}
	err = json.Unmarshal(data, &f)
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		line := 1 + bytes.Count(data[:syntax.Offset], []byte("\n"))
		return nil, invalidf("not valid JSON at line %d: %w", line, err)
	} else if err != nil || f == nil {
		return nil, invalidf("the JSON is not an object")
	}
	return f, nil
}

// tools reads the member "tools". Null is refused, since it could be meant as
// "every tool" or as "none".
func (f Fields) tools(list *Allowlist) error {
	var names []string
	if _, ok := f["tools"]; !ok {
		return nil
	} else if f.Decode("tools", &names) != nil || names == nil {
		return errors.New("tools must be an array of tool names")
	} else if *list = Allow(names...); len(list.Names()) != len(names) {
		return errors.New("tools has a duplicate: it names a tool twice")
	}
	return nil
}

func (f Fields) source(s *Source) error {
	var parts Fields
	if err := f.Decode("source", &parts); err != nil {
		return err
	}
	if err := cmp.Or(parts.Decode("url", &s.URL), parts.Decode("branch", &s.Branch), parts.Decode("path", &s.Path)); err != nil {
		return fmt.Errorf("source.%w", err)
	}
	return nil
}

func (f Fields) nonEmpty(name string, text *string) error {
	if string(f[name]) == `""` {
		return fmt.Errorf("%s is empty", name)
	}
	return f.Decode(name, text)
}

// images reads only the data of each: the engine finds out the rest.
func (f Fields) images(images *[]Image) error {
	var uploads []wire.Upload
	if f.Decode("images", &uploads) != nil {
		return errors.New(`images must be an array of objects like {"data": "BASE64"}`)
	}
	for i, upload := range uploads {
		data, err := upload.Bytes()
		if err != nil {
			return fmt.Errorf("image %d: %w", i+1, err)
		}
		*images = append(*images, Image{Data: data})
	}
	return nil
}

func (f Fields) form(form *Form) error {
	var schema json.RawMessage
	if err := f.Decode("answerSchema", &schema); err != nil || schema == nil {
		return err
	}
	if *form = FormFromSchema(schema); form.err != nil {
		return fmt.Errorf("answerSchema: %w", form.err)
	}
	return nil
}

// maxNames bounds a list of tools in a request.
const maxNames = 10_000

// Hosts reads the member "hosts". Null is refused, as it is for tools.
func (f Fields) Hosts() (hosts egress.Hosts, err error) {
	var patterns []string
	if _, ok := f["hosts"]; !ok {
		return hosts, nil
	} else if f.Decode("hosts", &patterns) != nil || patterns == nil {
		return hosts, invalidf("hosts must be an array of host names")
	} else if hosts, err = egress.Parse(patterns...); err != nil {
		return hosts, invalidf("hosts: %w", err)
	}
	return hosts, nil
}

var keyPattern = regexp.MustCompile(`^[A-Za-z0-9_-]*$`)

func checkKey(key string) error {
	if len(key) > 128 || !keyPattern.MatchString(key) {
		return invalidf("a retry key is 1 to 128 letters, digits, '_' or '-'")
	}
	return nil
}

func checkText(text string) error {
	switch {
	case len(text) > MaxMessageBytes:
		return invalidf("the message has %d bytes, and the limit is %d", len(text), MaxMessageBytes)
	case strings.TrimSpace(text) == "":
		return invalidf("the message is blank")
	case !utf8.ValidString(text):
		return invalidf("the message is not valid UTF-8")
	}
	return nil
}
