-- The id of the blob that a record is a part of, or null. It loads only the record's start.
CREATE FUNCTION lode_blob(entry boolean, data bytea) RETURNS bytea LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$
    SELECT CASE WHEN NOT entry AND length(data) >= 79 AND substring(data FOR 15) = '{"blob":{"id":"'
        THEN substring(data FROM 16 FOR 64) END
$$;

CREATE INDEX lode_records_blob ON lode_records (session, lode_blob(entry, data), before, number)
    WHERE lode_blob(entry, data) IS NOT NULL;

-- A session of format 1 has each git pack inside the record that describes it,
-- {"work":{…,"pack":"BASE64"}}. Move the pack to a blob, in pieces of 1 MiB, at the
-- journal's end. That is format 2, which a lode that is still running then refuses.
DO $$
DECLARE
    old    record;
    whole  bytea;
    at     integer;
    pack   bytea;
    blob   text;
    pieces integer;
    size   bigint;
    end_of record;
BEGIN
    FOR old IN SELECT session, before, number FROM lode_records WHERE NOT entry AND substring(data FOR 8) = '{"work":' LOOP
        BEGIN
            SELECT data || '' INTO whole FROM lode_records WHERE (session, before, number) = (old.session, old.before, old.number);
            at := position(',"pack":"' IN whole);
            CONTINUE WHEN at = 0 OR substring(whole FROM length(whole) - 2) <> '"}}';
            pack := substring(whole FROM at + 9 FOR length(whole) - at - 11);
            blob := 'pack' || left(encode(sha256(convert_to(old.session || old.number, 'UTF8')), 'hex'), 60);
            pieces := (length(pack) + 1048575) / 1048576;

            UPDATE lode_sessions SET records = records + pieces,
                head = CASE WHEN substring(head FOR 12) = '{"format":1,' THEN overlay(head PLACING '2' FROM 11) ELSE head END
            WHERE id = old.session RETURNING entries, records - pieces AS records INTO end_of;

            size := 0;
            FOR part IN 0 .. pieces - 1 LOOP
                DECLARE
                    encoded bytea := substring(pack FROM part * 1048576 + 1 FOR 1048576);
                    decoded bytea := decode(encode(encoded, 'escape'), 'base64');
                BEGIN
                    size := size + length(decoded);
                    INSERT INTO lode_records VALUES (old.session, end_of.entries, end_of.records + part, false,
                        convert_to(format('{"blob":{"id":"%s","part":%s,"sha256":"%s","data":"', blob, part, encode(sha256(decoded), 'hex')), 'UTF8')
                        || encoded || '"}}');
                END;
            END LOOP;

            UPDATE lode_records SET data = substring(whole FOR at) || convert_to(format('"blob":"%s","size":%s}}', blob, size), 'UTF8')
            WHERE (session, before, number) = (old.session, old.before, old.number);
        EXCEPTION WHEN data_exception THEN
            NULL; -- a damaged record stays as it is, and fails its own session alone
        END;
    END LOOP;
END
$$;
