-- A league's numbered competitions, and what its ladder needs in order to go on beside them.

CREATE TABLE competitions (  -- Each one's matches are in competitions/NUMBER/results.db.
    number INTEGER PRIMARY KEY,
    kind TEXT NOT NULL,
    request JSON_TEXT NOT NULL,
    asked TEXT NOT NULL,
    state TEXT NOT NULL,
    reason TEXT NOT NULL,
    detail TEXT NOT NULL,  -- never published
    revealed INTEGER NOT NULL,
    superseded INTEGER NOT NULL,
    field JSON_TEXT NOT NULL,
    left_out JSON_TEXT NOT NULL,
    withdrawn JSON_TEXT NOT NULL,
    disqualified JSON_TEXT NOT NULL,
    anchor JSON_TEXT,
    ladder_part JSON_TEXT
);

ALTER TABLE event ADD COLUMN number INTEGER;
ALTER TABLE event ADD COLUMN limits JSON_TEXT;
-- So many rounds may hold finals and knockouts that `competitions` doesn't list yet. See results/format_2.py.
ALTER TABLE event ADD COLUMN unlisted_rounds INTEGER NOT NULL DEFAULT 0;
UPDATE event SET unlisted_rounds = (SELECT count(*) FROM rounds) WHERE kind = 'league';

ALTER TABLE bots ADD COLUMN counts_from INTEGER NOT NULL DEFAULT 0;
ALTER TABLE bots ADD COLUMN disqualified INTEGER NOT NULL DEFAULT 0;

ALTER TABLE entrants ADD COLUMN admitted INTEGER NOT NULL DEFAULT 1;
ALTER TABLE entrants ADD COLUMN chosen TEXT NOT NULL DEFAULT '';  -- when the act that chose its version was made

CREATE TABLE broken_bots (  -- These versions didn't start when they were last tried.
    bot INTEGER PRIMARY KEY,
    reason TEXT NOT NULL  -- never published
);

ALTER TABLE server RENAME TO old_server;
CREATE TABLE server (
    id INTEGER PRIMARY KEY CHECK (id = 1),
    join_code TEXT,  -- used when league.toml has none
    paused INTEGER NOT NULL DEFAULT 0
);
INSERT INTO server SELECT id, join_code, paused FROM old_server;
DROP TABLE old_server;
