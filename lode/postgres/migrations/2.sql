CREATE TABLE lode_grants (
    owner bytea NOT NULL,
    id    text NOT NULL,
    data  bytea NOT NULL,
    PRIMARY KEY (owner, id)
);
