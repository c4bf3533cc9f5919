-- What each version chose when `league similar` asked it. None of it is published.

CREATE TABLE choices (
    sha256 TEXT NOT NULL,
    positions TEXT NOT NULL,  -- a hash of the rules, the limits and the positions
    moves BLOB NOT NULL,  -- for each position, the move's place among the legal ones, or 255 for no answer
    problem TEXT NOT NULL,  -- why some positions have no answer, or empty
    PRIMARY KEY (sha256, positions)
);

-- The version of each house bot and starter that was last asked.
CREATE TABLE shipped_bots (name TEXT PRIMARY KEY, sha256 TEXT NOT NULL);
