package lode

import (
	"encoding/json"
	"fmt"

	"github.com/lode-agent/lode/lode/internal/request"
	"github.com/lode-agent/lode/lode/internal/wire"
	"github.com/lode-agent/lode/policy/egress"
)

// A Spec describes a new session. Every field is optional.
type Spec struct {
	// Source is the branch of which the session gets a private checkout.
	Source Source
	// Dir, in place of a Source, is a directory that the session changes directly. It can write neither
	// .git nor .lode there, and can neither read nor remove secrets such as .env: see [InPlace] and [repo.Guard].
	Dir string
	// Path is the project directory, where relative paths start, as a slash path below Dir.
	Path string
	// AllowSecrets names files in Dir that the session may use although they seem to hold
	// secrets, as a .gitignore there would name them. "*" allows all.
	AllowSecrets []string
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
func ParseSpec(data []byte) (Spec, error) {
	r, err := request.ParseSession(data)
	msg, err := messageOf(r.Message, err)
	return Spec{
		Source: r.Source, Background: r.Background, Agent: r.Agent, Allow: r.Tools, Approve: r.Approve, Hosts: r.Hosts, Attended: wire.OrZero(r.Attended),
		Budget: Budget(r.Budget), Message: r.Text, Images: r.Images, Form: msg.Form, Key: r.Key, Fields: Fields(r.Object),
	}, err
}

// ParseMessage reads a JSON object with the member text, and the optional members
// images, answerSchema, messageKey, agent, tools, hosts, attended and budget.
// The whole object becomes the Fields of the message's Change.
func ParseMessage(data []byte) (Message, error) { return messageOf(request.ParseMessage(data)) }

func messageOf(r request.Message, err error) (Message, error) {
	msg := Message{Text: r.Text, Images: r.Images, Key: r.Key, Change: Change{
		Agent: r.Agent, Allow: r.Tools, Hosts: r.Hosts, Attended: r.Attended, Budget: Budget(r.Budget), Fields: Fields(r.Object),
	}}
	if err == nil && r.AnswerSchema != nil {
		if msg.Form = FormFromSchema(r.AnswerSchema); msg.Form.err != nil {
			err = fmt.Errorf("answerSchema: %w", msg.Form.err)
		}
	}
	return msg, invalid(err)
}

// Fields are the members of a JSON object. They carry the parts of a request
// or a status that belong to toolkits.
type Fields map[string]json.RawMessage

// ParseFields reads a JSON object. Blank text counts as an empty one.
func ParseFields(data []byte) (Fields, error) {
	o, err := request.Parse(data)
	return Fields(o), invalid(err)
}

// Decode stores the named field in v, unless it is absent or null.
func (f Fields) Decode(name string, v any) error { return request.Object(f).Decode(name, v) }

// Hosts reads the member "hosts". Null is refused, since it could be meant as "any" or as "none".
func (f Fields) Hosts() (egress.Hosts, error) {
	hosts, err := request.Object(f).Hosts()
	return hosts, invalid(err)
}

// Budget reads the member "budget". A zero in it is refused, since it could be
// meant as "nothing" or as "no limit".
func (f Fields) Budget() (Budget, error) {
	b, err := request.Object(f).Budget()
	return Budget(b), invalid(err)
}
