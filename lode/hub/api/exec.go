package api

// The headers that carry an [Exec] when the body is the command's input.
// The first two are percent-encoded.
const (
	HeaderCommand = "X-Lore-Command"
	HeaderDir     = "X-Lore-Cwd"
	HeaderTimeout = "X-Lore-Timeout-Ms"
)

// Exec asks for a command to be run.
type Exec struct {
	Command   string `json:"command" jsonschema_description:"Text for sh -c. Each call is a new shell, with no terminal."`
	Dir       string `json:"cwd,omitzero" jsonschema_description:"Where to run it, from the root of the clone."`
	TimeoutMS int64  `json:"timeout_ms,omitzero" jsonschema_description:"Milliseconds before it is stopped: from 1000, and 60000 by default."`
}

// An ExecResult says how a command ended. One that fails is still a result.
type ExecResult struct {
	Stdout     string `json:"stdout"`
	Stderr     string `json:"stderr"`
	ExitCode   int    `json:"exit_code"`
	DurationMS int64  `json:"duration_ms"`
	StdinBytes int64  `json:"stdin_bytes"`
	// Truncated means that only the start of a stream is here.
	Truncated bool `json:"truncated"`
}

// A Frame is one line of a command's streamed reply. It has one member, and
// the last frame has Result or Error.
type Frame struct {
	Stdout []byte      `json:"stdout,omitzero"`
	Stderr []byte      `json:"stderr,omitzero"`
	Result *ExecResult `json:"result,omitzero"`
	Error  *Error      `json:"error,omitzero"`
}
