-- A ticket lasts for seconds, so none need outlive a crash.
CREATE UNLOGGED TABLE lode_turns (
    ticket  bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    key     text NOT NULL,
    expires timestamptz NOT NULL
);
