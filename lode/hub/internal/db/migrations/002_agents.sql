-- The agent sessions of users, which another engine keeps.
CREATE TABLE agents (
    id               TEXT PRIMARY KEY,
    user_id          TEXT NOT NULL,
    live             BOOLEAN NOT NULL, -- it counts towards the limits on sessions
    last_activity_at TIMESTAMP NOT NULL
);
CREATE INDEX live_agents ON agents (user_id) WHERE live;
