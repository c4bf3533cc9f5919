-- A trial is a submission of the kind `check` that has an opponent. Its matches are in checks/ID/results/.

ALTER TABLE submissions ADD COLUMN against INTEGER;  -- the opponent's bot id
ALTER TABLE submissions ADD COLUMN deals INTEGER;
ALTER TABLE submissions ADD COLUMN score JSON_TEXT;
ALTER TABLE submissions ADD COLUMN "commit" TEXT;
ALTER TABLE submissions ADD COLUMN worker_seconds REAL NOT NULL DEFAULT 0;
