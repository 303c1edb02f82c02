-- Times are Unix milliseconds.

CREATE TABLE users (
    id         TEXT PRIMARY KEY,
    name       TEXT NOT NULL UNIQUE,
    admin      BOOLEAN NOT NULL,
    created_at TIMESTAMP NOT NULL,
    removed_at TIMESTAMP
);

CREATE TABLE tokens (
    id           TEXT PRIMARY KEY,
    user_id      TEXT NOT NULL REFERENCES users,
    label        TEXT NOT NULL,
    hash         BLOB UNIQUE, -- SHA-256; null for the token that a login proxy acts through
    tools        TEXT,        -- a JSON list, or null for all
    created_at   TIMESTAMP NOT NULL,
    last_used_at TIMESTAMP,
    revoked_at   TIMESTAMP,
    expires_at   TIMESTAMP
);
CREATE INDEX tokens_by_user ON tokens (user_id);
CREATE UNIQUE INDEX one_proxy_token ON tokens (user_id) WHERE hash IS NULL;

CREATE TABLE sessions (
    seq              INTEGER PRIMARY KEY,
    id               TEXT NOT NULL UNIQUE,
    core_id          TEXT NOT NULL DEFAULT '', -- the lode session that runs its tools
    state            TEXT NOT NULL,
    user_id          TEXT NOT NULL,            -- not a reference: the operator is no user
    user             TEXT NOT NULL,
    token_label      TEXT NOT NULL,
    purpose          TEXT,
    base_commit      TEXT,
    created_at       TIMESTAMP NOT NULL,
    last_activity_at TIMESTAMP NOT NULL,
    closed_at        TIMESTAMP,
    close_reason     TEXT
);
CREATE INDEX live_sessions ON sessions (user_id) WHERE closed_at IS NULL;

CREATE TABLE events (
    seq     INTEGER PRIMARY KEY AUTOINCREMENT,
    session TEXT NOT NULL,
    ts      TIMESTAMP NOT NULL,
    event   TEXT NOT NULL -- JSON
);
CREATE INDEX events_by_session ON events (session, seq);
CREATE INDEX events_by_time ON events (ts);
