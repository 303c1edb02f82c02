// Package wire holds the JSON shapes of the HTTP API. The engine, the server,
// the client and the OpenAPI document all take them from here.
//
// A member that may be left out is tagged omitzero. A pointer or map that is
// not so tagged may be null.
package wire

import (
	"encoding/json"

	"github.com/lode-agent/lode/policy/sandbox"
	"github.com/lode-agent/lode/provider"
	"github.com/lode-agent/lode/repo"
	"github.com/lode-agent/lode/tool"
)

// Status is a session's status: what is absent is null, never left out.
type Status struct {
	ID         string            `json:"id" jsonschema:"pattern=^[0-9a-f]{32}$"`
	Created    int64             `json:"created" jsonschema_description:"Unix milliseconds."`
	Owner      *string           `json:"owner"`
	Labels     map[string]string `json:"labels"`
	RequestKey *string           `json:"requestKey"`
	Title      string            `json:"title" jsonschema_description:"The start of the first message, on one line: at most 200 characters."`
	Updated    int64             `json:"updated" jsonschema_description:"When the state last changed, in Unix milliseconds."`
	Needs      *string           `json:"needs" jsonschema_description:"Why the session waits for a person: question, approval, refused, budget, interrupted or failure."`

	State    string          `json:"state" jsonschema:"enum=opening,enum=failed,enum=waiting,enum=running,enum=idle" jsonschema_description:"Failed means that the checkout failed. A run that fails leaves the session idle, with error set."`
	Steps    *int            `json:"steps" jsonschema_description:"The model's replies in the run in progress."`
	Queued   int             `json:"queued" jsonschema_description:"Messages that wait for the next step."`
	Queue    []Queued        `json:"queue" jsonschema_description:"Those messages, the oldest first."`
	Entries  int             `json:"entries" jsonschema_description:"The length of the log."`
	Error    *string         `json:"error" jsonschema_description:"Why the last run or the checkout failed."`
	Question *Pending        `json:"question"`
	Answer   json.RawMessage `json:"answer,omitzero" jsonschema_description:"The latest run's answer, if its message had an answerSchema."`
	Todos    []Todo          `json:"todos"`
	Usage    provider.Usage  `json:"usage"`
	Context  Context         `json:"context"`
	Budget   Budget          `json:"budget"`
	Spent    Budget          `json:"spent"`

	Source             repo.Source `json:"source"`
	Checkout           string      `json:"checkout" jsonschema:"enum=opening,enum=ready,enum=failed"`
	Workspace          Workspace   `json:"workspace"`
	Unpublished        []string    `json:"unpublished,omitempty" jsonschema_description:"The first 100 files that the latest run left unpublished."`
	Changed            []string    `json:"changed,omitempty" jsonschema_description:"The first 100 files that the latest run changed, until an undo or redo."`
	Size               int64       `json:"size" jsonschema_description:"About how many bytes deleting the session would free on the machine that answers, as of the end of its latest run."`
	Pruned             bool        `json:"pruned,omitzero" jsonschema_description:"The checkout has been freed, and the next message makes another."`
	BackgroundCheckout bool        `json:"backgroundCheckout" jsonschema_description:"Always true: it advertises the feature."`

	Agent    string        `json:"agent"`
	Tools    []string      `json:"tools" jsonschema_description:"The session's allowlist, whatever its agent."`
	Approve  []string      `json:"approve" jsonschema_description:"The tools and effects whose calls wait for approval."`
	Hosts    []string      `json:"hosts,omitzero" jsonschema_description:"The session's ceiling on hosts, if it has one."`
	Attended bool          `json:"attended,omitzero"`
	Sandbox  *sandbox.Info `json:"sandbox" jsonschema_description:"How commands are confined. Null if they are refused."`
}

// Queued is a message that waits for the next step.
type Queued struct {
	ID     string           `json:"id" jsonschema_description:"Its messageKey, if it has one."`
	Text   string           `json:"text" jsonschema_description:"The first 16 KiB."`
	Cut    bool             `json:"cut,omitzero" jsonschema_description:"The text is longer."`
	Images []provider.Image `json:"images,omitempty"`
}

// Context says how full the model's context is.
type Context struct {
	Tokens int `json:"tokens" jsonschema_description:"The size of the prompt and the conversation: the provider's latest count, and an estimate for what has come since."`
	Window int `json:"window" jsonschema_description:"How many the model takes, or 0 if that is not known."`
}

// Budget is what a session may spend, or has spent.
type Budget struct {
	Tokens  int64   `json:"tokens,omitzero"`
	Credits int64   `json:"credits,omitzero"`
	Seconds float64 `json:"seconds,omitzero"`
	USD     float64 `json:"usd,omitzero" jsonschema_description:"US dollars. As a limit, it needs a model whose price is known."`
}

// Pending is a question that waits for its answer.
type Pending struct {
	ID       string   `json:"id"`
	Question Question `json:"question"`
}

// Question is what the model asked.
type Question struct {
	Text     string         `json:"text"`
	Options  []string       `json:"options"`
	FreeText bool           `json:"freeText" jsonschema_description:"Whether the answer may be other than one of the options."`
	Call     *provider.Call `json:"call,omitzero" jsonschema_description:"The call to approve with yes or decline with no, if that is the question."`
	Review   string         `json:"review,omitzero" jsonschema_description:"What to know before approving the call, such as a publish's ledger and files. The text ends with it."`
	Always   []string       `json:"always,omitzero" jsonschema_description:"The command prefixes that the answer always would allow from now on."`
	Tree     string         `json:"tree,omitzero" jsonschema_description:"For a publish: git's id of the files that a yes would publish. The route review shows them."`
	Host     string         `json:"host,omitzero" jsonschema_description:"The host that a command waits to reach, if that is the question."`

	Change      *tool.FileChange `json:"change,omitzero" jsonschema_description:"What the call would do to a file: its path, its old and new text unless it is large, and a unified diff."`
	AlwaysEdits bool             `json:"alwaysEdits,omitzero" jsonschema_description:"The answer always would allow all edits of files in this session."`
}

// Todo is an item of the model's task list.
type Todo struct {
	Content string `json:"content"`
	Status  string `json:"status" jsonschema:"enum=pending,enum=in_progress,enum=completed,enum=cancelled"`
}

// Workspace says where a checkout stands.
type Workspace struct {
	RemoteHead string `json:"remoteHead" jsonschema_description:"The commit that the checkout was opened at or last published."`
}

// Entry is an item of the log, in which the fields of other types are nil.
type Entry struct {
	Index        *int              `json:"index,omitzero" jsonschema:"required"` // left out on disk only
	Type         string            `json:"type" jsonschema_description:"One of user, assistant, tool_results, compaction, event, call and task. Later versions may add more."`
	Time         int64             `json:"time" jsonschema_description:"Unix milliseconds."`
	Text         *string           `json:"text,omitzero" jsonschema_description:"In user, assistant and task."`
	Images       []provider.Image  `json:"images,omitempty" jsonschema_description:"In user."`
	Commentary   string            `json:"commentary,omitzero" jsonschema_description:"In assistant: what the model said about its calls among its reasoning."`
	Calls        []provider.Call   `json:"calls,omitzero" jsonschema_description:"In assistant and call."`
	Results      []provider.Result `json:"results,omitzero" jsonschema_description:"In tool_results and call."`
	Usage        *provider.Usage   `json:"usage,omitzero" jsonschema_description:"In assistant, task and compaction."`
	USD          float64           `json:"usd,omitzero" jsonschema_description:"What the usage cost in US dollars, if the price was known."`
	Stop         *string           `json:"stop,omitzero" jsonschema_description:"In assistant."`
	Model        *string           `json:"model,omitzero" jsonschema_description:"In assistant."`
	Replay       **provider.Replay `json:"replay,omitzero" jsonschema_description:"In assistant."`
	Summary      *string           `json:"summary,omitzero" jsonschema_description:"In compaction."`
	FirstKept    *int              `json:"firstKept,omitzero" jsonschema_description:"In compaction."`
	TokensBefore *int              `json:"tokensBefore,omitzero" jsonschema_description:"In compaction."`
	Kind         string            `json:"kind,omitzero" jsonschema_description:"In event."`
	Detail       *string           `json:"detail,omitzero" jsonschema_description:"In event."`
	Key          string            `json:"key,omitzero" jsonschema_description:"In user: the messageKey."`
	Origin       string            `json:"origin,omitzero" jsonschema_description:"In user: lode, if the words are the engine's and not the user's."`
	Problems     []Problem         `json:"problems,omitempty" jsonschema_description:"In user, from lode: the lines of the text that start with a file and a line."`
	About        *About            `json:"about,omitzero" jsonschema_description:"In the events approval and approval_void."`
	Ended        []provider.Result `json:"ended,omitempty" jsonschema_description:"In an event that asks about a call: the results of the same reply's calls that have come since the last such event."`
}

// Problem is something wrong at a place in a file.
type Problem struct {
	File string `json:"file"`
	Line int    `json:"line"`
	Text string `json:"text"`
}

// About says what an approval concerns: a host, or a call.
type About struct {
	Question  string `json:"question" jsonschema_description:"Its id."`
	Host      string `json:"host,omitzero"`
	Call      string `json:"call,omitzero" jsonschema_description:"Its id."`
	Tool      string `json:"tool,omitzero"`
	Arguments string `json:"arguments,omitzero" jsonschema_description:"The first 500 bytes."`
	Tree      string `json:"tree,omitzero" jsonschema_description:"For a publish."`
}
