-- What `arena serve` keeps. A holder is an entrant's id, or -1 for the organiser.

CREATE TABLE keys (holder INTEGER PRIMARY KEY, sha256 TEXT NOT NULL UNIQUE);
CREATE TABLE sessions (sha256 TEXT PRIMARY KEY, holder INTEGER NOT NULL, expires REAL NOT NULL);

CREATE TABLE server (
    id INTEGER PRIMARY KEY CHECK (id = 1),
    join_code TEXT,  -- used when league.toml has none
    paused INTEGER NOT NULL DEFAULT 0,
    finale TEXT  -- JSON: the final or knockout that the organiser asked for
);
INSERT INTO server (id) VALUES (1);
