package wire

// Live is a session at one moment, for a client that polls.
type Live[S, E any] struct {
	Session S          `json:"session"`
	Entries []E        `json:"entries" jsonschema_description:"The end of the log."`
	Reply   Delta      `json:"reply" jsonschema_description:"All that the model has written of its next reply, or the retry that it waits for."`
	Calls   []Progress `json:"calls" jsonschema_description:"The calls that have started and have no result in the log, each at its latest stage and with the end of its output."`
}
