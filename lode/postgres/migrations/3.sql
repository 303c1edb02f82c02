-- The id of the blob that a record is a part of, or null. It loads only the record's start.
CREATE FUNCTION lode_blob(entry boolean, data bytea) RETURNS bytea LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$
    SELECT CASE WHEN NOT entry AND length(data) >= 79 AND substring(data FOR 15) = '{"blob":{"id":"'
        THEN substring(data FROM 16 FOR 64) END
$$;

CREATE INDEX lode_records_blob ON lode_records (session, lode_blob(entry, data), before, number)
    WHERE lode_blob(entry, data) IS NOT NULL;
