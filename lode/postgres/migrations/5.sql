-- The transaction that last made or deleted each session, or changed its head. Unlike a
-- number from a sequence, it tells a reader exactly which changes an earlier query saw.
CREATE TABLE lode_feed (
    id  text PRIMARY KEY,
    xid xid8 NOT NULL,
    at  timestamptz NOT NULL
);
CREATE INDEX lode_feed_xid ON lode_feed (xid);

-- Triggers keep it, so that it also has the changes of nodes that are yet to be upgraded.
CREATE FUNCTION lode_note_change() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO lode_feed VALUES (coalesce(NEW.id, OLD.id), pg_current_xact_id(), now())
    ON CONFLICT (id) DO UPDATE SET xid = excluded.xid, at = excluded.at;
    RETURN NULL;
END
$$;

CREATE TRIGGER lode_session_made_or_deleted AFTER INSERT OR DELETE ON lode_sessions
    FOR EACH ROW EXECUTE FUNCTION lode_note_change();
CREATE TRIGGER lode_head_changed AFTER UPDATE OF changed ON lode_sessions
    FOR EACH ROW WHEN (OLD.changed <> NEW.changed) EXECUTE FUNCTION lode_note_change();
