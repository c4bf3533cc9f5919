-- An event of the kind "tuning". Its candidates are bots, and each generation is a round.

CREATE TABLE tuning (
    id INTEGER PRIMARY KEY CHECK (id = 1),
    search TEXT NOT NULL  -- JSON: the ranges, the opponents, the budget and the seed
);
