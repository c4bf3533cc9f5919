PRAGMA application_id = 1685024105;  -- "domi"
CREATE TABLE about (key TEXT PRIMARY KEY, value TEXT NOT NULL);
CREATE TABLE bots (id INTEGER PRIMARY KEY, entry TEXT NOT NULL);
CREATE TABLE rounds (number INTEGER PRIMARY KEY, plan TEXT NOT NULL);
-- Matches are appended as they finish, which packs the pages tighter than keying them by number.
CREATE TABLE matches (match INTEGER NOT NULL UNIQUE, sides BLOB NOT NULL, faults TEXT, hands BLOB NOT NULL);
