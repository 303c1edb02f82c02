package wire

import "encoding/json"

// MaxBodyBytes is the default bound on a request, apart from its images.
const MaxBodyBytes = 4 << 20

// Create asks for a session. The server reads it with lode.ParseSpec.
type Create struct {
	Source       Origin          `json:"source"`
	Agent        string          `json:"agent,omitzero"`
	Tools        []string        `json:"tools,omitzero" jsonschema:"uniqueItems=true" jsonschema_description:"The session's ceiling on tools. Left out, it is all that the caller may use."`
	Approve      []string        `json:"approve,omitzero" jsonschema_description:"Tools and effects, such as effect:code, whose calls wait for approval."`
	Hosts        []string        `json:"hosts,omitzero" jsonschema_description:"The session's ceiling on the hosts that commands may reach. It allows none by itself."`
	Attended     bool            `json:"attended,omitzero" jsonschema_description:"A person is there, so an unlisted host, or a publish that needs a grant, is a question."`
	Budget       Budget          `json:"budget,omitzero" jsonschema_description:"What the session may spend. A part left out has no limit."`
	Message      string          `json:"message,omitzero" jsonschema_description:"Starts the first run."`
	Images       []Upload        `json:"images,omitzero" jsonschema:"maxItems=8" jsonschema_description:"They go with the message."`
	AnswerSchema json.RawMessage `json:"answerSchema,omitzero" jsonschema_description:"A JSON Schema of an object. The run must end with such an answer, which the status then has."`
	Background   bool            `json:"background,omitzero" jsonschema_description:"Answer before the checkout is ready."`
	RequestKey   string          `json:"requestKey,omitzero" jsonschema:"pattern=^[A-Za-z0-9_-]+$,maxLength=128" jsonschema_description:"Makes the request safe to retry."`
}

// Origin is the source of a new session.
type Origin struct {
	URL    string `json:"url"`
	Branch string `json:"branch"`
	Path   string `json:"path,omitzero" jsonschema_description:"The project's directory. Left out, it is the root."`
}

// Message is something that the user says, with changes to the session.
// The server reads it with lode.ParseMessage.
type Message struct {
	Text         string          `json:"text"`
	Images       []Upload        `json:"images,omitzero" jsonschema:"maxItems=8" jsonschema_description:"They go with the message."`
	AnswerSchema json.RawMessage `json:"answerSchema,omitzero" jsonschema_description:"A JSON Schema of an object. The run must end with such an answer, which the status then has."`
	Agent        string          `json:"agent,omitzero" jsonschema_description:"Switches the agent, which is not possible during a run."`
	Tools        []string        `json:"tools,omitzero" jsonschema:"uniqueItems=true" jsonschema_description:"Some of the session's tools, which replace them for good."`
	Hosts        []string        `json:"hosts,omitzero" jsonschema_description:"Some of the session's hosts, which replace them for good."`
	Attended     *bool           `json:"attended,omitzero" jsonschema_description:"Whether a person is there to ask."`
	Budget       Budget          `json:"budget,omitzero" jsonschema_description:"Replaces the session's budget."`
	ControlOnly  bool            `json:"controlOnly,omitzero" jsonschema_description:"Apply the changes and discard the text."`
	MessageKey   string          `json:"messageKey,omitzero" jsonschema:"pattern=^[A-Za-z0-9_-]+$,maxLength=128" jsonschema_description:"Makes the request safe to retry."`
}

// Answer answers the pending question.
type Answer struct {
	ID         *string `json:"id,omitzero" validate:"required" jsonschema:"required"`
	Answer     *string `json:"answer,omitzero" validate:"required" jsonschema:"required" jsonschema_description:"About a call or a host, it may also be no: REASON. If the question has prefixes in always, it may be always, or always: PREFIX."`
	RequestKey string  `json:"requestKey,omitzero" jsonschema:"pattern=^[A-Za-z0-9_-]+$,maxLength=128" jsonschema_description:"Makes the request safe to retry."`
}

// Fork asks for a copy of a session.
type Fork struct {
	At         *int   `json:"at,omitzero" validate:"required" jsonschema:"required,minimum=0" jsonschema_description:"The index of the last entry that the copy has."`
	RequestKey string `json:"requestKey,omitzero" jsonschema:"pattern=^[A-Za-z0-9_-]+$,maxLength=128" jsonschema_description:"Makes the request safe to retry."`
}

// Keyed is a request with no more to it than a key.
type Keyed struct {
	RequestKey string `json:"requestKey,omitzero" jsonschema:"pattern=^[A-Za-z0-9_-]+$,maxLength=128" jsonschema_description:"Makes the request safe to retry."`
}

// AskAgain asks for a fresh question about a publish.
type AskAgain struct {
	ID *string `json:"id,omitzero" validate:"required" jsonschema:"required" jsonschema_description:"That of the question."`
}

// Refresh carries fresh credentials. All its members are toolkits'.
type Refresh struct{}
