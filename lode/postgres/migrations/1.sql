-- A node is alive until it expires, by the database's clock.
CREATE TABLE lode_nodes (
    id      text PRIMARY KEY,
    url     text NOT NULL,
    secret  text NOT NULL, -- by which other nodes know its forwarded requests
    expires timestamptz NOT NULL,

    -- While its own heartbeats come steadily, and only then, it may depose others.
    steady_from  timestamptz NOT NULL,
    steady_until timestamptz NOT NULL
);

CREATE SEQUENCE lode_changes;

-- Owners and data are bytes, since text cannot hold every Go string.
CREATE TABLE lode_sessions (
    id      text PRIMARY KEY,
    owner   bytea NOT NULL,
    key     bytea NOT NULL,
    head    bytea,
    changed bigint NOT NULL DEFAULT nextval('lode_changes'), -- orders the list
    version bigint NOT NULL DEFAULT 0,
    records bigint NOT NULL DEFAULT 0,
    entries bigint NOT NULL DEFAULT 0,
    busy    boolean NOT NULL DEFAULT false, -- a run or a checkout is unfinished

    node    text NOT NULL,   -- the latest holder
    held    boolean NOT NULL DEFAULT true,
    epoch   bigint NOT NULL DEFAULT 1 -- rises with each lease, and fences every write
);
CREATE UNIQUE INDEX lode_sessions_key ON lode_sessions (key, owner) WHERE key <> '';
CREATE INDEX lode_sessions_changed ON lode_sessions (changed);
CREATE INDEX lode_sessions_owner ON lode_sessions (owner, changed);
CREATE INDEX lode_sessions_busy ON lode_sessions (node) WHERE busy;
CREATE INDEX lode_sessions_held ON lode_sessions (node) WHERE held;

CREATE TABLE lode_records (
    session text NOT NULL REFERENCES lode_sessions ON DELETE CASCADE,
    before  bigint NOT NULL, -- how many entries precede the record
    number  bigint NOT NULL,
    entry   boolean NOT NULL,
    data    bytea NOT NULL,
    PRIMARY KEY (session, before, number)
);
