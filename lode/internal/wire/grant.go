package wire

// Grants is a list of grants.
type Grants struct {
	Grants []Grant `json:"grants"`
}

// Grant is leave that a user gave in an answer. It has a tool and a command, or else edits or a host.
type Grant struct {
	ID      string `json:"id" jsonschema:"pattern=^[0-9a-f]{32}$"`
	Created int64  `json:"created" jsonschema_description:"Unix milliseconds."`
	Project string `json:"project" jsonschema_description:"The source's URL, or the directory, of the owner's sessions that it holds for."`
	Session string `json:"session,omitzero" jsonschema_description:"Set if it holds for that session alone."`
	Tool    string `json:"tool,omitzero"`
	Command string `json:"command,omitzero" jsonschema_description:"The tool runs commands that start with these words unasked."`
	Edits   bool   `json:"edits,omitzero" jsonschema_description:"The tools write and edit run unasked."`
	Host    string `json:"host,omitzero" jsonschema_description:"Commands may reach this host."`
}

// Revoked acknowledges the end of a grant.
type Revoked struct {
	Revoked string `json:"revoked"`
}
