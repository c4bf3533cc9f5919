-- Rounds of every kind of pairing.

ALTER TABLE rounds ADD COLUMN pairing TEXT NOT NULL DEFAULT 'round-robin';
ALTER TABLE rounds ADD COLUMN stage INTEGER NOT NULL DEFAULT 0;
ALTER TABLE rounds ADD COLUMN rated INTEGER NOT NULL DEFAULT 1;
ALTER TABLE rounds ADD COLUMN shared_deals INTEGER NOT NULL DEFAULT 0;
ALTER TABLE rounds ADD COLUMN cancelled INTEGER NOT NULL DEFAULT 0;
ALTER TABLE rounds ADD COLUMN withdrawn TEXT NOT NULL DEFAULT '[]';  -- JSON: bots' ids
ALTER TABLE rounds ADD COLUMN planned_deals INTEGER;
ALTER TABLE rounds ADD COLUMN commitment TEXT NOT NULL DEFAULT '';

ALTER TABLE event ADD COLUMN anchor_bot TEXT;
ALTER TABLE event ADD COLUMN anchor_rating REAL;

-- How later rounds are to be chosen. There is a row only while more may come.
CREATE TABLE series (
    id INTEGER PRIMARY KEY CHECK (id = 1),
    pairing TEXT NOT NULL,
    seed TEXT NOT NULL,  -- Each round's is derived from it, and it is never published.
    first_round INTEGER NOT NULL,
    afresh INTEGER NOT NULL,
    deals INTEGER,
    top INTEGER,
    most_matches INTEGER,
    most_seconds REAL,
    seconds_played REAL NOT NULL
);
