-- Version 1. The line is the only truth: every index is on an expression of it,
-- so no other column can be changed to hide an event from a query.
CREATE SCHEMA IF NOT EXISTS warden;

CREATE TABLE warden.version (version integer NOT NULL);
INSERT INTO warden.version VALUES (1);

CREATE TABLE warden.events (
    seq  bigint PRIMARY KEY,
    line text NOT NULL
);

CREATE FUNCTION warden.member(line text, key text) RETURNS text LANGUAGE sql IMMUTABLE
    AS $$ SELECT left(split_part(split_part(left(line, 256), key, 2), '"', 1), 32) $$;

CREATE INDEX ON warden.events (warden.member(line, '"type":"'), seq);
CREATE INDEX ON warden.events (warden.member(line, '"taskId":"'), seq) WHERE warden.member(line, '"taskId":"') <> '';
CREATE INDEX ON warden.events (warden.member(line, '"gateId":"'), seq) WHERE warden.member(line, '"gateId":"') <> '';

-- Whoever may insert can still only append.
CREATE FUNCTION warden.follow() RETURNS trigger LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    prev text := repeat('0', 64);
BEGIN
    IF NEW.seq <> 1 THEN
        SELECT encode(sha256(convert_to(line, 'UTF8')), 'hex') INTO prev FROM warden.events WHERE seq = NEW.seq - 1;
    END IF;
    IF starts_with(NEW.line, '{"v":1,"seq":' || NEW.seq || ',"prev":"' || prev || '"') IS NOT TRUE THEN
        RAISE EXCEPTION 'event % does not follow the event before it', NEW.seq;
    END IF;
    NOTIFY warden_ledger;
    RETURN NEW;
END $$;

CREATE TRIGGER follow BEFORE INSERT ON warden.events FOR EACH ROW EXECUTE FUNCTION warden.follow();
