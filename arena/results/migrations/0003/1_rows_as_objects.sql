-- Each of these tables has a column for each field of the type that it holds. A JSON_TEXT column holds JSON.

ALTER TABLE event RENAME TO old_event;
CREATE TABLE event (
    id INTEGER PRIMARY KEY CHECK (id = 1),
    kind TEXT NOT NULL,  -- tournament, comparison, tuning or league
    name TEXT NOT NULL,
    rules JSON_TEXT NOT NULL,
    output_format TEXT,  -- how the result is printed when play ends
    anchor JSON_TEXT,
    revision INTEGER NOT NULL DEFAULT 0  -- goes up whenever a stored round is changed
);
INSERT INTO event
SELECT id, kind, name, rules, output_format,
    CASE WHEN anchor_bot IS NOT NULL THEN json_object('bot', anchor_bot, 'rating', anchor_rating) END, revision
FROM old_event;
DROP TABLE old_event;

DROP TRIGGER match_deleted;
DROP TABLE participations;

ALTER TABLE bots RENAME TO old_bots;
CREATE TABLE bots (  -- In a league, a row is one version of an entrant.
    id INTEGER PRIMARY KEY,
    name TEXT NOT NULL,
    sha256 TEXT NOT NULL,
    author TEXT NOT NULL,
    source JSON_TEXT NOT NULL,  -- JSON, since a path needn't be UTF-8
    command JSON_TEXT NOT NULL,
    hashed_files JSON_TEXT,
    run JSON_TEXT NOT NULL,
    build JSON_TEXT NOT NULL,
    env JSON_TEXT NOT NULL,
    browser_play INTEGER NOT NULL,
    version INTEGER,
    submitted TEXT,
    "commit" TEXT,
    withdrawn INTEGER NOT NULL,
    benchmark INTEGER NOT NULL,
    restored INTEGER NOT NULL,
    late INTEGER NOT NULL,
    contents_sha256 TEXT NOT NULL,
    former_names JSON_TEXT NOT NULL
);
INSERT INTO bots
SELECT id, name, sha256, author, CASE house WHEN '' THEN folder ELSE json_quote('house:' || house) END,
    CASE files WHEN 'null' THEN '[]' ELSE run END, nullif(files, 'null'), run, build, env, browser_play,
    version, submitted, git_commit, withdrawn, benchmark, restored, late, contents_sha256, former_names
FROM old_bots;
DROP TABLE old_bots;

ALTER TABLE rounds RENAME TO old_rounds;
CREATE TABLE rounds (
    number INTEGER PRIMARY KEY,
    started TEXT NOT NULL,
    seed TEXT NOT NULL,
    field JSON_TEXT NOT NULL,
    tables JSON_TEXT NOT NULL,
    deals INTEGER NOT NULL,
    first_deal INTEGER NOT NULL,
    afresh INTEGER NOT NULL,
    sandbox INTEGER NOT NULL,
    limits JSON_TEXT NOT NULL,
    pairing TEXT NOT NULL,
    stage INTEGER NOT NULL,
    rated INTEGER NOT NULL,
    shared_deals INTEGER NOT NULL,
    cancelled INTEGER NOT NULL,
    withdrawn JSON_TEXT NOT NULL,
    planned_deals INTEGER,
    commitment TEXT NOT NULL
);
INSERT INTO rounds
SELECT number, started, seed, field, tables, deals, first_deal, afresh, sandbox,
    json_object('move_ms', move_ms, 'bank_ms', bank_ms, 'start_ms', start_ms, 'memory_mb', memory_mb, 'build_ms', build_ms),
    pairing, stage, rated, shared_deals, cancelled, withdrawn, planned_deals, commitment
FROM old_rounds;
DROP TABLE old_rounds;

ALTER TABLE comparison RENAME TO old_comparison;
CREATE TABLE comparison (id INTEGER PRIMARY KEY CHECK (id = 1), elo0 REAL NOT NULL, elo1 REAL NOT NULL, result JSON_TEXT);
INSERT INTO comparison SELECT id, elo0, elo1, result FROM old_comparison;
DROP TABLE old_comparison;

ALTER TABLE tuning RENAME TO old_tuning;
CREATE TABLE tuning (id INTEGER PRIMARY KEY CHECK (id = 1), search JSON_TEXT NOT NULL);
INSERT INTO tuning SELECT id, search FROM old_tuning;
DROP TABLE old_tuning;

ALTER TABLE server RENAME TO old_server;
CREATE TABLE server (
    id INTEGER PRIMARY KEY CHECK (id = 1),
    join_code TEXT,  -- used when league.toml has none
    paused INTEGER NOT NULL DEFAULT 0,
    finale JSON_TEXT  -- the final or knockout that the organiser asked for
);
INSERT INTO server SELECT id, join_code, paused, finale FROM old_server;
DROP TABLE old_server;
