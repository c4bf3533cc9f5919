-- The people behind a league's entrants, and what a teacher decides about each. None of it is published.

CREATE TABLE people (
    number INTEGER PRIMARY KEY,
    entrant INTEGER NOT NULL,
    name TEXT NOT NULL,
    id TEXT NOT NULL  -- a student number, or empty
);

ALTER TABLE entrants ADD COLUMN deadline TEXT;
ALTER TABLE entrants ADD COLUMN merged_into INTEGER;
ALTER TABLE bots ADD COLUMN author_is_private INTEGER NOT NULL DEFAULT 0;
ALTER TABLE submissions ADD COLUMN handed_in TEXT;
ALTER TABLE submissions ADD COLUMN benchmark INTEGER NOT NULL DEFAULT 0;
ALTER TABLE competitions ADD COLUMN adds_to INTEGER;
ALTER TABLE server ADD COLUMN address TEXT;  -- where it was last served
ALTER TABLE server ADD COLUMN is_set_up INTEGER NOT NULL DEFAULT 0;

ALTER TABLE keys RENAME TO old_keys;
CREATE TABLE keys (sha256 TEXT PRIMARY KEY, holder INTEGER NOT NULL, person INTEGER NOT NULL DEFAULT 0);
INSERT INTO keys (sha256, holder) SELECT sha256, holder FROM old_keys;
DROP TABLE old_keys;
ALTER TABLE sessions ADD COLUMN person INTEGER NOT NULL DEFAULT 0;
