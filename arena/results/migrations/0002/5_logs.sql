-- Logs by match and seat.

CREATE TABLE logs (  -- A seat that wrote nothing has no row.
    id INTEGER PRIMARY KEY,
    match INTEGER NOT NULL,
    seat INTEGER NOT NULL,
    bot INTEGER NOT NULL,
    kind TEXT NOT NULL,  -- plain, fault, or fault-end if only its end is left
    size INTEGER NOT NULL,  -- what it counts toward the cap
    text BLOB NOT NULL,
    UNIQUE (match, seat)
);
CREATE INDEX logs_by_age ON logs (kind, bot, id, size);
CREATE TRIGGER logged_match_deleted AFTER DELETE ON matches BEGIN
    DELETE FROM logs WHERE match = old.match;
END;

CREATE TABLE dropped_logs (
    bot INTEGER PRIMARY KEY,
    last_match INTEGER NOT NULL  -- the highest that has lost its log to the cap
);

-- Version 1 kept logs only in logs/, in files called after these names.
CREATE TABLE log_files (
    bot INTEGER PRIMARY KEY,
    name TEXT NOT NULL,
    last_row INTEGER NOT NULL  -- of the matches that it stored
);
INSERT INTO log_files SELECT id, name, (SELECT coalesce(max(rowid), 0) FROM matches) FROM bots;
