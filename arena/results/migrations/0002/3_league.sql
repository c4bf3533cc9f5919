-- A league's entrants and its history.

ALTER TABLE bots ADD COLUMN benchmark INTEGER NOT NULL DEFAULT 0;
ALTER TABLE bots ADD COLUMN browser_play INTEGER NOT NULL DEFAULT 1;
ALTER TABLE bots ADD COLUMN restored INTEGER NOT NULL DEFAULT 0;
ALTER TABLE bots ADD COLUMN late INTEGER NOT NULL DEFAULT 0;
ALTER TABLE bots ADD COLUMN contents_sha256 TEXT NOT NULL DEFAULT '';
ALTER TABLE bots ADD COLUMN former_names TEXT NOT NULL DEFAULT '[]';  -- JSON

CREATE TABLE history (
    number INTEGER PRIMARY KEY,
    time TEXT NOT NULL,
    kind TEXT NOT NULL,
    entrant TEXT,  -- its name now
    text TEXT NOT NULL
);

CREATE TABLE entrants (  -- Its versions are the rows of `bots` that have its name.
    id INTEGER PRIMARY KEY,
    name TEXT NOT NULL UNIQUE,
    joined TEXT NOT NULL,
    withdrawn INTEGER NOT NULL DEFAULT 0,
    platform TEXT,  -- where it was imported from
    platform_id TEXT,  -- never published
    UNIQUE (platform, platform_id)
);
INSERT INTO entrants (name, joined, withdrawn)
SELECT name, min(submitted), min(withdrawn) FROM bots WHERE version IS NOT NULL GROUP BY name ORDER BY min(id);

CREATE TABLE submissions (  -- What was uploaded or imported, whatever became of it.
    id INTEGER PRIMARY KEY,
    entrant INTEGER NOT NULL,
    arrived TEXT NOT NULL,
    kind TEXT NOT NULL,  -- upload, check, restore or import
    file_name TEXT NOT NULL,
    state TEXT NOT NULL,
    version INTEGER,
    report TEXT NOT NULL,
    late INTEGER NOT NULL,
    fingerprint TEXT NOT NULL
);
CREATE INDEX submissions_by_entrant ON submissions (entrant, arrived);
CREATE INDEX submissions_by_state ON submissions (state);
