package api

import "time"

// An Op says what an [Event] records.
type Op string

// The ops.
const (
	OpCreate  Op = "create"
	OpExec    Op = "exec"
	OpCall    Op = "call" // a tool other than exec
	OpPush    Op = "push"
	OpClose   Op = "close"
	OpReap    Op = "reap"
	OpFail    Op = "fail"
	OpAccount Op = "account" // a change to a user or a token
)

// An Event is a row of the audit log. It leaves out what is empty.
type Event struct {
	// Seq rises from each event to the next, across sessions.
	Seq     int64     `json:"seq"`
	Time    time.Time `json:"ts"`
	Session string    `json:"session,omitzero"`
	Op      Op        `json:"op"`
	UserID  string    `json:"user_id,omitzero"`
	TokenID string    `json:"token_id,omitzero"`
	IP      string    `json:"ip,omitzero"`

	Purpose    string `json:"purpose,omitzero"`
	BaseCommit string `json:"base_commit,omitzero"`
	// Source is the URL of an agent session's repository.
	Source string `json:"source,omitzero"`

	// A call has its tool's name as Command, its arguments as Stdin and its
	// result as Stdout. The byte counts are of whole streams, and the texts of
	// their starts.
	Command     string `json:"cmd,omitzero"`
	Dir         string `json:"cwd,omitzero"`
	Exit        *int   `json:"exit,omitzero"`
	MS          int64  `json:"ms,omitzero"`
	StdinBytes  int64  `json:"stdin_bytes,omitzero"`
	StdoutBytes int64  `json:"stdout_bytes,omitzero"`
	StderrBytes int64  `json:"stderr_bytes,omitzero"`
	Stdin       string `json:"stdin,omitzero"`
	Stdout      string `json:"stdout,omitzero"`
	Stderr      string `json:"stderr,omitzero"`
	Truncated   bool   `json:"truncated,omitzero"`
	// Unfinished says why there is no Exit.
	Unfinished string `json:"transport_error,omitzero"`
	Code       Code   `json:"code,omitzero"`

	Branch     string `json:"branch,omitzero"`
	Result     string `json:"result,omitzero" jsonschema:"enum=accepted,enum=rejected"`
	Before     string `json:"before,omitzero"`
	After      string `json:"after,omitzero"`
	MainBefore string `json:"main_before,omitzero"`
	MainAfter  string `json:"main_after,omitzero"`

	// Reason is why a push was refused or a session ended, or what happened to an account.
	Reason    string `json:"reason,omitzero"`
	GitStatus string `json:"git_status,omitzero"`
	Diffstat  string `json:"diffstat,omitzero"`
	Unpushed  string `json:"unpushed,omitzero"`
	Error     string `json:"error,omitzero"`
}
