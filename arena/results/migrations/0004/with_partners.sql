ALTER TABLE bots ADD COLUMN partner JSON_TEXT;  -- the entry of the bot that holds its second seat
