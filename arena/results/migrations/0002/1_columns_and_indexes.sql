-- Columns in place of whole objects as JSON, and indexes on who played.

CREATE TABLE event (
    id INTEGER PRIMARY KEY CHECK (id = 1),
    kind TEXT NOT NULL,  -- tournament, comparison or league
    name TEXT NOT NULL,
    rules TEXT NOT NULL,  -- JSON, as in an exported match
    output_format TEXT,  -- how the result is printed when play ends
    revision INTEGER NOT NULL DEFAULT 0  -- goes up whenever a stored round is changed
);
INSERT INTO event (id, kind, name, rules, output_format)
SELECT 1, json_extract(value, '$'),
    (SELECT json_extract(value, '$') FROM about WHERE key = 'name'),
    (SELECT value FROM about WHERE key = 'rules'),
    (SELECT json_extract(value, '$') FROM about WHERE key = 'style')
FROM about WHERE key = 'kind';

CREATE TABLE comparison (
    id INTEGER PRIMARY KEY CHECK (id = 1),
    elo0 REAL NOT NULL,
    elo1 REAL NOT NULL,
    result TEXT  -- JSON, as `compare --format json` prints it
);
INSERT INTO comparison
SELECT 1, json_extract(value, '$'),
    (SELECT json_extract(value, '$') FROM about WHERE key = 'elo1'),
    (SELECT value FROM about WHERE key = 'finding')
FROM about WHERE key = 'elo0';
DROP TABLE about;

ALTER TABLE bots RENAME TO old_bots;
CREATE TABLE bots (  -- In a league, a row is one version of an entrant.
    id INTEGER PRIMARY KEY,
    name TEXT NOT NULL,
    author TEXT NOT NULL,
    sha256 TEXT NOT NULL,
    house TEXT NOT NULL,  -- which house bot it is, or ''
    folder TEXT NOT NULL,  -- This and the next four are JSON, since a path needn't be UTF-8.
    run TEXT NOT NULL,
    build TEXT NOT NULL,
    env TEXT NOT NULL,
    files TEXT NOT NULL,  -- null if it owns its whole folder
    version INTEGER,
    submitted TEXT,
    git_commit TEXT,
    withdrawn INTEGER NOT NULL
);
INSERT INTO bots (id, name, author, sha256, house, folder, run, build, env, files, version, submitted, git_commit, withdrawn)
SELECT id, json_extract(entry, '$.bot.name'), json_extract(entry, '$.bot.author'), json_extract(entry, '$.sha256'),
    json_extract(entry, '$.bot.house'), json_member(json_extract(entry, '$.bot'), 'folder'),
    json_extract(entry, '$.bot.run'), json_extract(entry, '$.bot.build'), json_extract(entry, '$.bot.env'),
    coalesce(json_extract(entry, '$.bot.files'), 'null'), json_extract(entry, '$.version'),
    json_extract(entry, '$.submitted'), json_extract(entry, '$.commit'), json_extract(entry, '$.withdrawn')
FROM old_bots;
DROP TABLE old_bots;

ALTER TABLE rounds RENAME TO old_rounds;
CREATE TABLE rounds (
    number INTEGER PRIMARY KEY,
    started TEXT NOT NULL,
    seed TEXT NOT NULL,
    field TEXT NOT NULL,  -- JSON: bots' ids
    tables TEXT NOT NULL,  -- JSON: lists of places in the field
    deals INTEGER NOT NULL,
    first_deal INTEGER NOT NULL,
    afresh INTEGER NOT NULL,
    sandbox INTEGER NOT NULL,
    move_ms INTEGER NOT NULL,
    bank_ms INTEGER NOT NULL,
    start_ms INTEGER NOT NULL,
    build_ms INTEGER NOT NULL,
    memory_mb INTEGER NOT NULL
);
INSERT INTO rounds (number, started, seed, field, tables, deals, first_deal, afresh, sandbox,
    move_ms, bank_ms, start_ms, build_ms, memory_mb)
SELECT number, json_extract(plan, '$.started'), json_extract(plan, '$.seed'), json_extract(plan, '$.field'),
    json_extract(plan, '$.tables'), json_extract(plan, '$.deals'), json_extract(plan, '$.first_deal'),
    json_extract(plan, '$.afresh'), json_extract(plan, '$.sandbox'),
    json_extract(plan, '$.limits.move_ms'), json_extract(plan, '$.limits.bank_ms'),
    json_extract(plan, '$.limits.start_ms'), json_extract(plan, '$.limits.build_ms'),
    json_extract(plan, '$.limits.memory_mb')
FROM old_rounds;
DROP TABLE old_rounds;

-- The outcomes alone, so that ratings needn't read past the hands.
CREATE INDEX outcomes ON matches (match, sides);

CREATE TABLE participations (
    bot INTEGER NOT NULL,
    match INTEGER NOT NULL,
    rank INTEGER NOT NULL,
    fault INTEGER NOT NULL,  -- as in matches.sides
    PRIMARY KEY (bot, match)
) WITHOUT ROWID;
INSERT INTO participations
SELECT little_endian(sides, start, 4), match, little_endian(sides, start + 8, 1), little_endian(sides, start + 9, 1)
FROM matches INDEXED BY outcomes
JOIN (SELECT 0 AS start UNION ALL SELECT 22 UNION ALL SELECT 44 UNION ALL SELECT 66) ON start < length(sides)
ORDER BY 1, 2;
CREATE TRIGGER match_deleted AFTER DELETE ON matches BEGIN
    DELETE FROM participations WHERE bot IN (SELECT id FROM bots) AND match = old.match;
END;
