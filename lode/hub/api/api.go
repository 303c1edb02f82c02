// Package api has the shapes of the hub's HTTP API, which its server and its
// client share.
package api

import (
	"time"

	"github.com/lode-agent/lode/repo/githost"
)

// A User is a person or an agent with tokens of their own.
type User struct {
	ID        string     `json:"id"`
	Name      string     `json:"name"`
	Admin     bool       `json:"admin"`
	CreatedAt time.Time  `json:"created_at"`
	RemovedAt *time.Time `json:"removed_at"`
}

// NewUser asks for a [User].
type NewUser struct {
	// Name is up to 128 lowercase letters, digits and . _ - @ +, and starts with a letter or digit.
	Name  string `json:"name"`
	Admin bool   `json:"admin,omitzero"`
}

// Me says whose token made a request.
type Me struct {
	User   string `json:"user"`
	UserID string `json:"user_id"`
	Admin  bool   `json:"admin"`
	Token  string `json:"token" jsonschema_description:"The token's label."`
}

// A Token describes a bearer token.
type Token struct {
	ID         string     `json:"id"`
	Label      string     `json:"label"`
	CreatedAt  time.Time  `json:"created_at"`
	LastUsedAt *time.Time `json:"last_used_at" jsonschema_description:"To the minute."`
	RevokedAt  *time.Time `json:"revoked_at"`
	ExpiresAt  *time.Time `json:"expires_at"`
	// Tools, unless nil, are the only tools that the token can use.
	Tools []string `json:"tools,omitzero"`
	// Secret is the token itself. It is shown once, when the token is made.
	Secret string `json:"token,omitzero"`
}

// NewToken asks for a [Token]. It never gets more time or tools than the token that asks.
type NewToken struct {
	Label     string    `json:"label"`
	ExpiresAt time.Time `json:"expires_at,omitzero"`
	// Tools, unless nil, are the only tools that the token can use, here and in
	// agent sessions. Commands are the tool "exec". Such a token is no admin's.
	Tools []string `json:"tools,omitzero"`
}

// Revoked is false if the token is unknown, another user's or already revoked.
type Revoked struct {
	Revoked bool `json:"revoked"`
}

// A State says where a [Session] is in its life.
type State string

// The states. The last three are final.
const (
	Created State = "created"
	Active  State = "active"
	Closed  State = "closed"
	Expired State = "expired"
	Failed  State = "failed"
)

// A Session is a private clone of the repository, on a branch of its own.
type Session struct {
	ID             string     `json:"id"`
	State          State      `json:"state" jsonschema:"enum=created,enum=active,enum=closed,enum=expired,enum=failed"`
	Branch         string     `json:"branch"`
	User           string     `json:"user"`
	UserID         string     `json:"user_id"`
	TokenLabel     string     `json:"token_label"`
	Purpose        *string    `json:"purpose"`
	BaseCommit     *string    `json:"base_commit"`
	CreatedAt      time.Time  `json:"created_at"`
	LastActivityAt time.Time  `json:"last_activity_at"`
	ClosedAt       *time.Time `json:"closed_at"`
	CloseReason    *string    `json:"close_reason"`
}

// NewSession asks for a [Session].
type NewSession struct {
	Purpose string `json:"purpose,omitzero" jsonschema_description:"What the session is for, for the people who read the list."`
}

// A SessionQuery selects sessions, the newest first. Its zero value selects
// everyone's live ones.
type SessionQuery struct {
	All    bool   // those that have ended, too
	User   string // a user's id or name
	Before string // the id of the last session of the page before
	Limit  int    // 500 at most, and by default
}

// Health is the answer of a hub that is up.
type Health struct {
	OK bool `json:"ok"`
}

// Status describes the hub, for admins.
type Status struct {
	Version        string                 `json:"version"`
	UptimeSeconds  int64                  `json:"uptime_s"`
	SandboxRuntime string                 `json:"sandbox_runtime"`
	SandboxGaps    []string               `json:"sandbox_gaps" jsonschema_description:"What the sandbox does not promise."`
	Sessions       Counts                 `json:"sessions"`
	Remote         githost.UpstreamStatus `json:"remote"`
}

// Counts count sessions.
type Counts struct {
	Active int `json:"active"`
	Total  int `json:"total"`
}
