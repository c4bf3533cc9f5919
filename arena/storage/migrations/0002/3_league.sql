-- A league's entrants and its history.

ALTER TABLE bots ADD COLUMN benchmark INTEGER NOT NULL DEFAULT 0;
ALTER TABLE bots ADD COLUMN browser_play INTEGER NOT NULL DEFAULT 1;

CREATE TABLE history (
    number INTEGER PRIMARY KEY,
    time TEXT NOT NULL,
    kind TEXT NOT NULL,
    entrant TEXT,  -- its name at the time
    text TEXT NOT NULL
);
